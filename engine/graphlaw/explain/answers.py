"""Answers "why" and "why not", which are one question: a proof if it holds, and otherwise what failed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.doubts import in_a_line, misspelt
from graphlaw.analysis.findings import rules_of
from graphlaw.analysis.naming import NODE
from graphlaw.analysis.steps import steps_with
from graphlaw.datalog.proofs.search import Instance
from graphlaw.errors import GraphlawError
from graphlaw.explain.failures import Failures, shared_out
from graphlaw.explain.phase_choice import idle_phases, moments_for
from graphlaw.explain.phrases import one_line, quoted
from graphlaw.explain.proofs import EXAMPLES, Proofs, Told
from graphlaw.explain.question import Question, compile_question
from graphlaw.explain.reasons import Account, Reason
from graphlaw.explain.timeline import Moment, Scene, Timeline
from graphlaw.language import program as p
from graphlaw.language.program import Role

MIN_DEPTH = 2
MAX_DEPTH = 64
"""More is taken as this much, which Python's stack can hold."""
PROOF_SIZE, FAILURE_SIZE = 40, 25
"""Without a depth, an explanation is unfolded as far as it stays within this many reasons."""

Telling = Callable[[int], Iterator[Reason]]
"""From a depth to the trees."""


def explain(timeline: Timeline, text: str, depth: int | None = None, at: str | None = None) -> Account:
    """`at` names a phase, or the end. By default it is wherever the question first holds, or could have."""
    timeline = timeline.knowing(text)
    question = compile_question(text, timeline.analysis.policy)
    account = _in_steps(timeline, question, depth) if timeline.analysis.graph.steps and not at else None
    account = account or _account(timeline, question, moments_for(timeline, question, at), depth)
    notes = [*account.notes, *_unquoted_names(question, timeline.analysis)]
    notes += map(in_a_line, misspelt((each.body for each in question.alternatives), timeline.start.program))
    if not account.holds and not at and (idle := idle_phases(timeline, question.relations)):
        cause = f"; the passes stopped early: {timeline.refusal.splitlines()[0]}" if timeline.refusal else ""
        notes.append(f"these phases bear on it, but did not run: {', '.join(idle)}{cause}")
    return replace(account, notes=tuple(notes))


def _in_steps(timeline: Timeline, question: Question, depth: int | None) -> Account | None:
    """A finding of `check` is proved in a step that has it. None for any other question."""
    checks = {rule.head.relation for rule in rules_of(timeline.start.program, Role.FINDING, in_phase=False)}
    if question.atom is None or question.atom.relation not in checks:
        return None
    for name, analysis in steps_with(timeline.analysis, question.atom.relation):
        step = Timeline(analysis)
        if (account := _account(step, question, [step.start], depth)).holds:
            return replace(account, notes=(*account.notes, f"this is in the step {name}"))
    if not (account := _account(timeline, question, [timeline.start], depth)).holds:
        return None
    apart = "check does not report this: it holds only if parts that never run together are taken as one graph"
    return replace(account, notes=(*account.notes, apart))


def explain_here(analysis: Analysis, text: str, depth: int | None = None) -> Account:
    """On just that graph, under just those rules. No pass is run."""
    timeline = Timeline(analysis)
    return _account(timeline, compile_question(text, analysis.policy), [timeline.start], depth)


def _account(timeline: Timeline, question: Question, moments: Iterable[Moment], depth: int | None) -> Account:
    """An action is looked for in every phase, and anything else only until it holds."""
    if depth is not None and depth < 1:
        raise GraphlawError(f"a depth is at least 1, not {depth}")
    atom = question.atom
    is_action = atom is not None and timeline.start.program.relations[atom.relation].role is Role.ACTION
    matches: list[tuple[Scene, Instance]] = []
    tried, total = [], 0
    for moment in moments:
        tried.append(moment)
        scene = timeline.scene(moment)
        for alternative in question.alternatives:
            names = alternative.unbound([atom or alternative.rule.head])
            solutions, count = scene.search.some(alternative, names, EXAMPLES - len(matches))
            matches += [(scene, scene.search.complete(each)) for each in solutions]
            total += count
        if total and not is_action:
            break
    if not matches:
        scenes = [timeline.scene(next(runs)) for _, runs in groupby(tried, key=lambda each: each.name)]
        return Account(False, _unfolded(partial(_failures, timeline, question, scenes), depth, FAILURE_SIZE))
    notes = (f"these are the first {len(matches)} of {total:,} matches",) if total > len(matches) else ()
    return Account(True, _unfolded(partial(_proofs, timeline, question, matches), depth, PROOF_SIZE), notes)


def _unfolded(tell: Telling, depth: int | None, size: int) -> tuple[Reason, ...]:
    if depth:
        return tuple(tell(min(depth, MAX_DEPTH)))
    reasons = tuple(tell(MIN_DEPTH))
    for levels in range(MIN_DEPTH + 1, MAX_DEPTH):
        if not any(each.omitted == "depth" for each in _all(reasons)):
            break
        deeper = tuple(tell(levels))
        if len(list(_all(deeper))) > size:
            break
        reasons = deeper
    return reasons


def _all(reasons: Iterable[Reason]) -> Iterator[Reason]:
    for reason in reasons:
        yield reason
        yield from _all(reason.children)


def _proofs(
    timeline: Timeline, question: Question, matches: Sequence[tuple[Scene, Instance]], depth: int
) -> Iterator[Reason]:
    told: Told = set()
    for scene, solution in matches:
        reasons = tuple(Proofs(timeline, scene, told).premises(solution, depth))
        whole = reasons[0] if len(reasons) == 1 else Reason(one_line(question.span), children=reasons)
        yield replace(whole, phase=str(scene.moment))


def _failures(timeline: Timeline, question: Question, scenes: Sequence[Scene], depth: int) -> Iterator[Reason]:
    tellers = [Failures(Proofs(timeline, scene)) for scene in scenes]
    stops = [list(filter(None, map(scene.refuter.failure, question.alternatives))) for scene in scenes]
    depths = shared_out(depth, [any(map(each.leads_close, found)) for each, found in zip(tellers, stops, strict=True)])
    for scene, teller, found, levels in zip(scenes, tellers, stops, depths, strict=True):
        reasons = tuple(teller.stop(each, max(levels, 1), ()) for each in found)
        whole = reasons[0] if question.is_simple else Reason(one_line(question.span), holds=False, children=reasons)
        yield replace(whole, phase=str(scene.moment))


def _unquoted_names(question: Question, analysis: Analysis) -> Iterator[str]:
    rule = question.alternatives[0].rule
    for variable in p.variables_of(rule.head):
        if rule.types[variable.name].base == NODE and variable.name in analysis.graph.names:
            yield f"{variable.name} is a variable here; the node of that name is written {quoted(variable.name)}"
