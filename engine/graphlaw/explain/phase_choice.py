"""Chooses the graphs on which a question is asked."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from graphlaw.datalog.proofs.search import Goal
from graphlaw.explain.failures import unknown_label
from graphlaw.explain.question import Question
from graphlaw.explain.timeline import Moment, Scene, Timeline
from graphlaw.language import program as p
from graphlaw.language.program import Role
from graphlaw.language.source import RuleError


def moments_for(timeline: Timeline, question: Question, at: str | None) -> Iterator[Moment]:
    """Leaves out those that lack a node of the question. One that a pass adds is taken where it last exists."""
    lacking: list[Moment] = []
    found = False
    for moment in timeline.at(at) if at else moments_of(timeline, question.relations):
        if _missing_label(timeline.scene(moment), question):
            lacking.append(moment)
        else:
            found = True
            yield moment
    if found:
        return
    versions = (timeline.end, *reversed(timeline.phases), timeline.start)
    if having := next((each for each in versions if not _missing_label(timeline.scene(each), question)), None):
        yield from [having] if lacking[0] is timeline.start else lacking
    elif missing := _missing_label(scene := timeline.scene(timeline.end), question):
        relation, label = missing
        raise RuleError.at(label.span, unknown_label(scene, relation, str(scene.analysis.database.values.value(label))))


def moments_of(timeline: Timeline, relations: Collection[str]) -> Iterator[Moment]:
    """The input, unless only phases can derive those relations, then each phase that bears on them.

    Lazy, so that no pass runs for what holds on the input.
    """
    program = timeline.start.program
    bearing = _bearing(timeline, relations)
    needs_phase = bool(bearing) and (
        any(program.relations[name].role is Role.ACTION for name in program.read_by(relations))
        or any(_has_no_rules(program, name) for name in relations)
    )
    if not needs_phase:
        yield timeline.start
    ran = [moment for moment in timeline.phases if moment.name in bearing] if bearing else []
    yield from [timeline.start] if needs_phase and not ran else ran


def idle_phases(timeline: Timeline, relations: Collection[str]) -> list[str]:
    """Those that bear on the relations, and did not run."""
    return [name for name in _bearing(timeline, relations) if all(each.name != name for each in timeline.phases)]


def _bearing(timeline: Timeline, relations: Collection[str]) -> list[str]:
    """The phases that have rules of their own for those relations, or for what those depend on."""
    return [
        name
        for name, program in timeline.programs.items()
        if any(rule.in_phase for read in program.read_by(relations) for rule in program.rules[read])
    ]


def _has_no_rules(program: p.Program, name: str) -> bool:
    relation = program.relations[name]
    return relation.input is None and not relation.algorithm and not program.rules[name]


def _missing_label(scene: Scene, question: Question) -> tuple[str, p.Const] | None:
    for relation, label in question.labels:
        if not scene.search.has(Goal(relation, (None, scene.analysis.database.values.code(label)))):
            return relation, label
    return None
