"""Rows of integers, held as tuples, as numpy columns, or both."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from graphlaw.algorithms.columns import starts_of_runs
from graphlaw.datalog.index import Index, Members
from graphlaw.datalog.keys import Mask, among, is_ascending, is_dense, narrow, pack
from graphlaw.datalog.symbols import Column, Row

FEW = 128
"""Up to this many rows, a step is quicker on tuples than on columns, where it costs some 50 µs at the least."""
MANY = 384
"""Above this many rows, tuples are looked up in a table's numpy index, not in a dictionary built for them."""
CHUNK = 1 << 16
"""Lookups are done this many at a time, which keeps their temporary arrays small and in the processor's cache."""
SCAN_RATIO, MAX_SCANS = 8, 4
"""An index costs as much as several scans, so a table gets one only for many lookups, or once it has had these."""

Made = TypeVar("Made")
Positions = tuple[int, ...]
Finder = Callable[[Any], Iterable[Row] | None]
"""From a key, as `key_getter` makes it, to the other columns of the rows that have it."""


class TooWide(Exception):
    """A lookup meets more rows than tuples are good for."""


class Selection(NamedTuple):
    """What an atom does to its relation before any join: `r(x, 3, x, _)` tests, compares and drops columns."""

    constants: tuple[tuple[int, int], ...]
    equal: tuple[tuple[int, int], ...]
    kept: Positions

    def of_rows(self, rows: Iterable[Row]) -> set[Row]:
        for position, value in self.constants:
            rows = [row for row in rows if row[position] == value]
        for first, second in self.equal:
            rows = [row for row in rows if row[first] == row[second]]
        return set(map(row_getter(self.kept), rows))

    def keeps_all(self, width: int) -> bool:
        return len(self.kept) == width


@cache
def row_getter(positions: Positions) -> Callable[[Row], Row]:
    first = positions[0] if positions else 0
    if positions == tuple(range(first, first + len(positions))):
        return itemgetter(slice(first, first + len(positions)))
    return itemgetter(*positions)


@cache
def key_getter(positions: Positions) -> Callable[[Row], Any]:
    return itemgetter(*positions) if positions else row_getter(())


def others(positions: Positions, width: int) -> Positions:
    return tuple(position for position in range(width) if position not in positions)


