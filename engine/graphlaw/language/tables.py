"""Turns decision tables, with their overrides, into facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product

from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.source import Diagnostics, Span
from graphlaw.language.types import Type

Row = tuple[s.Cell, ...]
"""The keys of one cell, then its value."""


def table_facts(
    relation: p.Relation,
    statements: Iterable[s.Declaration | s.OverrideCell | s.OverrideCells],
    diagnostics: Diagnostics,
) -> list[s.Clause]:
    """One fact for each cell, placed where its value is written. A later statement's cell replaces an earlier one's."""
    keys = [column.type for column in relation.columns[:-1]]
    if len(keys) not in (1, 2):
        diagnostics.error(relation.span, "a table has one key or two")
        return []
    errors = diagnostics.errors
    cells: dict[tuple[object, ...], Row] = {}
    for statement in statements:
        written: dict[tuple[object, ...], Row] = {}
        for row in (
            [statement.row] if isinstance(statement, s.OverrideCell) else _rows(statement.grid, keys, diagnostics)
        ):
            for options in product(*(cell.options if isinstance(cell, s.Choice) else [cell] for cell in row[:-1])):
                key = tuple(each.text if isinstance(each, s.Word) else each.value for each in options)
                if key in written:
                    diagnostics.error(row[-1].span, f"the table already has a cell for {_spelt(key)}")
                written[key] = (*options, row[-1])
        cells |= written
    # Along a key that is no enum, the table must cover the values that it mentions.
    axes = [type_.members or dict.fromkeys(key[i] for key in cells if i < len(key)) for i, type_ in enumerate(keys)]
    missing = [key for key in product(*axes) if key not in cells]
    misspelt = any(part not in axis for key in cells for part, axis in zip(key, axes, strict=False))
    if missing and diagnostics.errors == errors and not misspelt:
        more = f" and {len(missing) - 4} more" if len(missing) > 4 else ""
        diagnostics.error(relation.span, f"the table lacks {', '.join(map(_spelt, missing[:4]))}{more}")
    return [fact(s.Word(relation.name, relation.span), row, row[-1].span) for row in cells.values()]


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


def _spelt(key: tuple[object, ...]) -> str:
    return f"({', '.join(map(str, key))})"
