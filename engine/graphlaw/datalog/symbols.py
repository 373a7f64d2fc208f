"""Every value in the database is an integer. This module says which text or new value an integer stands for."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.signedinteger[Any]]
Row = tuple[int, ...]
Key = TypeVar("Key")
BATCH = 4096


class _Numbering(Generic[Key]):
    """Numbers keys from 0 up, in the order in which it meets them."""

    def __init__(self) -> None:
        self.keys: list[Key] = []
        self._numbers: dict[Key, int] = defaultdict(count().__next__)

    def one(self, key: Key) -> int:
        if (number := self._numbers[key]) == len(self.keys):
            self.keys.append(key)
        return number

    def many(self, keys: Iterable[Key]) -> Column:
        numbers = np.fromiter(map(self._numbers.__getitem__, list(keys)), np.int32)
        self.keys += [*islice(reversed(self._numbers), len(self._numbers) - len(self.keys))][::-1]
        return numbers


class Symbols:
    """Numbers strings from 0 up, and the values that constructors make from -1 down."""

    def __init__(self) -> None:
        strings = _Numbering[str]()
        self.texts, self.code, self.encode = strings.keys, strings.one, strings.many
        self._constructors = _Numbering[str]()
        # A constructor's number and its arguments, as 64-bit integers. Bytes are quicker to make in bulk than tuples.
        self._values = _Numbering[bytes]()
        self._recent: dict[str, tuple[Column, Column]] = {}
        """By constructor, the packed arguments of a large batch in order, and their codes."""

    def codes(self, constants: Iterable[int | str]) -> Iterator[int]:
        """A number stands for itself."""
        return (self.code(each) if isinstance(each, str) else each for each in constants)

    def construct(self, constructor: str, arguments: Row) -> int:
        return ~self._values.one(array("q", (self._constructors.one(constructor), *arguments)).tobytes())

    def construct_all(self, constructor: str, arguments: Sequence[Column]) -> Column:
        """Each version of a graph asks for nearly the same values, and a search finds them sooner than a hash."""
        if len(arguments) > 2 or len(arguments[0]) < BATCH or any(each.itemsize > 4 for each in arguments):
            return self._construct_each(constructor, arguments)
        keys = (arguments[0].astype(np.int64) << 32) + arguments[-1]
        known, codes = self._recent.get(constructor) or (keys[:0], arguments[0][:0])
        if len(known):
            places = known.searchsorted(keys)
            codes, new = codes.take(places, mode="clip"), np.flatnonzero(known.take(places, mode="clip") != keys)
            codes[new] = self._construct_each(constructor, [each.take(new) for each in arguments])
        else:
            codes = self._construct_each(constructor, arguments)
        if len(keys) > 2 * len(known):
            order = np.argsort(keys)
            self._recent[constructor] = keys.take(order), codes.take(order)
        return codes

    def _construct_each(self, constructor: str, arguments: Sequence[Column]) -> Column:
        first = np.full(len(arguments[0]), self._constructors.one(constructor))
        rows = np.stack([first, *arguments], axis=1, dtype=np.int64)
        return ~self._values.many(rows.view(f"V{8 * rows.shape[1]}").ravel().tolist())

    def constructed(self, code: int) -> tuple[str, Row]:
        """The constructor and the arguments that a negative code stands for."""
        constructor, *arguments = array("q", self._values.keys[~code])
        return self._constructors.keys[constructor], tuple(arguments)
