"""Reading a relation once for all the ops that agree in what it reads, and keeping its rows through rewrites."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count, repeat
from operator import contains
from typing import NamedTuple

import numpy as np

from graphlaw.algorithms.columns import Mask, spans
from graphlaw.datalog.keys import narrow
from graphlaw.datalog.symbols import Column, Symbols
from graphlaw.digests import blake2b
from graphlaw.graph.schema import OpDef
from graphlaw.graph.views import OUTLINE, View

Row = tuple[int | str, ...]
Keys = frozenset[str] | None
"""The attribute keys asked for; None is all."""
Held = OpDef | bytes

_PLAN = View(("stream_id", "input_i", "output_i", "workspace"))
_BATCH = 1024
_DIGEST_ABOVE = 128


class OpRelation(NamedTuple):
    """A relation whose first column is a node, and whose other columns follow from a view of that node's op."""

    width: int
    """Not counting the node."""
    rows: Callable[[OpDef, Keys], Iterable[Row]]
    view: View


class _Classes:
    """Ops that are equal in one view."""

    def __init__(self) -> None:
        self.of_template = array("i")
        self.examples: list[Held] = []
        self._by_view: dict[bytes, int] = {}

    def numbers(self, view: View, ops: Sequence[Held]) -> list[int]:
        examples, by_view, numbers = self.examples, self._by_view, []
        for held, seen in zip(ops, _views(view, ops), strict=True):
            number = len(examples)
            if seen is not None:
                number = by_view.setdefault(blake2b(seen).digest() if len(seen) > _DIGEST_ABOVE else seen, number)
            if number == len(examples):
                examples.append(held)
            numbers.append(number)
        return numbers


class _Table:
    """The rows of the first `read` classes, flat, each led by the number of its class."""

    def __init__(self) -> None:
        self.read = 0
        self.cells = array("q")


class Templates:
    """Numbers the ops that stand for others. It only grows, so a graph and all its rewrites can share one.

    A relation costs one parse for each class of its view, and a relation of attributes only for each class that may
    have one of the keys asked for. An op with weights is a class of its own, so that they are never read.
    """

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._outlines = _Classes()
        self._templates = self._outlines.examples
        self._planned = bytearray()
        self._classes: dict[View, _Classes] = {}
        self._tables: dict[tuple[OpRelation, Keys], _Table] = {}

    def numbers(self, ops: Iterable[Held]) -> Column:
        """The template of each of these entries of `Ops.held`. Those with one outline get the same."""
        return np.array(self._outlines.numbers(OUTLINE, [*ops]), np.int32)

    def planned(self, templates: Column) -> Mask:
        """Whether the ops of these templates may have a stream or an offset."""
        self._planned.extend(view != b"" for view in _views(_PLAN, self._templates[len(self._planned) :]))
        return np.array(self._planned, np.bool_)[templates]

    def facts(self, relation: OpRelation, keys: Keys, nodes: Column, templates: Column) -> list[Column]:
        """The rows of these nodes, which have these templates."""
        classes = self._classified(relation.view)
        if not (cells := self._table(relation, keys, classes.examples).cells):
            return [nodes[:0]] * (1 + relation.width)
        owners, *columns = np.array(cells).reshape(-1, 1 + relation.width).T
        counts, class_of = np.bincount(owners, minlength=len(classes.examples)), np.array(classes.of_template)
        starts, counts = (counts.cumsum() - counts).take(class_of), counts.take(class_of).take(templates)
        if not counts.all():
            holders = np.flatnonzero(counts > 0)
            nodes, templates, counts = nodes.take(holders), templates.take(holders), counts.take(holders)
        if (rows := starts.take(templates)).size < counts.sum():
            holder, rows = spans(rows, counts)
            nodes = nodes.take(holder)
        return [nodes, *(narrow(column).take(rows) for column in columns)]

    def _classified(self, view: View) -> _Classes:
        classes = self._classes.get(view) or self._classes.setdefault(view, _Classes())
        if new := self._templates[len(classes.of_template) :]:
            classes.of_template.fromlist(classes.numbers(view, new))
        return classes

    def _table(self, relation: OpRelation, keys: Keys, examples: Sequence[Held]) -> _Table:
        table = self._tables.get((relation, keys)) or self._tables.setdefault((relation, keys), _Table())
        code, cells = self._symbols.code, table.cells
        for number in _candidates(examples, table.read, keys):
            held = examples[number]
            for row in relation.rows(OpDef.FromString(held) if isinstance(held, bytes) else held, keys):
                cells.append(number)
                cells.extend([code(value) if isinstance(value, str) else value for value in row])
        table.read = len(examples)
        return table


def _views(view: View, ops: Sequence[Held]) -> Iterator[bytes | None]:
    """None for an op with weights."""
    for start in range(0, len(ops), _BATCH):
        batch = ops[start : start + _BATCH]
        seen = iter(view.of([held for held in batch if isinstance(held, bytes)]))
        yield from [next(seen) if isinstance(held, bytes) else None for held in batch]


def _candidates(ops: Sequence[Held], first: int, keys: Keys) -> Iterable[int]:
    """An op can have a key only if the key's bytes occur in it."""
    if keys is None:
        return range(first, len(ops))
    found: set[int] = set()
    for start in range(first, len(ops), _BATCH):
        batch = ops[start : start + _BATCH]
        found.update(number for number, held in enumerate(batch, start) if not isinstance(held, bytes))
        joined = b"".join(encoded := [held if isinstance(held, bytes) else b"" for held in batch])
        for key in filter(joined.__contains__, (key.encode(errors="surrogatepass") for key in keys)):
            found.update(compress(count(start), map(contains, encoded, repeat(key))))
    return sorted(found)
