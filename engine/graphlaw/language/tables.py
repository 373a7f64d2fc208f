"""Turns decision tables, with their overrides, into facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from itertools import islice, product
from math import prod

from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.functions import TRUTH
from graphlaw.language.source import Diagnostics, Span
from graphlaw.language.types import Type

MAX_CELLS = 50_000
MISSING_SHOWN = 4

Key = tuple[int | str, ...]
Row = tuple[s.Cell, ...]
"""The keys of one cell, then its value."""


def table_facts(
    relation: p.Relation,
    statements: Iterable[s.Declaration | s.OverrideCell | s.OverrideCells],
    excused: Set[str],
    diagnostics: Diagnostics,
) -> list[s.Clause]:
    """One fact for each cell, placed where its value is written. A later statement's cell replaces an earlier one's."""
    keys = [column.type for column in relation.columns[:-1]]
    if len(keys) not in (1, 2):
        diagnostics.error(relation.span, "a table has one key or two")
        return []
    errors = diagnostics.errors
    cells: dict[Key, Row] = {}
    for statement in statements:
        rows = [statement.row] if isinstance(statement, s.OverrideCell) else _rows(statement.grid, keys, diagnostics)
        cells |= _cells(rows, diagnostics)
        if len(cells) > MAX_CELLS:
            diagnostics.error(statement.name.span, f"a table may have at most {MAX_CELLS:,} cells")
            return []
    if diagnostics.errors == errors:
        _check_complete(relation, cells.keys(), excused, diagnostics)
    return [fact(s.Word(relation.name, relation.span), row, row[-1].span) for row in cells.values()]


def _cells(rows: Iterable[Row], diagnostics: Diagnostics) -> dict[Key, Row]:
    """Multiplies out the sets among the keys, and stops just past the limit."""
    cells: dict[Key, Row] = {}
    spread = (
        (*options, row[-1])
        for row in rows
        for options in product(*(cell.options if isinstance(cell, s.Choice) else [cell] for cell in row[:-1]))
    )
    for row in islice(spread, MAX_CELLS + 1):
        key = tuple(_key_part(cell) for cell in row[:-1] if not isinstance(cell, s.Choice))
        if key in cells:
            diagnostics.error(row[-1].span, f"the table already has a cell for {_spelt(key)}")
        cells[key] = row
    return cells


def _key_part(cell: s.Word | s.Constant) -> int | str:
    return TRUTH.get(cell.text, cell.text) if isinstance(cell, s.Word) else cell.value


def _check_complete(relation: p.Relation, keys: Set[Key], excused: Set[str], diagnostics: Diagnostics) -> None:
    """Along a key that is no enum, the table must cover the values that it mentions. It may lack `excused` members."""
    types = [column.type for column in relation.columns[:-1]]
    if any(len(key) != len(types) for key in keys):
        return
    axes = [dict.fromkeys(type_.members or (key[i] for key in keys)) for i, type_ in enumerate(types)]
    misspelt = any(part not in axis for key in keys for part, axis in zip(key, axes, strict=True))
    if not misspelt and (missing := prod(map(len, axes)) - len(keys)):
        first = islice((key for key in product(*axes) if key not in keys), MISSING_SHOWN)
        more = f" and {missing - MISSING_SHOWN:,} more" if missing > MISSING_SHOWN else ""
        message = f"the table lacks {', '.join(map(_spelt, first))}{more}"
        if sum(excused.isdisjoint(key) for key in keys) == prod(len(axis.keys() - excused) for axis in axes):
            diagnostics.warn(relation.span, message, "incomplete-table")
        else:
            diagnostics.error(relation.span, message)


def fact(name: s.Word, row: Row, span: Span) -> s.Clause:
    return s.Clause(span, "", (s.Call(name, row, span),), None)


def _rows(grid: s.Grid, keys: list[Type], diagnostics: Diagnostics) -> Iterator[Row]:
    headings: list[Row] = [(cell,) for cell in grid[0]] if grid and len(keys) == 2 else [()]
    for label, *values in grid[len(keys) - 1 :]:
        if len(values) != len(headings):
            diagnostics.error(label.span, f"this row has {len(values)} cells, but the table needs {len(headings)}")
        for heading, value in zip(headings, values, strict=False):
            if isinstance(value, s.Choice):
                diagnostics.error(value.span, "a cell holds one value")
            yield (label, *heading, value)


def _spelt(key: Key) -> str:
    return f"({', '.join(map(str, key))})"
