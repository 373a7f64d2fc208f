"""Joins the rows of a rule so far with a table, on tuples and on columns."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

import numpy as np

from graphlaw.datalog.budget import Overflow
from graphlaw.datalog.growing import Growing
from graphlaw.datalog.index import Index
from graphlaw.datalog.plan import Step
from graphlaw.datalog.symbols import Column, Row
from graphlaw.datalog.table import Positions, Table, key_getter, others, row_getter

Rows = Collection[Row]
Operation = Callable[[Rows], Rows]
Source = Table | Growing

SLICE, MAX_FAN_OUT = 1 << 21, 4
"""A join that gives a slice more than so many times the rows that it reads is done in slices."""


def join_rows(step: Step, source: Source) -> Operation:
    find, key, kept = source.finder(step.key), key_getter(step.shared), row_getter(step.keep)
    if step.keep == tuple(range(len(step.before), len(step.before) + len(step.adds))):
        return lambda rows: {rest for row in rows for rest in find(key(row)) or ()}
    return lambda rows: {kept(row + rest) for row in rows for rest in find(key(row)) or ()}


def join_columns(step: Step, source: Source, rows: Table, max_rows: int) -> Table:
    if not step.before:
        return Table.union(source.parts(), source.width, disjoint=True).project(step.keep)
    room = min(max_rows, SLICE + MAX_FAN_OUT * max(rows.size, source.size))
    parts = []
    for part in _parts(source, step.key, [rows.columns[position] for position in step.shared]):
        if (joined := _join(step, part, rows, room)) is None:
            raise Overflow(join_size(step, source, rows.distinct()))
        parts.append(joined)
    return Table.union(parts, len(step.keep))


def match_rows(step: Step, source: Source, wanted: bool) -> Operation:
    has, key, kept = source.tester(), key_getter(step.shared), row_getter(step.keep)
    return lambda rows: {kept(row) for row in rows if has(key(row)) == wanted}


def match_columns(step: Step, source: Source, rows: Table, wanted: bool) -> Table:
    if not source.size:
        return Table.of((), len(step.keep)) if wanted else rows.project(step.keep)
    found = np.zeros(rows.size, np.bool_)
    for part in source.parts():
        found |= part.has([rows.columns[position] for position in step.shared])
    return rows.where(found if wanted else ~found, step.keep)


def join_size(step: Step, source: Source, rows: Table) -> int:
    if not step.key:
        return rows.size * source.size
    return count_matches(source, step.key, [rows.columns[position] for position in step.shared])


def count_matches(source: Source, key: Positions, columns: Sequence[Column]) -> int:
    """How many rows a join on those columns of the source would give."""
    return sum(int(part.index(key).find(columns)[1].sum(dtype=np.int64)) for part in _parts(source, key, columns))


def _parts(source: Source, key: Positions, columns: Sequence[Column]) -> list[Table]:
    """Those in which to look up these keys."""
    return [rows for part in source.parts() if (rows := part.narrowed(key, columns) if key else part).size]


def _join(step: Step, table: Table, rows: Table, room: int) -> Table | None:
    """None if it would give more rows than there is room for."""
    added = others(step.key, table.width)
    # Each kept column, as whether it is the table's, and where it stands there or in the rows.
    kept = [(place >= rows.width, added[place - rows.width] if place >= rows.width else place) for place in step.keep]
    index: Index | None
    if turned := rows.size < table.size and table.spares_index(step.key):
        rows = rows.distinct()
        probed, index, probing, key = rows, rows.index(step.shared, table.size), table, step.key
    else:
        probed, index, key = table, table.index(step.key, rows.size) if step.key else None, step.shared
        # Each repeated row would multiply the matches.
        probing = rows = rows if index and index.is_unique else rows.distinct()
    pieces: list[list[Column]] = [[] for _ in step.keep]
    size = 0
    for chunk in probing.chunks():
        if not (pairs := _pairs(key, index, probed.size, chunk, room - size)):
            return None
        left, right = pairs
        size += len(right)
        for piece, (of_table, position) in zip(pieces, kept, strict=True):
            column, chosen = (
                (chunk.columns[position], left) if of_table == turned else (probed.columns[position], right)
            )
            piece.append(column if chosen is None else column.take(chosen))
    # One column at a time, so that only one is ever held twice.
    columns = [np.concatenate(pieces.pop(0)) for _ in step.keep]
    is_set = rows.is_set and table.is_set and len(set(step.keep)) == rows.width + len(added)
    return Table.of_columns(columns, is_set=is_set, size=size)


def _pairs(
    key: Positions, index: Index | None, size: int, rows: Table, room: int
) -> tuple[Column | None, Column] | None:
    """Which row joins with which row of the table. None on the left stands for each row once."""
    if index:
        starts, counts = index.find([rows.columns[position] for position in key])
    else:
        starts, counts = np.zeros(rows.size, np.int32), np.full(rows.size, size)
    if index and counts.max() <= 1:
        left = None if counts.all() else np.flatnonzero(counts > 0)
        return left, index.rows_at(starts if left is None else starts.take(left)).astype(np.intp)
    ends = np.cumsum(counts, dtype=np.int64)
    if ends[-1] > room:
        return None
    left = np.repeat(np.arange(rows.size), counts)
    right = (starts - (ends - counts)).take(left)
    right += np.arange(len(right))
    return left, index.rows_at(right) if index else right
