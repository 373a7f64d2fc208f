"""A world made of Python rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from graphlaw.datalog.symbols import Column, Row, Symbols
from graphlaw.datalog.table import Table
from graphlaw.datalog.world import Followed, Operand, Order, Relations, World
from graphlaw.errors import GraphlawError
from graphlaw.language.program import Relation

Value = int | str


class GivenFacts:
    """Supplies some input relations, and leaves everything else to the world behind it."""

    def __init__(self, tables: Mapping[str, Table], symbols: Symbols, behind: World | None = None) -> None:
        self.symbols = symbols
        self._tables = tables
        self._behind = behind

    def facts(self, relation: str, keys: Collection[str] | None, order: Followed = None) -> Sequence[Column] | None:
        own = self._behind.facts(relation, keys, order) if self._behind else None
        if (table := self._tables.get(relation)) is None:
            return own
        if own is not None:
            table = Table.union([table, Table.of_columns(own, is_set=True)], table.width).distinct()
        return table.columns or [np.zeros(table.size, np.int32)]

    def order(self, name: str, steps: Sequence[Column], relations: Relations) -> Order:
        return self._host(f"the order '{name}'").order(name, steps, relations)

    def builtin(self, relation: Relation) -> Order:
        return self._host(f"the built-in '{relation.name}'").builtin(relation)

    def compute(
        self, relation: Relation, inputs: Sequence[Operand], order: Followed, relations: Relations
    ) -> Sequence[Column]:
        return self._host(f"the built-in '{relation.algorithm}'").compute(relation, inputs, order, relations)

    def _host(self, what: str) -> World:
        if self._behind is None:
            raise GraphlawError(f"{what} needs a graph")
        return self._behind


def encode(relation: Relation, rows: Iterable[Sequence[Value]], symbols: Symbols) -> Table:
    """A symbol is given as a string, and anything else as its number."""
    are_text = [column.type.base == "symbol" for column in relation.columns]

    def encode_row(row: Sequence[Value]) -> Row:
        if isinstance(row, str) or len(row) != len(are_text):
            raise GraphlawError(f"a row of '{relation.name}' has {len(are_text)} values, unlike {row!r}")
        for value, column, is_text in zip(row, relation.columns, are_text, strict=True):
            fits = (
                isinstance(value, str)
                if is_text
                else isinstance(value, int | np.integer) and -1 << 63 <= value < 1 << 63
            )
            if not fits or (column.type.members and value not in column.type.members):
                raise GraphlawError(f"'{column.name}' of '{relation.name}' is a {column.type.name}, unlike {value!r}")
        return tuple(symbols.code(value) if isinstance(value, str) else int(value) for value in row)

    return Table.of(set(map(encode_row, rows)), len(are_text))
