"""Finds the rows of a table that have given values in some columns."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graphlaw.algorithms.columns import starts_of_runs
from graphlaw.datalog.keys import Mask, Ragged, is_dense, pack_densely, sort_with_order
from graphlaw.datalog.symbols import Column


class Index:
    """The rows in key order, cut into buckets of equal keys. Bucket b is `order[offsets[b] : offsets[b + 1]]`.

    Where keys are dense, a key is its own bucket number. Otherwise the number is its place in the sorted `keys`.
    The last bucket is empty, and stands for every key that is absent.
    """

    def __init__(self, columns: Sequence[Column], lookups: int = 0) -> None:
        """The more `lookups` are about to be made, the more room is worth taking."""
        room = max(len(columns[0]), lookups)
        self.packing, keys = pack_densely(columns, room)
        size = self.packing.size
        self.order: Column | None = None
        """None if the rows are in key order already."""
        if (keys[1:] < keys[:-1]).any():
            keys, self.order = sort_with_order(keys, size)
        starts = np.append(starts_of_runs(keys), True)
        bounds = np.flatnonzero(starts).astype(np.int32)
        self.is_unique = len(bounds) > len(keys)
        distinct = keys if self.is_unique else keys.take(bounds[:-1])
        self.keys: Column | None = None
        if is_dense(size, room):
            self.offsets: Column = np.zeros(size + 2, np.int32)
            self.offsets[1:][distinct] = bounds[1:]
            np.maximum.accumulate(self.offsets, out=self.offsets)
        else:
            self.keys = np.append(distinct, distinct.dtype.type(size))
            self.offsets = np.append(bounds, bounds[-1])

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (self.order, self.keys, self.offsets, self.packing) if each is not None)

    def find(self, columns: Sequence[Column]) -> tuple[Column, Column]:
        """For each row of `columns`, where its bucket starts and how many rows it has."""
        buckets = self.packing.pack(columns)
        if self.keys is not None:
            wanted = buckets.astype(self.keys.dtype, copy=False)
            buckets = np.searchsorted(self.keys, wanted)
            buckets[self.keys.take(buckets) != wanted] = len(self.keys) - 1
        starts = self.offsets.take(buckets)
        return starts, self.offsets[1:].take(buckets) - starts

    def rows_at(self, places: Column) -> Column:
        return places if self.order is None else self.order.take(places)

    def bucket_finder(self) -> Callable[[Any], int]:
        """The bucket of one key, which is an integer for one column and a tuple for several."""
        packing, size = self.packing, self.packing.size
        if isinstance(packing, Ragged):
            return packing.pack_one
        low = packing.digits[0].low

        def pack_single(value: int) -> int:
            return value - low if 0 <= value - low < size else size

        pack_one: Callable[[Any], int] = packing.pack_one
        if len(packing.digits) == 1:
            pack_one = pack_single if packing.is_plain else lambda value: packing.pack_one((value,))
        if self.keys is None:
            return pack_one
        keys, absent = self.keys.data, len(self.keys) - 1

        def search(key: Any) -> int:
            place = bisect_left(keys, packed := pack_one(key))
            return place if keys[place] == packed else absent

        return search


class Members:
    """Tells only whether rows are in a table: by a flag for each possible key, or else from the sorted keys."""

    def __init__(self, columns: Sequence[Column], lookups: int) -> None:
        room = 4 * max(len(columns[0]), lookups)
        self._packing, keys = pack_densely(columns, room)
        size = self._packing.size
        if is_dense(size, room):
            self._known: Column | Mask = np.zeros(size + 1, np.bool_)
            self._known[keys] = True
        else:
            keys.sort()
            self._known = keys
        self.nbytes = self._known.nbytes + self._packing.nbytes

    def has(self, columns: Sequence[Column]) -> Mask:
        keys, known = self._packing.pack(columns), self._known
        if known.dtype == np.bool_:
            return known.take(keys)  # type: ignore[return-value]
        keys = keys.astype(known.dtype, copy=False)
        found: Mask = known.take(known.searchsorted(keys), mode="clip") == keys
        return found
