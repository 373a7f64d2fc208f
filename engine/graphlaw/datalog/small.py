"""Solves a body once over small tables, where planning the steps would take longer than running them.

All that depends only on the rule is worked out once in a process, and all that depends only on a table once for it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from graphlaw.datalog.budget import Overflow
from graphlaw.datalog.database import Database
from graphlaw.datalog.joins import Rows
from graphlaw.datalog.operators import Operator
from graphlaw.datalog.plan import Step, Task, Urgency, best_starts, names_in, step_between, urgency_of
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import FEW, Positions, Table, key_getter, row_getter
from graphlaw.datalog.values import COMPARISONS, Values
from graphlaw.language import program as p

MAX_ROWS = 256
"""In a table, or in a rule so far."""

Names = tuple[str, ...]


class _Lookup(NamedTuple):
    """What an atom asks of its table, which keeps the answer. Atoms that differ in their wildcards ask the same."""

    joins: bool
    constants: tuple[tuple[int, int | str, str], ...]
    """Each with its position, and the name of its parameter."""
    equal: tuple[tuple[int, int], ...]
    key: Positions


class _Move:
    """From rows of the variables `before` a literal to rows of those `after` it."""

    __slots__ = ("_step", "after", "before", "kept", "key", "literal", "lookup", "read", "simple")

    def __init__(self, literal: p.Literal, before: Names, after: Names) -> None:
        self.literal, self.before, self.after = literal, before, after
        self.read: p.Atom | p.OneOf | None = None
        self.simple: Callable[[Rows, Values], Rows] | None = None
        self._step: Step | None = None
        match literal:
            case p.Atom() | p.OneOf():
                self._look_up(literal)
            case p.Negation((p.Atom() | p.OneOf() as negated,)):
                self._look_up(negated)
            case p.Compare():
                self.simple = _simple(literal, before, after)

    def _look_up(self, read: p.Atom | p.OneOf) -> None:
        before, constants, equal, key, shared = self.before, [], [], [], []
        first: dict[str, int] = {}
        for position, term in enumerate(read.arguments if isinstance(read, p.Atom) else (read.variable,)):
            if isinstance(term, p.Const):
                constants.append((position, term.value, term.parameter))
            elif first.setdefault(term.name, position) != position:
                equal.append((first[term.name], position))
            elif term.name in before:
                key.append(position)
                shared.append(before.index(term.name))
        keep = tuple([before.index(name) if name in before else len(before) + first[name] for name in self.after])
        self.lookup = _Lookup(max(keep, default=-1) >= len(before), tuple(constants), tuple(equal), tuple(key))
        self.read, self.key, self.kept = read, key_getter(tuple(shared)), row_getter(keep)

    def step(self, body: p.Body) -> Step:
        self._step = self._step or step_between(self.literal, body, self.before, self.after)
        return self._step


def solve_small(task: Task, database: Database, rows: Rows) -> Rows | None:
    """None if it meets too many rows."""
    body = task.body
    for literal in body:
        if isinstance(literal, p.Atom) and database.whole(literal, body).size > MAX_ROWS:
            return None
    if not body:
        return set(map(row_getter(tuple(map(task.given.index, task.outputs))), rows))
    for move in _moves(task):
        if len(rows) > MAX_ROWS:
            return None
        read = move.read
        table = database.whole(read, body if read is move.literal else ()) if read else None
        if isinstance(table, Table) and table.size <= MAX_ROWS:
            lookup, key, kept = move.lookup, move.key, move.kept
            if (found := table.derived.get(lookup)) is None:
                found = table.derived[lookup] = _answer(lookup, table, database.values)
            if not lookup.joins:
                rows = _tested(rows, found, key, kept, read is move.literal)
            elif not move.before:
                rows = set(map(kept, found.get((), ())))
            elif len(rows) <= FEW or sum(len(found.get(key(row), ())) for row in rows) <= _room(database):
                rows = {kept(row + match) for row in rows for match in found.get(key(row), ())}
            else:
                return None
        elif move.simple:
            rows = move.simple(rows, database.values)
        else:
            try:
                rows = Operator(move.step(body), database).run(rows)
            except Overflow:
                return None
        if not rows:
            break
        database.work += len(rows)
    return rows


def _room(database: Database) -> int:
    return min(8 * MAX_ROWS, database.limits.joined_rows)


def _tested(
    rows: Rows, keys: Collection[Any], key: Callable[[Row], Any], kept: Callable[[Row], Row], wanted: bool
) -> set[Row]:
    return {kept(row) for row in rows if (key(row) in keys) is wanted}


def _answer(lookup: _Lookup, table: Table, values: Values) -> Any:
    """For a join, the matching rows by their key. For a test, only the keys."""
    rows: Sequence[Row] = list(table)
    for position, default, parameter in lookup.constants if rows else ():
        code = values.code_of(default, parameter)
        rows = [row for row in rows if row[position] == code]
    for first, second in lookup.equal:
        rows = [row for row in rows if row[first] == row[second]]
    if not lookup.key:
        return {(): rows} if rows else {}
    key = key_getter(lookup.key)
    if not lookup.joins:
        return set(map(key, rows))
    if len(unique := dict(zip(map(key, rows), zip(rows, strict=True), strict=True))) == len(rows):
        return unique
    buckets: dict[Any, list[Row]] = {each: [] for each in unique}
    for row in rows:
        buckets[key(row)].append(row)
    return buckets


@lru_cache(maxsize=1 << 14)
def _moves(task: Task) -> list[_Move]:
    names, repeated = names_in(task)
    waiting = {literal: each & repeated for literal, each in names.items()}
    moves, bound, urgencies = [], task.given, dict[p.Literal, Urgency | None]()
    while waiting:
        literal = _next(waiting, bound, urgencies)
        known, after = (*bound, *sorted(waiting.pop(literal).difference(bound))), task.outputs
        if waiting:
            after = tuple(filter(set(after).union(*waiting.values()).__contains__, known))
        moves.append(_Move(literal, bound, after))
        bound, urgencies = after, urgencies if after == bound else {}
    return moves


def _next(waiting: dict[p.Literal, set[str]], bound: Names, urgencies: dict[p.Literal, Urgency | None]) -> p.Literal:
    """As the planner chooses without estimates. So a test guards an aggregation, wherever it is written."""
    if len(waiting) == 1:
        return next(iter(waiting))
    joins, first, least = {}, None, Urgency.LAST + 1
    for literal, names in waiting.items():
        if isinstance(literal, (p.Atom, p.OneOf)):
            if names.issubset(bound):
                return literal
            joins[literal] = names
            continue
        if literal not in urgencies:
            urgencies[literal] = urgency_of(literal, bound)
        if (urgency := urgencies[literal]) is Urgency.TEST:
            return literal
        if urgency and urgency < least:
            first, least = literal, urgency
    if first and (least < Urgency.LAST or not joins):
        return first
    connected = (each for each, names in joins.items() if not names.isdisjoint(bound))
    return next(connected, None) or best_starts(joins, waiting, bound)[0]


def _simple(compare: p.Compare, before: Names, after: Names) -> Callable[[Rows, Values], Rows] | None:
    """What does the step, if that only assigns a constant, or compares variables and constants."""
    test, left, right = COMPARISONS.get(compare.operator), compare.left, compare.right
    if not test or compare.on_text or not isinstance(left, p.Var) or isinstance(right, p.Apply):
        return None
    if isinstance(right, p.Var) and not (left.name in before and right.name in before):
        return None
    kept = row_getter(tuple(map((*before, left.name).index, after)))
    if isinstance(right, p.Const) and left.name not in before:
        return partial(_with_constant, right, kept)
    first = before.index(left.name)
    if isinstance(right, p.Const):
        return lambda rows, values: {kept(row) for row in rows if test(row[first], values.code(right))}
    second = before.index(right.name)
    return lambda rows, _: {kept(row) for row in rows if test(row[first], row[second])}


def _with_constant(constant: p.Const, kept: Callable[[Row], Row], rows: Rows, values: Values) -> Rows:
    added = (values.code(constant),)
    return {kept(row + added) for row in rows}
