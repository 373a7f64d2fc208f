"""Solves a body once over small tables, where preparing the steps would take longer than running them.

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
from graphlaw.datalog.plan import Kind, Reading, Step, Task, plan_as_written
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import FEW, Table, key_getter, others, row_getter
from graphlaw.datalog.values import COMPARISONS, Values
from graphlaw.language import program as p

MAX_ROWS = 512
"""In a table, or in a rule so far."""


class _Move(NamedTuple):
    """A step that joins whole rows of its table, so that atoms which differ in their wildcards share a lookup."""

    step: Step
    lookup: object
    """The name under which the table keeps the rows that the atom matches, by their key."""
    key: Callable[[Row], Any]
    kept: Callable[[Row], Row]
    simple: Callable[[Rows, Values, Callable[[Row], Row]], Rows] | None
    """Does the step, if that only assigns or compares variables and constants."""


def solve_small(task: Task, database: Database, rows: Rows) -> Rows | None:
    """None if it meets too many rows."""
    for literal in task.body:
        if isinstance(literal, p.Atom) and database.whole(literal, task.body).size > MAX_ROWS:
            return None
    for step, lookup, key, kept, simple in _moves(task):
        if len(rows) > MAX_ROWS:
            return None
        reading = step.reading
        table = database.whole(reading.literal, reading.beside) if reading else None
        if reading and isinstance(table, Table) and table.size <= MAX_ROWS:
            if (found := table.derived.get(lookup)) is None:
                found = table.derived[lookup] = _lookup(step, reading, table, database.values)
            if step.kind is not Kind.JOIN:
                rows = _tested(rows, found, key, kept, step.kind is Kind.PRESENT)
            elif not step.before:
                rows = set(map(kept, found.get((), ())))
            elif len(rows) <= FEW or sum(len(found.get(key(row), ())) for row in rows) <= _room(database):
                rows = {kept(row + match) for row in rows for match in found.get(key(row), ())}
            else:
                return None
        elif simple:
            rows = simple(rows, database.values, kept)
        else:
            try:
                rows = Operator(step, database).run(rows)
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


def _lookup(step: Step, reading: Reading, table: Table, values: Values) -> Any:
    """For a join, the matching rows by their key. For a test, only the keys."""
    rows: Sequence[Row] = list(table)
    for position, constant in reading.constants if rows else ():
        code = values.code(constant)
        rows = [row for row in rows if row[position] == code]
    for first, second in reading.equal:
        rows = [row for row in rows if row[first] == row[second]]
    if not step.key:
        return {(): rows} if rows else {}
    key = key_getter(tuple(map(reading.kept.__getitem__, step.key)))
    if step.kind is not Kind.JOIN:
        return set(map(key, rows))
    if len(unique := dict(zip(map(key, rows), zip(rows, strict=True), strict=True))) == len(rows):
        return unique
    buckets: dict[Any, list[Row]] = {each: [] for each in unique}
    for row in rows:
        buckets[key(row)].append(row)
    return buckets


@lru_cache(maxsize=1 << 14)
def _moves(task: Task) -> list[_Move]:
    return [*map(_move, plan_as_written(task))]


def _move(step: Step) -> _Move:
    lookup, keep, known = None, step.keep, len(step.before)
    if reading := step.reading:
        constants = [(position, each.value, each.parameter) for position, each in reading.constants]
        # A string, since it keeps its hash.
        lookup = repr((step.kind is Kind.JOIN, constants, reading.equal, [*map(reading.kept.__getitem__, step.key)]))
        added = [known + reading.kept[position] for position in others(step.key, len(reading.kept))]
        keep = tuple(map([*range(known), *added].__getitem__, keep))
    return _Move(step, lookup, key_getter(step.shared), row_getter(keep), _simple(step))


def _simple(step: Step) -> Callable[[Rows, Values, Callable[[Row], Row]], Rows] | None:
    compare = step.literal
    if not isinstance(compare, p.Compare) or compare.on_text or compare.operator not in COMPARISONS:
        return None
    test, left, right = COMPARISONS[compare.operator], compare.left, compare.right
    if not isinstance(left, p.Var) or isinstance(right, p.Apply):
        return None
    if step.adds:
        return partial(_with_constant, right) if isinstance(right, p.Const) else None
    first = step.before.index(left.name)
    if isinstance(right, p.Const):
        return lambda rows, values, kept: {kept(row) for row in rows if test(row[first], values.code(right))}
    second = step.before.index(right.name)
    return lambda rows, _, kept: {kept(row) for row in rows if test(row[first], row[second])}


def _with_constant(constant: p.Const, rows: Rows, values: Values, kept: Callable[[Row], Row]) -> Rows:
    added = (values.code(constant),)
    return {kept(row + added) for row in rows}
