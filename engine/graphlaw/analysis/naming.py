"""Turns the database's integers back into names, text and messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, repeat
from typing import Any

from graphlaw.analysis.facts.world import GraphWorld, written
from graphlaw.datalog.database import Database
from graphlaw.datalog.given import Value
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import Table
from graphlaw.language import program as p
from graphlaw.language.types import Type

NODE = "Node"
MAX_LISTED = 12

Bindings = Mapping[str, tuple[int, Type]]


class Naming:
    def __init__(self, world: GraphWorld, database: Database) -> None:
        self._world = world
        self._database = database
        self.node = world.label
        self._relations = database.program.relations
        self._written = partial(written, world.graph, world.symbols, self._relations, self.node)
        self._listings: dict[tuple[str, int], dict[Row, list[Row]]] = {}

    def value(self, code: int, type_: Type) -> Value:
        return self.decoder(type_)(code)

    def decoder(self, type_: Type) -> Callable[[int], Value]:
        if type_.base == "symbol":
            return self._world.symbols.texts.__getitem__
        if type_.base == NODE:
            return lambda code: self.node(code) if code >= 0 else self._written(type_, code)
        return partial(self._written, type_) if type_.is_opaque else int

    def rows(self, table: Table, columns: Sequence[p.Column]) -> list[tuple[Value, ...]]:
        """Sorted, so that no result depends on how it was computed."""
        if not columns:
            return list(table)
        decoded = (
            map(self.decoder(each.type), codes.tolist()) for each, codes in zip(columns, table.columns, strict=True)
        )
        return sorted(zip(*decoded, strict=True))

    def nodes(self, code: int, type_: Type) -> Iterator[int]:
        """The existing nodes that a value is, or is constructed from."""
        if type_.is_opaque and code < 0:
            name, arguments = self._world.symbols.constructed(code)
            for argument, column in zip(arguments, self._relations[name].columns, strict=False):
                yield from self.nodes(argument, column.type)
        elif type_.base == NODE:
            yield code

    def text(self, template: p.Template, bindings: Bindings) -> str:
        return "".join([part if isinstance(part, str) else self._fill(part, bindings) for part in template])

    def _fill(self, part: p.Placeholder | p.Listing, bindings: Bindings) -> str:
        if isinstance(part, p.Placeholder):
            return str(self.value(*bindings[part.variable]))
        items = [str(self.value(*item)) for item in self.listed(part, bindings)]
        if len(items) > MAX_LISTED:
            items[MAX_LISTED // 2 : -MAX_LISTED // 2] = [f"({len(items) - MAX_LISTED} more)"]
        return ", ".join(items)

    def listed(self, listing: p.Listing, bindings: Bindings) -> list[tuple[int, Type]]:
        given = len(listing.variables)
        if (listing.relation, given) not in self._listings:
            by_key = self._listings[listing.relation, given] = {}
            for row in self._database.table(listing.relation):
                by_key.setdefault(row[:given], []).append(row[given:])
        rows = self._listings[listing.relation, given].get(tuple(bindings[name][0] for name in listing.variables), [])
        types = [column.type for column in self._relations[listing.relation].columns[given:]]
        return [(row[-1], types[-1]) for row in sorted(rows, key=lambda row: list(map(self.value, row, types)))]


class Batch:
    """What a Naming gives for each of many bindings of the same variables, worked out a variable at a time."""

    def __init__(self, naming: Naming, size: int, codes: Mapping[str, tuple[Sequence[int], Type]]) -> None:
        self._naming, self._size, self._codes = naming, size, codes
        self._values = {name: [*map(naming.decoder(type_), each)] for name, (each, type_) in codes.items()}

    def values(self) -> list[dict[str, Value]]:
        return [dict(zip(self._values, row, strict=True)) for row in self._rows([*self._values.values()])]

    def nodes(self) -> Iterable[Row]:
        opaque = [(codes, type_) for codes, type_ in self._codes.values() if type_.is_opaque]
        if all(type_.base == NODE and min(codes) >= 0 for codes, type_ in opaque):
            return self._rows([codes for codes, _ in opaque])
        found = self._rows([map(self._naming.nodes, codes, repeat(type_)) for codes, type_ in opaque])
        return (tuple(chain(*each)) for each in found)

    def texts(self, template: p.Template) -> Iterable[str]:
        return map("".join, self._rows([*map(self._part, template)]))

    def _part(self, part: str | p.Placeholder | p.Listing) -> Iterable[str]:
        if isinstance(part, str):
            return repeat(part, self._size)
        if isinstance(part, p.Placeholder):
            return map(str, self._values[part.variable])
        each = ({name: (codes[i], type_) for name, (codes, type_) in self._codes.items()} for i in range(self._size))
        return (self._naming.text((part,), bindings) for bindings in each)

    def _rows(self, columns: Sequence[Iterable[Any]]) -> Iterable[tuple[Any, ...]]:
        return zip(*columns, strict=True) if columns else repeat((), self._size)


def bind_all(columns: Sequence[p.Column], rows: Sequence[Row]) -> Mapping[str, tuple[Sequence[int], Type]]:
    return {each.name: (codes, each.type) for each, codes in zip(columns, zip(*rows, strict=True), strict=True)}


def bind(columns: Sequence[p.Column], row: Row) -> Bindings:
    return {column.name: (code, column.type) for column, code in zip(columns, row, strict=True)}
