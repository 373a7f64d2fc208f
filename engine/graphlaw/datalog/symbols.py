"""Every value in the database is an integer. This module says which text or new value an integer stands for."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, islice
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.signedinteger[Any]]
Row = tuple[int, ...]
Key = TypeVar("Key")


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

    def construct(self, constructor: str, arguments: Row) -> int:
        return ~self._values.one(array("q", (self._constructors.one(constructor), *arguments)).tobytes())

    def construct_all(self, constructor: str, arguments: Sequence[Column]) -> Column:
        first = np.full(len(arguments[0]), self._constructors.one(constructor))
        rows = np.stack([first, *arguments], axis=1, dtype=np.int64)
        return ~self._values.many(rows.view(f"V{8 * rows.shape[1]}").ravel().tolist())

    def constructed(self, code: int) -> tuple[str, Row]:
        """The constructor and the arguments that a negative code stands for."""
        constructor, *arguments = array("q", self._values.keys[~code])
        return self._constructors.keys[constructor], tuple(arguments)
