"""Numbers the values that constructors make, from -1 down, in the order in which it meets them."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from graphlaw.algorithms.columns import Column, Mask

BATCH = 4096
_UNKNOWN = 0
_HALF = 1 << 31


class _Made:
    """The codes of one constructor's values. Arguments are held as 64-bit integers."""

    def __init__(self, name: str, width: int) -> None:
        self.name, self.width = name, width
        self.arguments = array("q")
        """Those of each value in turn."""
        self.count = 0
        self.loose: dict[bytes, int] = {}
        """By the bytes of the arguments."""
        self.keys, self.codes = np.empty(0, np.int64), np.empty(0, np.int32)
        """Those that came in large batches, by their packed arguments. An entry here takes a tenth of the memory."""

    def find(self, arguments: Sequence[int]) -> int:
        if len(self.keys) and -_HALF <= arguments[0] < _HALF and -_HALF <= arguments[-1] < _HALF:
            keys, key = self.keys.data, (arguments[0] << 32) + arguments[-1] + _HALF
            if (place := bisect_left(keys, key)) < len(keys) and keys[place] == key:
                return self.codes.data[place]
        return _UNKNOWN

    def find_all(self, rows: Column) -> Column:
        if not len(self.keys):
            return np.full(len(rows), _UNKNOWN, np.int32)
        places = self.keys.searchsorted(keys := _packed(rows))
        found = (self.keys.take(places, mode="clip") == keys) & _fit(rows)
        return np.where(found, self.codes.take(places, mode="clip"), _UNKNOWN)

    def keep(self, keys: Column, codes: Column) -> None:
        order = np.argsort(keys := np.append(self.keys, keys), kind="stable")
        self.keys, self.codes = keys.take(order), np.append(self.codes, codes).take(order)


class Constructed:
    def __init__(self) -> None:
        self._by_name: dict[tuple[str, int], _Made] = {}
        self._makers: list[_Made] = []
        self._places = array("i")
        """For each value: its constructor is in `_makers`, and this is its place among that one's."""

    def one(self, constructor: str, arguments: tuple[int, ...]) -> int:
        made, key = self._made(constructor, len(arguments)), array("q", arguments).tobytes()
        if (code := made.loose.get(key) or made.find(arguments)) == _UNKNOWN:
            code = made.loose[key] = ~self._add(made, key, 1)
        return code

    def many(self, constructor: str, arguments: Sequence[Column]) -> Column:
        made, rows = self._made(constructor, len(arguments)), np.stack(arguments, axis=1, dtype=np.int64)
        codes = made.find_all(rows)
        rest = np.flatnonzero(codes == _UNKNOWN)
        rows = rows.take(rest, axis=0)
        # Each batch is a fair share of all, so that sorting it in costs no more than a constant for each value.
        if made.width <= 2 and len(rest) >= max(BATCH, made.count // 8) and _fit(rows).all():
            codes[rest] = self._in_bulk(made, rows)
        else:
            codes[rest] = self._loosely(made, rows.view(f"V{8 * made.width}").ravel().tolist())
        return codes

    def parts(self, code: int) -> tuple[str, tuple[int, ...]]:
        """The constructor and the arguments that a code stands for."""
        made, place = self._makers[~code], self._places[~code]
        return made.name, tuple(made.arguments[place * made.width : (place + 1) * made.width])

    def _made(self, name: str, width: int) -> _Made:
        return self._by_name.get((name, width)) or self._by_name.setdefault((name, width), _Made(name, width))

    def _add(self, made: _Made, arguments: bytes, count: int) -> int:
        """Gives the number of the first of those new values."""
        first = len(self._makers)
        self._makers += repeat(made, count)
        self._places.extend(range(made.count, made.count + count))
        made.arguments.frombytes(arguments)
        made.count += count
        return first

    def _loosely(self, made: _Made, keys: list[bytes]) -> list[int]:
        new = [key for key in dict.fromkeys(keys) if key not in made.loose]
        first = self._add(made, b"".join(new), len(new))
        made.loose.update(zip(new, range(~first, ~first - len(new), -1), strict=True))
        return [*map(made.loose.__getitem__, keys)]

    def _in_bulk(self, made: _Made, rows: Column) -> Column:
        """The loose values that fit join the sorted ones first."""
        loose = np.frombuffer(b"".join(made.loose), np.int64).reshape(-1, made.width)
        fit = _fit(loose)
        made.keep(_packed(loose[fit]), np.fromiter(made.loose.values(), np.int32)[fit])
        made.loose = {key: code for (key, code), gone in zip(made.loose.items(), fit.data, strict=True) if not gone}
        new = rows[made.find_all(rows) == _UNKNOWN]
        new = new.take(np.sort(np.unique(_packed(new), return_index=True)[1]), axis=0)
        first = self._add(made, new.tobytes(), len(new))
        made.keep(_packed(new), ~np.arange(first, first + len(new), dtype=np.int32))
        return made.find_all(rows)


def _packed(rows: Column) -> Column:
    """One key for each row of one or two values that fit."""
    keys: Column = (rows[:, 0] << 32) + rows[:, -1] + _HALF
    return keys


def _fit(rows: Column) -> Mask:
    first, last = rows[:, 0], rows[:, -1]
    fit: Mask = (first == first.astype(np.int32)) & (last == last.astype(np.int32))
    return fit