class Table:
    """Immutable, so it keeps the selections and indexes made from it. Only a table in mid-rule may repeat a row."""

    __slots__ = ("_columns", "_rows", "derived", "is_set", "size", "width")

    def __init__(
        self, width: int, size: int, rows: Collection[Row] | None, columns: Sequence[Column] | None, is_set: bool
    ) -> None:
        self.width = width
        self.size = size
        self.is_set = is_set
        self._rows = rows
        self._columns = columns
        self.derived: dict[object, Any] = {}

    @classmethod
    def of(cls, rows: Collection[Row], width: int) -> Table:
        """From distinct tuples, or a Table."""
        return rows if isinstance(rows, Table) else cls(width, len(rows), rows, None, True)

    @classmethod
    def of_columns(cls, columns: Sequence[Column], *, is_set: bool, size: int = 0) -> Table:
        """`size` counts only if there is no column."""
        size = len(columns[0]) if columns else min(size, 1)
        return cls(len(columns), size, None, columns, is_set or size < 2)

    @classmethod
    def union(cls, parts: Iterable[Collection[Row]], width: int, *, disjoint: bool = False) -> Table:
        """May repeat a row, unless the parts are sets and `disjoint`."""
        filled = [*filter(len, parts)]
        if len(filled) == 1:
            return cls.of(filled[0], width)
        size = sum(map(len, filled))
        if not width or size <= FEW or (size <= MANY and Table not in map(type, filled)):
            return cls.of(set().union(*filled), width)
        tables = [cls.of(part, width) for part in filled]
        columns = [np.concatenate(pieces) for pieces in zip(*(table.columns for table in tables), strict=True)]
        return cls.of_columns(columns, is_set=disjoint and all(table.is_set for table in tables))

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Row]:
        if self._rows is not None:
            return iter(self._rows)
        if not self.width:
            return repeat((), self.size)
        rows = zip(*[column.tolist() for column in self.columns], strict=True)
        if self.size > MANY:
            return rows
        self._rows = list(rows)
        return iter(self._rows)

    def __contains__(self, row: object) -> bool:
        return isinstance(row, tuple) and self.tester()(row[0] if self.width == 1 else row)

    @property
    def columns(self) -> Sequence[Column]:
        if self._columns is None:
            try:
                self._columns = self._as_columns(np.int32)
            except OverflowError:
                self._columns = [*map(narrow, self._as_columns(np.int64))]
            if self.size > MANY:
                self._rows = None
        return self._columns

    def _as_columns(self, kind: type[np.int32 | np.int64]) -> list[Column]:
        cells = np.fromiter(chain.from_iterable(self), kind, self.size * self.width)
        return [*cells.reshape(self.size, self.width).T.copy()]

    def project(self, positions: Positions) -> Table:
        if positions == tuple(range(self.width)):
            return self
        if self.size <= FEW:
            return Table.of(set(map(row_getter(positions), self)), len(positions))
        is_set = self.is_set and len(set(positions)) == self.width
        return Table.of_columns([self.columns[position] for position in positions], is_set=is_set, size=self.size)

    def where(self, mask: Mask, positions: Positions) -> Table:
        """Those columns of the rows that the mask selects."""
        if mask.all():
            return self.project(positions)
        rows = np.flatnonzero(mask)
        is_set = self.is_set and len(set(positions)) == self.width
        columns = [self.columns[position].take(rows) for position in positions]
        return Table.of_columns(columns, is_set=is_set, size=len(rows))

    def distinct(self) -> Table:
        if self.is_set:
            return self
        if self.size <= FEW:
            return Table.of(set(self), self.width)
        packing, keys = pack(self.columns)
        if is_ascending(keys):
            return Table.of_columns(self.columns, is_set=True)
        if is_dense(packing.size // 4, self.size):
            present = np.zeros(packing.size, np.bool_)
            present[keys] = True
            keys = np.flatnonzero(present).astype(keys.dtype)
        else:
            keys.sort()
            if (starts := starts_of_runs(keys)).all():
                return Table.of_columns(self.columns, is_set=True)
            keys = keys[starts]
        return Table.of_columns(packing.unpack(keys), is_set=True)

    def select(self, selection: Selection, may_repeat: bool = False) -> Table:
        if selection.keeps_all(self.width):
            return self
        selected = self._kept(selection, lambda: self._select(selection))
        if not (may_repeat or selected.is_set):
            selected = self.derived[selection] = selected.distinct()
        return selected

    def _select(self, selection: Selection) -> Table:
        if self.size <= FEW or self._columns is None:
            return Table.of(selection.of_rows(self), len(selection.kept))
        mask = np.ones(self.size, np.bool_)
        for position, value in selection.constants:
            mask &= self.columns[position] == value
        for first, second in selection.equal:
            mask &= self.columns[first] == self.columns[second]
        selected = self.where(mask, selection.kept)
        if len(selection.kept) + len(selection.constants) + len(selection.equal) == self.width and self.is_set:
            return Table.of_columns(selected.columns, is_set=True, size=selected.size)
        return selected

    def chunks(self, size: int = 0) -> Iterator[Table]:
        size = size or CHUNK
        if self.size <= size:
            yield self
            return
        for start in range(0, self.size, size):
            yield Table.of_columns([column[start : start + size] for column in self.columns], is_set=self.is_set)

    def parts(self) -> Sequence[Table]:
        return (self,) if self.size else ()

    def index(self, positions: Positions, lookups: int = 0) -> Index:
        return self._kept(positions, lambda: Index([self.columns[position] for position in positions], lookups))

    def is_scanned(self, positions: Positions, lookups: int) -> bool:
        """Whether so few lookups are better made by reading the columns through than by building an index."""
        has_index = positions in self.derived or (len(positions) == self.width and "members" in self.derived)
        if self.size <= SCAN_RATIO * max(lookups, MANY) or not positions or has_index:
            return False
        return bool(self.derived.get(("scans", positions), 0) < MAX_SCANS)

    def spares_index(self, positions: Positions) -> bool:
        """Whether a join with fewer rows is to index those, and read this table through. That counts as a scan."""
        scans = self.derived.get(("scans", positions), 0)
        if spares := bool(positions) and self.size > MANY and positions not in self.derived and scans < MAX_SCANS:
            self.derived["scans", positions] = scans + 1
        return spares

    def narrowed(self, positions: Positions, keys: Sequence[Column]) -> Table:
        """At least the rows that have one of those keys, of which there must be one. Mostly, the table itself."""
        if not self.is_scanned(positions, len(keys[0])):
            return self
        self.derived["scans", positions] = self.derived.get(("scans", positions), 0) + 1
        rows = np.flatnonzero(among(self.columns[positions[0]], keys[0]))
        for position, wanted in zip(positions[1:], keys[1:], strict=True):
            rows = rows[among(self.columns[position].take(rows), wanted)]
        if len(rows) > self.size // 2:
            return self
        return Table.of_columns([column.take(rows) for column in self.columns], is_set=self.is_set)

    def has(self, columns: Sequence[Column]) -> Mask:
        """For each row of `columns`, whether the table, which must not be empty, has it."""
        if not columns:
            return np.ones(1, np.bool_)
        every, lookups = tuple(range(self.width)), len(columns[0])
        if not (table := self.narrowed(every, columns)).size:
            return np.zeros(lookups, np.bool_)
        members = table._kept("members", lambda: Members(table.columns, lookups))
        chunks = Table.of_columns(columns, is_set=False).chunks()
        return np.concatenate([members.has(chunk.columns) for chunk in chunks])

    def has_any(self, position: int, values: Iterable[int]) -> bool:
        """Whether that column has one of the values."""
        if self.size <= MANY:
            if (present := self.derived.get(("values", position))) is None:
                present = self.derived["values", position] = {*map(itemgetter(position), self)}
            return not present.isdisjoint(values)
        return any(value in self.columns[position] for value in values)

    def tester(self) -> Callable[[Any], bool]:
        """Whether the table has a row, given as a key."""
        return self._kept("tester", self._tester)

    def _tester(self) -> Callable[[Any], bool]:
        every = tuple(range(self.width))
        if self.size <= MANY:
            return set(map(key_getter(every), self)).__contains__
        index = self.index(every)
        bucket_of, offsets = index.bucket_finder(), index.offsets.data
        return lambda key: offsets[bucket := bucket_of(key)] < offsets[bucket + 1]

    def finder(self, positions: Positions) -> Finder:
        return self._kept(("finder", positions), lambda: self._finder(positions))

    def _finder(self, positions: Positions) -> Finder:
        if self.size <= MANY:
            buckets: dict[Any, list[Row]] = {}
            add_to_buckets(buckets, self, positions, self.width)
            return buckets.get
        if not positions:
            raise TooWide
        index = self.index(positions)
        bucket_of, offsets = index.bucket_finder(), index.offsets.data
        order = slice(None) if index.order is None else index.order
        rest = [np.ascontiguousarray(self.columns[position][order]).data for position in others(positions, self.width)]
        only = rest[0] if len(rest) == 1 else None

        def find(key: Any) -> Iterable[Row]:
            bucket = bucket_of(key)
            start, end = offsets[bucket], offsets[bucket + 1]
            if end - start > FEW:
                raise TooWide
            return zip(only[start:end]) if only else zip(*[column[start:end] for column in rest], strict=False)

        return find

    def _kept(self, name: object, make: Callable[[], Made]) -> Made:
        found: Made | None = self.derived.get(name)
        if found is None:
            found = self.derived[name] = make()
        return found

    def kept_bytes(self) -> int:
        """Roughly, the memory of the selections and indexes."""
        indexes = sum(each.nbytes for each in self.derived.values() if isinstance(each, Index | Members))
        selections = (each for each in self.derived.values() if isinstance(each, Table))
        return indexes + sum(each.nbytes + each.kept_bytes() for each in selections)

    @property
    def nbytes(self) -> int:
        return 4 * self.width * self.size

    def forget(self) -> None:
        """Frees the selections and indexes, which are made again when needed."""
        self.derived = {}


def add_to_buckets(buckets: dict[Any, list[Row]], rows: Iterable[Row], positions: Positions, width: int) -> None:
    key, rest = key_getter(positions), row_getter(others(positions, width))
    for row in rows:
        buckets.setdefault(key(row), []).append(rest(row))


UNIT: Collection[Row] = frozenset([()])
"""One solution that binds nothing, which every rule starts from."""
