"""The graphs that a policy's rules see: the input, that of each run of a phase, and the result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from graphlaw.analysis.actions import Stage
from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.findings import Finding, find, rules_of
from graphlaw.analysis.pipeline import Result, advance, choose_passes
from graphlaw.datalog.proofs.prover import Prover
from graphlaw.datalog.proofs.refuter import Refuter
from graphlaw.datalog.proofs.search import Search
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.explain.phrases import Phrases
from graphlaw.explain.reasons import END
from graphlaw.graph import Graph
from graphlaw.language.program import Program, Relation, Role

SCENES_KEPT = 4


class Moment(NamedTuple):
    """A graph, and the rules in force."""

    graph: Graph
    program: Program
    name: str = ""
    """`pass.phase`, `end`, or nothing for the input."""
    run: int = 0
    """Counts the runs of a `repeat` phase from 1."""
    stage: Stage | None = None

    def __str__(self) -> str:
        return f"{self.name}, run {self.run}" if self.run else self.name


class Scene:
    """The means to explain things at one moment."""

    def __init__(self, moment: Moment, analysis: Analysis) -> None:
        self.moment = moment
        self.analysis = analysis
        self.relations = moment.program.relations
        self.search = Search(analysis.database)
        self.prover = Prover(self.search)
        self.refuter = Refuter(self.search)
        self.phrases = Phrases(analysis)


class Timeline:
    """Runs the passes only when a question needs them, and keeps the relations of only a few moments."""

    def __init__(self, analysis: Analysis, passes: Iterable[str] | None = None) -> None:
        self.analysis = analysis
        self.start = Moment(analysis.graph, analysis.database.program)
        self.programs = {
            f"{each.name}.{phase.name}": phase.program
            for each in analysis.policy.passes.values()
            for phase in each.phases
        }
        """Of every phase, whether it runs or not."""
        self._passes = None if passes is None else [each.name for each in choose_passes(analysis.policy, passes)]
        self.scene = lru_cache(SCENES_KEPT)(self._scene)
        self._of = lru_cache(SCENES_KEPT)(analysis.of)
        self.refusal = ""
        """Why the passes stopped, if they ran and did."""

    def knowing(self, question: str) -> Timeline:
        """With the deprecated names that a question mentions."""
        analysis = self.analysis.knowing(question)
        return self if analysis is self.analysis else Timeline(analysis, self._passes)

    @cached_property
    def result(self) -> Result:
        result = Result(self.analysis)
        try:
            advance(result, self._passes)
        except GraphlawError as error:
            self.refusal = str(error)
        return result

    @cached_property
    def phases(self) -> list[Moment]:
        runs: Counter[str] = Counter()
        moments = []
        for stage in self.result.stages:
            runs[str(stage)] += stage.phase.repeat
            moments.append(Moment(stage.graph, stage.phase.program, str(stage), runs[str(stage)], stage))
        return moments

    @property
    def end(self) -> Moment:
        return Moment(self.result.graph, self.start.program, END)

    def at(self, name: str) -> list[Moment]:
        """Each run of a phase, or the end."""
        known = [*self.programs, END]
        if name not in known:
            hint = did_you_mean(name, known) or f"; it has {', '.join(known)}"
            raise GraphlawError(f"the policy has no phase '{name}'{hint}")
        moments = [moment for moment in self.phases if moment.name == name]
        if name == END and not self.refusal:
            return [self.end]
        if not moments:
            raise GraphlawError(self.refusal or f"phase {name} did not run; ask for its pass by name")
        return moments

    def findings_at(self, moment: Moment) -> list[Finding]:
        """What a phase reports. Its graph is looked at again only if the passes reported anything."""
        rules = rules_of(moment.program, Role.FINDING, in_phase=True)
        if not rules or not (self.result.findings or self.refusal):
            return []
        analysis = self.scene(moment).analysis
        return find(analysis.database, analysis.naming, rules)

    def declares(self, relation: Relation) -> bool:
        """Whether the policy has a relation of that name and shape."""
        own = self.start.program.relations.get(relation.name)
        return own is not None and _shape(own) == _shape(relation)

    def _scene(self, moment: Moment) -> Scene:
        analysis = self.analysis if moment.graph is self.start.graph else self._of(moment.graph)
        return Scene(moment, analysis.under(moment.program) if moment.stage else analysis)


def _shape(relation: Relation) -> tuple[object, ...]:
    return relation.role in (Role.BUILTIN, Role.CONSTRUCTOR), *(column.type.base for column in relation.columns)
