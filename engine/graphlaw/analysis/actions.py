"""The actions of one phase: what they are, why, and their application."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, repeat
from operator import itemgetter
from typing import NamedTuple

from graphlaw import rewrite
from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.findings import Finding, derivations, rules_of
from graphlaw.analysis.naming import Batch, bind, bind_all
from graphlaw.datalog.given import Value
from graphlaw.datalog.symbols import Row
from graphlaw.errors import GraphlawError
from graphlaw.graph import Graph
from graphlaw.language.policy import Phase
from graphlaw.language.program import Atom, Program, Role, Rule

COMPILE = "compile"
_APPLIED = frozenset([*rewrite.ACTIONS, COMPILE])


class Stage(NamedTuple):
    """One run of a phase, and the graph that it saw."""

    pass_name: str
    phase: Phase
    graph: Graph

    def __str__(self) -> str:
        return f"{self.pass_name}.{self.phase.name}"


@dataclass(frozen=True, slots=True)
class Action:
    """One change that a phase asked for."""

    kind: str
    """The name of the action, as it is declared."""
    message: str
    """What it does, and where."""
    reason: str
    bytes: int | None
    """The memory that it adds, negative if it saves some; None if that is unknown or does not apply."""
    nodes: tuple[str, ...]
    """The nodes in its columns, then those that its reason names."""
    source: str
    """The rule that asked for it, as `file.dl:LINE`."""
    phase: str
    """As `pass.phase`."""
    values: Mapping[str, Value] = field(hash=False)
    """Its columns."""
    row: Row = field(repr=False, compare=False)
    """Internal: its columns as the database codes them."""
    numbers: tuple[int, ...] = field(repr=False, compare=False)
    """Internal: the number of each of `nodes`."""
    stage: Stage = field(repr=False, compare=False)
    """Internal: where it was derived."""


def derive_actions(analysis: Analysis, stage: Stage) -> list[Action]:
    """`analysis` is under the stage's phase."""
    database, naming, phase = analysis.database, analysis.naming, str(stage)
    sizes: dict[str, dict[Row, int]] = {"": {}}
    actions: list[Action] = []
    asking = filter(database.may_hold, rules_of(database.program, Role.ACTION, in_phase=True))
    rules = (rule for rule in asking if not _is_detail(rule, analysis))
    for rule, group in groupby(derivations(database, rules), itemgetter(0)):
        relation, derived = database.program.relations[rule.head.relation], [each[1:] for each in group]
        if relation.bytes not in sizes:
            sizes[relation.bytes] = {each[:-1]: each[-1] for each in database.table(relation.bytes)}
        rows = [row for row, _ in derived]
        columns = Batch(naming, len(rows), bind_all(relation.columns, rows))
        named = {name: ([each[name] for _, each in derived], rule.types[name]) for name in derived[0][1]}
        explaining = Batch(naming, len(rows), named)
        numbers = [tuple(dict.fromkeys(a + b)) for a, b in zip(columns.nodes(), explaining.nodes(), strict=True)]
        actions += map(
            Action,
            repeat(relation.name),
            columns.texts(relation.message),
            explaining.texts(rule.reason),
            map(sizes[relation.bytes].get, rows),
            [tuple(map(naming.node, each)) for each in numbers],
            repeat(rule.span.citation),
            repeat(phase),
            columns.values(),
            rows,
            numbers,
            repeat(stage),
        )
    return actions


@lru_cache(maxsize=256)
def unimplemented(program: Program) -> set[str]:
    """The actions that the rewriter does not know, and from which no rule derives one that it does."""
    applied = [each.name for name, each in program.by_host_name.items() if name in _APPLIED]
    return {name for name, each in program.relations.items() if each.role is Role.ACTION} - program.read_by(applied)


def not_done(action: Action) -> Finding:
    remedy = f"derive other actions from {action.kind}, or declare it as a .finding if it is only a report"
    if (namesake := action.stage.phase.program.by_host_name.get(action.kind)) and namesake.name != action.kind:
        remedy = f"leave out your declaration of {action.kind}, which hides the shipped action"
    return Finding(
        rule=action.kind,
        severity="warning",
        message=f"not done, since nothing implements {action.kind}: {action.message}"
        + (f" ({action.reason})" if action.reason else ""),
        nodes=action.nodes,
        remedy=remedy,
        source=action.source,
        values=action.values,
        row=action.row,
        numbers=action.numbers,
    )


def _is_detail(rule: Rule, analysis: Analysis) -> bool:
    """A rule that follows from another action and gives no reason of its own is part of that action."""
    relations = analysis.database.program.relations
    roles = (relations[literal.relation].role for literal in rule.body if isinstance(literal, Atom))
    return not rule.reason and Role.ACTION in roles


def edits_of(analysis: Analysis) -> dict[str, list[tuple[Value, ...]]]:
    """What a phase asks of the rewriter."""
    relations, texts = analysis.database.program.by_host_name, analysis.world.symbols.texts
    edits: dict[str, list[tuple[Value, ...]]] = {}
    for name in rewrite.ACTIONS:
        if name in relations and (table := analysis.database.table(relations[name].name)).size:
            columns = (
                [texts[code] for code in codes.tolist()] if column.type.base == "symbol" else codes.tolist()
                for column, codes in zip(relations[name].columns, table.columns, strict=True)
            )
            edits[name] = sorted(zip(*columns, strict=True))
    return edits


def apply_actions(analysis: Analysis, stage: Stage, actions: Sequence[Action]) -> Graph:
    edits = edits_of(analysis)
    try:
        return rewrite.apply(stage.graph, edits) if edits else stage.graph
    except rewrite.Conflict as conflict:
        sources = cite(_to_blame(analysis, conflict, actions) or actions)
        raise GraphlawError(f"{stage.graph.origin.path}: phase {stage}: {conflict}; asked for by {sources}") from None


def cite(actions: Sequence[Action]) -> str:
    return ", ".join(dict.fromkeys(f"{action.kind} at {action.source}" for action in actions))


def _to_blame(analysis: Analysis, conflict: rewrite.Conflict, actions: Sequence[Action]) -> list[Action]:
    """For each culprit, the action that it is; or else the composite actions about the same nodes."""
    blamed = []
    for kind, row in conflict.culprits:
        relation = analysis.database.program.by_host_name[kind]
        columns = relation.columns
        coded = tuple(analysis.world.symbols.code(value) if isinstance(value, str) else value for value in row)
        nodes = {number for item in bind(columns, coded).values() for number in analysis.naming.nodes(*item)}
        same = [action for action in actions if (action.kind, action.row) == (relation.name, coded)]
        composite = (action for action in actions if action.kind not in rewrite.ACTIONS)
        blamed += same or [action for action in composite if nodes.intersection(action.numbers[:1])]
    return blamed
