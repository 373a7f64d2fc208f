"""Runs a policy's passes, phase by phase."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

from numpy import array_equal

from graphlaw.analysis.actions import (
    COMPILE,
    Action,
    Stage,
    apply_actions,
    cite,
    derive_actions,
    not_done,
    unimplemented,
)
from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.coverage import Findings, checked
from graphlaw.analysis.doubts import rules_behind, unknown_names
from graphlaw.analysis.findings import Finding, find, rules_of
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.graph import Graph
from graphlaw.interpreter import collector_paused, with_room_for_frames
from graphlaw.language.policy import Pass, Phase, Policy
from graphlaw.language.program import Role

MAX_REFUSALS_SHOWN = 20
MAX_RUNS = 1000
MAX_GROWTH = 20

Compiler = Callable[[str, list[str]], object]
"""Gets a library and its nodes. It fails by raising, or by returning False."""
Progress = Callable[[str], object]


class Refusal(GraphlawError):
    """A pass derived a fatal finding."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = findings


@dataclass(eq=False, repr=False)
class Result:
    analysis: Analysis
    """Internal: of the rewritten graph."""
    actions: list[Action] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """What the passes reported as they ran."""
    compile_batches: dict[str, list[str]] = field(default_factory=dict)
    passes: list[str] = field(default_factory=list)
    """Those that ran."""
    stages: list[Stage] = field(default_factory=list)
    """Internal: every run of a phase."""

    @property
    def graph(self) -> Graph:
        graph: Graph = vars(self).get("graph") or self.analysis.graph
        return graph

    @cached_property
    @collector_paused()
    @with_room_for_frames
    def unrepaired(self) -> Findings:
        """What `check` finds in the rewritten graph."""
        return checked(self.analysis, self.stages[0].graph if self.stages else None)

    def __repr__(self) -> str:
        kinds = dict(Counter(action.kind for action in self.actions))
        return f"<Result passes={self.passes}, actions={kinds}, findings={len(self.findings)}, graph={self.graph}>"

    def __getstate__(self) -> dict[str, object]:
        """Only what is public, so that a pickle holds neither the rules nor the graphs in between."""
        no_stage: Any = None
        actions = [replace(action, stage=no_stage) for action in self.actions]
        public = {"graph": self.graph, "actions": actions, "unrepaired": self.unrepaired}
        return {**vars(self), **public, "analysis": None, "stages": []}


def run_passes(
    analysis: Analysis,
    passes: Iterable[str] | None = None,
    compiler: Compiler | None = None,
    progress: Progress = lambda _: None,
) -> Result:
    """Runs the named passes, or by default all that apply, in the policy's order."""
    result = Result(analysis)
    del analysis  # Each version's relations are freed as soon as the next exists.
    advance(result, passes, compiler, progress)
    return result


def doubts_about(result: Result) -> list[str]:
    """The names that the rules looked for, and that no version of the graph had."""
    policy = result.analysis.policy
    programs = dict.fromkeys([policy.program, *(stage.phase.program for stage in result.stages)])
    graphs = list({id(stage.graph): stage.graph for stage in result.stages}.values())
    return unknown_names(rules_behind(programs, Role.ACTION, Role.FINDING), policy, result.analysis.database, graphs)


def advance(
    result: Result, passes: Iterable[str] | None, compiler: Compiler | None = None, progress: Progress = lambda _: None
) -> None:
    """Runs passes on a result's graph. If one fails, the result has all that went before, and the stage that failed."""
    for each in choose_passes(result.analysis.policy, passes):
        if passes is not None or not each.when or result.analysis.database.table(each.when).size:
            result.passes.append(each.name)
            for phase in each.phases:
                progress(f"{each.name}: {phase.name}")
                _run_phase(result, each.name, phase, compiler)


def choose_passes(policy: Policy, names: Iterable[str] | None) -> list[Pass]:
    wanted = list(policy.passes if names is None else [names] if isinstance(names, str) else names)
    for name in wanted:
        if name not in policy.passes:
            hint = did_you_mean(name, policy.passes) or f"; it has {', '.join(policy.passes) or 'none'}"
            raise GraphlawError(f"the policy has no pass '{name}'{hint}")
    return [each for name, each in policy.passes.items() if name in wanted]


def _run_phase(result: Result, pass_name: str, phase: Phase, compiler: Compiler | None) -> None:
    most_nodes = MAX_GROWTH * (len(result.graph.nodes) + len(result.graph.edges.src)) + 1000
    most_runs = result.analysis.database.settings.budget.rounds or MAX_RUNS
    previous: list[Action] = []
    for runs in count(1):
        stage = Stage(pass_name, phase, result.graph)
        actions = _run_stage(result, stage, compiler)
        if not actions or not phase.repeat:
            return
        stuck = [(each.kind, each.row) for each in actions] == [(each.kind, each.row) for each in previous]
        if (
            runs >= most_runs
            or len(result.graph.nodes) > most_nodes
            or (stuck and _same_edges(stage.graph, result.graph))
        ):
            raise GraphlawError(f"phase {stage} does not converge: after {runs} runs it still asks for {cite(actions)}")
        previous = actions


def _same_edges(before: Graph, after: Graph) -> bool:
    pairs = zip((*before.edges, *before.controls), (*after.edges, *after.controls), strict=True)
    return all(array_equal(old, new) for old, new in pairs)


def _run_stage(result: Result, stage: Stage, compiler: Compiler | None) -> list[Action]:
    analysis = result.analysis.under(stage.phase.program)
    result.stages.append(stage)
    findings = find(analysis.database, analysis.naming, rules_of(stage.phase.program, Role.FINDING, in_phase=True))
    if fatal := [each for each in findings if stage.phase.program.relations[each.rule].severity == "fatal"]:
        raise _refusal(stage, fatal)
    asked = derive_actions(analysis, stage)
    idle = unimplemented(stage.phase.program) if asked else set()
    findings += (not_done(each) for each in asked if each.kind in idle)
    result.findings[:] = dict.fromkeys([*result.findings, *findings])
    if actions := [each for each in asked if each.kind not in idle]:
        graph = apply_actions(analysis, stage, actions)
        _compile(result, [each for each in actions if each.kind == COMPILE], compiler)
        result.actions += actions
        if graph is not stage.graph:
            result.analysis = result.analysis.of(graph)
    return actions


def _refusal(stage: Stage, findings: Sequence[Finding]) -> Refusal:
    lines = [
        f"{stage.graph.origin.path}: pass {stage.pass_name}: {each.message} ({each.source})"
        for each in findings[:MAX_REFUSALS_SHOWN]
    ]
    if len(findings) > MAX_REFUSALS_SHOWN:
        lines.append(f"and {len(findings) - MAX_REFUSALS_SHOWN} more")
    return Refusal("\n".join(lines), findings)


def _compile(result: Result, actions: Sequence[Action], compiler: Compiler | None) -> None:
    batches: dict[str, list[str]] = {}
    for action in sorted(actions, key=lambda each: each.row):
        node, library = map(str, action.values.values())
        batches.setdefault(library, []).append(node)
    for library, nodes in sorted(batches.items()):
        try:
            outcome = compiler(library, list(nodes)) if compiler else None
        except Exception as error:
            raise GraphlawError(f"compiling the batch of {library} failed: {error}") from error
        if outcome is False:
            raise GraphlawError(f"compiling the batch of {library} failed")
        result.compile_batches.setdefault(library, []).extend(nodes)
