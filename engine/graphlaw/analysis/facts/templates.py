"""Reading facts once for all the ops that differ only in name, id, edges and plan, and keeping them in rewrites."""

from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import islice

import numpy as np

from graphlaw.algorithms.columns import Mask, spans
from graphlaw.datalog.keys import narrow
from graphlaw.datalog.symbols import Column, Symbols
from graphlaw.graph.attributes import PORT_NAME_MAPS
from graphlaw.graph.outlines import IDENTIFYING_FIELDS, outlines_of
from graphlaw.graph.schema import OpDef

Row = tuple[int | str, ...]
Keys = frozenset[str] | None
"""The attribute keys asked for; None is all."""

_PLAN_FIELDS = ("stream_id", "input_i", "output_i", "workspace")
_MAX_OUTLINES = 4096


@dataclass(frozen=True)
class OpRelation:
    """A relation whose first column is a node, and whose other columns follow from that node's template."""

    width: int
    """Not counting the node."""
    rows: Callable[[OpDef, Keys], Iterable[Row]]
    of_ports: bool = False
    """It reads only the ports and their names."""


@dataclass
class _Table:
    """The rows of the first `read` templates, flat, each led by the number of its template."""

    read: int = 0
    cells: "array[int]" = field(default_factory=lambda: array("q"))


class Templates:
    """Numbers the distinct ops met so far. It only grows, so a graph and all its rewrites can share one.

    Models repeat their layers, so there are fewer templates than nodes. Where there are not, a relation still costs
    only one parse for each op, and a relation of attributes only for each op that has one of the keys asked for.
    """

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._examples: list[OpDef | bytes] = []
        self._keys: list[frozenset[str]] = []
        self._key_sets: dict[frozenset[str], frozenset[str]] = {}
        self._all_keys: set[str] = set()
        self._by_digest: dict[tuple[bytes, bool], int] = {}
        self._by_outline: dict[bytes, int] = {}
        self._by_ports: dict[bytes, int] = {}
        self._same_ports = array("i")
        """For each template, the first that has the same ports."""
        self._planned = bytearray()
        self._tables: dict[tuple[OpRelation, Keys], _Table] = {}

    def numbers(self, ops: Iterable[OpDef | bytes]) -> Column:
        """Most ops are an earlier one byte for byte, but for what identifies them. To see that takes little parsing."""
        numbers, rest = array("i"), iter(ops)
        while batch := [*islice(rest, _MAX_OUTLINES)]:
            shapes = iter(outlines_of([held for held in batch if isinstance(held, bytes)]))
            for held in batch:
                numbers.append(self._recognised(held, next(shapes)) if isinstance(held, bytes) else self.number(held))
        return np.array(numbers, np.int32)

    def _recognised(self, held: bytes, outline: bytes) -> int:
        if (number := self._by_outline.get(outline)) is None:
            number = self.number(held)
            if len(self._by_outline) < _MAX_OUTLINES:
                self._by_outline[outline] = number
        return number

    def number(self, held: OpDef | bytes) -> int:
        """The template of an entry of `Ops.held`. An op with weights gets its own, so that they are never read."""
        if not isinstance(held, bytes):
            return self._add(held, held, True)
        op = OpDef.FromString(held)
        for name in IDENTIFYING_FIELDS:
            op.ClearField(name)
        if planned := bool(op.stream_id or op.output_i or op.input_i or op.workspace):
            for name in _PLAN_FIELDS:
                op.ClearField(name)
        digest = blake2b(op.SerializeToString(), digest_size=16).digest(), planned
        number = self._by_digest.get(digest)
        if number is None:
            number = self._by_digest[digest] = self._add(held, op, planned)
        return number

    def planned(self, templates: Column) -> Mask:
        """Whether the ops of these templates may have a stream or an offset, which a template leaves out."""
        return np.array(self._planned, np.bool_)[templates]

    def facts(self, relation: OpRelation, keys: Keys, nodes: Column, templates: Column) -> list[Column]:
        """The rows of these nodes, which have these templates."""
        if (keys is not None and self._all_keys.isdisjoint(keys)) or not (cells := self._table(relation, keys).cells):
            return [nodes[:0]] * (1 + relation.width)
        if relation.of_ports:
            templates = np.array(self._same_ports).take(templates)
        owners, *columns = np.array(cells).reshape(-1, 1 + relation.width).T
        counts = np.bincount(owners, minlength=len(self._examples))
        starts, counts = np.cumsum(counts) - counts, counts.take(templates)
        if not counts.all():
            holders = np.flatnonzero(counts > 0)
            nodes, templates, counts = nodes.take(holders), templates.take(holders), counts.take(holders)
        if (rows := starts.take(templates)).size < counts.sum():
            holder, rows = spans(rows, counts)
            nodes = nodes.take(holder)
        return [nodes, *(narrow(column).take(rows) for column in columns)]

    def _add(self, held: OpDef | bytes, op: OpDef, planned: bool) -> int:
        self._planned.append(planned)
        keys = frozenset(op.attr).union(*(tensor.attr for tensor in (*op.input_desc, *op.output_desc)))
        self._keys.append(self._key_sets.setdefault(keys, keys))
        self._all_keys |= keys
        self._same_ports.append(self._by_ports.setdefault(_ports(op), len(self._examples)))
        self._examples.append(held)
        return len(self._examples) - 1

    def _table(self, relation: OpRelation, keys: Keys) -> _Table:
        table = self._tables.setdefault((relation, keys), _Table())
        code = self._symbols.code
        for number in range(table.read, len(self._examples)):
            if relation.of_ports and self._same_ports[number] != number:
                continue
            if keys is None or not keys.isdisjoint(self._keys[number]):
                held = self._examples[number]
                for row in relation.rows(OpDef.FromString(held) if isinstance(held, bytes) else held, keys):
                    table.cells.append(number)
                    table.cells.extend([code(value) if isinstance(value, str) else value for value in row])
        table.read = len(self._examples)
        return table


def _ports(op: OpDef) -> bytes:
    """Equal only for ops that have the same ports with the same names."""
    names = {key: op.attr[key] for key in op.attr if key.startswith(PORT_NAME_MAPS)}
    ports = OpDef(input_desc=op.input_desc, output_desc=op.output_desc, attr=names)
    return blake2b(ports.SerializeToString(deterministic=True), digest_size=16).digest()
