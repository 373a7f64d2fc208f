"""Packs the columns of a row into one integer, so that sorting, comparing and looking up rows are single operations."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphlaw.datalog.symbols import Column

Mask = NDArray[np.bool_]
KEY_LIMIT = 1 << 62


class Digit(NamedTuple):
    low: int
    radix: int
    values: Column | None
    """Set if the column is too spread out to be a digit: its place among these sorted values is used instead."""
    prefixes: Column | None
    """Set if the key so far leaves no room for this digit: its place among these sorted keys is used instead."""


class Packing:
    """A mixed-radix code for the rows of some columns. Keys lie in `range(size)`, and sort as the rows do."""

    def __init__(self, digits: Sequence[Digit], size: int) -> None:
        self.digits = digits
        self.size = size
        self.nbytes = 0
        self.is_plain = all(digit.values is None and digit.prefixes is None for digit in digits)

    def pack(self, columns: Sequence[Column]) -> Column:
        """Keys for other rows. One that the packed columns cannot hold gets `size`."""
        if len(columns) == 1 and self.is_plain:
            return _digits(columns[0], self.digits[0].low, self.size)
        keys: Column = np.zeros(len(columns[0]), _key_type(self.size if self.is_plain else KEY_LIMIT))
        inside = np.ones(len(keys), np.bool_)
        for column, (low, radix, values, prefixes) in zip(columns, self.digits, strict=True):
            if values is None:
                inside &= (column >= low) & (column < low + radix)
            else:
                column = _places(values, column, inside)
            _append(keys if prefixes is None else (keys := _places(prefixes, keys, inside)), column, low, radix)
        np.copyto(keys, self.size, where=~inside)
        return keys

    def pack_one(self, row: Sequence[int]) -> int:
        if not self.is_plain:
            return int(self.pack([np.array([value]) for value in row])[0])
        key = 0
        for value, (low, radix, _, _) in zip(row, self.digits, strict=False):
            if not low <= value < low + radix:
                return self.size
            key = key * radix + value - low
        return key

    def unpack(self, keys: Column) -> list[Column]:
        """Uses up the keys."""
        columns = []
        for low, radix, values, prefixes in reversed(self.digits):
            rest = keys // radix
            keys -= rest * radix
            column: Column = keys.astype(_key_type(abs(low) + radix), copy=False)
            column += low
            columns.append(column if values is None else values[column])
            keys = rest if prefixes is None else prefixes[rest]
        return columns[::-1]


def pack(columns: Sequence[Column]) -> tuple[Packing, Column]:
    """A packing for at least one column of at least one row, and the keys of those rows."""
    lows = [int(column.min()) for column in columns]
    radices = [int(column.max()) - low + 1 for column, low in zip(columns, lows, strict=True)]
    keys: Column = np.zeros(len(columns[0]), _key_type(prod(radices)))
    digits: list[Digit] = []
    size = 1
    for column, low, radix in zip(columns, lows, radices, strict=True):
        values = prefixes = None
        if radix >> 31:
            values, column = np.unique(column, return_inverse=True)
            low, radix = 0, len(values)
        if size * radix >= KEY_LIMIT:
            prefixes, keys = np.unique(keys, return_inverse=True)
            size = len(prefixes)
        _append(keys, column, low, radix)
        size *= radix
        digits.append(Digit(low, radix, values, prefixes))
    return Packing(digits, size), keys


class Ragged:
    """A code for pairs such as a node and its port, where one large second value would leave a Packing sparse.

    Each first value has as many keys as its own second values need. Keys sort as the rows do.
    """

    def __init__(self, low: int, starts: Column) -> None:
        self._low, self._starts = low, starts
        self.size = int(starts[-1])
        self.nbytes = starts.nbytes

    def pack(self, columns: Sequence[Column]) -> Column:
        first, second = _digits(columns[0], self._low, len(self._starts) - 2), columns[1]
        keys = self._starts.take(first)
        outside = (second < 0) | (second >= self._starts[1:].take(first) - keys)
        keys += second
        np.copyto(keys, self.size, where=outside)
        return keys

    def pack_one(self, row: Sequence[int]) -> int:
        first, starts = row[0] - self._low, self._starts.data
        if 0 <= first < len(starts) - 2 and 0 <= row[1] < starts[first + 1] - starts[first]:
            return int(starts[first] + row[1])
        return self.size


def pack_densely(columns: Sequence[Column], rows: int) -> tuple[Packing | Ragged, Column]:
    """Like `pack`, but if it can, with few enough keys for `is_dense` to hold for that many rows."""
    packing, keys = pack(columns)
    if len(columns) != 2 or not packing.is_plain or is_dense(packing.size, rows):
        return packing, keys
    first, second = packing.digits
    if second.low < 0 or not is_dense(max(first.radix, second.low + second.radix), rows):
        return packing, keys
    owners, widths = np.subtract(columns[0], first.low, dtype=np.int64), np.zeros(first.radix + 2, np.int64)
    np.maximum.at(widths[1:], owners, np.add(columns[1], 1, dtype=np.int64))
    if not is_dense(int((starts := widths.cumsum())[-1]), rows):
        return packing, keys
    return Ragged(first.low, starts), starts.take(owners) + columns[1]


def narrow(column: Column) -> Column:
    """The same values in half the memory, if they fit."""
    if column.dtype.itemsize > 4 and (not len(column) or (column.min() >= -(1 << 31) and column.max() < 1 << 31)):
        return column.astype(np.int32)
    return column


def is_dense(size: int, rows: int) -> bool:
    """Is an array with an entry for every possible key cheaper than sorting and searching?"""
    return size <= 4 * rows + 1024


def among(column: Column, wanted: Column) -> Mask:
    """As `np.isin`, and several times as fast where the wanted values lie close together."""
    low, high = int(wanted.min()), int(wanted.max())
    if low == high:
        return np.equal(column, low)
    if not is_dense((high - low) // 8, len(column)):
        return np.isin(column, wanted)
    marked = np.zeros(high - low + 3, np.bool_)
    marked[1:][wanted - low] = True
    places = np.subtract(column, low, dtype=np.int64)
    places += 1
    return marked.take(places, mode="clip")


def is_ascending(keys: Column) -> bool:
    return bool((keys[1:] > keys[:-1]).all())


def sort_with_order(keys: Column, size: int) -> tuple[Column, Column]:
    """Sorting keys with their row numbers in the low bits is several times as fast as `argsort`."""
    bits = len(keys).bit_length()
    if size << bits >= KEY_LIMIT:
        order = np.argsort(keys)
        return keys[order], order.astype(np.int32)
    both = np.left_shift(keys, bits, dtype=np.int64)
    both |= np.arange(len(keys), dtype=np.int32)
    both.sort()
    order = both.astype(np.int32)
    order &= (1 << bits) - 1
    both >>= bits
    return both.astype(keys.dtype, copy=False), order


def _key_type(size: int) -> type[np.int32 | np.int64]:
    return np.int32 if size < 1 << 31 else np.int64


def _digits(column: Column, low: int, radix: int) -> Column:
    """How far above `low` each value is, or `radix` if it is below, or that far or more above."""
    digits = np.subtract(column, low, dtype=np.int64)
    np.minimum(digits.view(np.uint64), radix, out=digits.view(np.uint64))
    return digits


def _append(keys: Column, column: Column, low: int, radix: int) -> None:
    """Steps on the way may wrap around, but the result is right wherever the column is in range."""
    keys *= radix
    np.add(keys, column, out=keys, casting="unsafe")
    if low:
        keys -= np.int64(low).astype(keys.dtype)


def _places(ordered: Column, wanted: Column, inside: Mask) -> Column:
    """Where each wanted value stands in `ordered`. Clears `inside` for those that are not there."""
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    inside &= ordered[places] == wanted
    return places
