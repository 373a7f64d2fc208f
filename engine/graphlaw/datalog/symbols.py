"""Every value in the database is an integer. This module says which text or new value an integer stands for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import compress, count, filterfalse, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.signedinteger[Any]]
Row = tuple[int, ...]


class Symbols:
    """Numbers strings from 0 up, and the values that constructors make from -1 down."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.constructed: list[tuple[str, Row]] = []
        self._codes: dict[str, int] = {}
        self._constructed_codes: dict[tuple[str, Row], int] = {}

    def code(self, text: str) -> int:
        code = self._codes.setdefault(text, len(self.texts))
        if code == len(self.texts):
            self.texts.append(text)
        return code

    def encode(self, texts: Iterable[str]) -> Column:
        texts = list(texts)
        new = list(filterfalse(self._codes.__contains__, dict.fromkeys(texts)))
        self._codes.update(zip(new, count(len(self.texts)), strict=False))
        self.texts += new
        return np.fromiter(map(self._codes.__getitem__, texts), np.int32, len(texts))

    def construct(self, constructor: str, arguments: Row) -> int:
        key = (constructor, arguments)
        code = self._constructed_codes.setdefault(key, ~len(self.constructed))
        if ~code == len(self.constructed):
            self.constructed.append(key)
        return code

    def construct_all(self, constructor: str, arguments: Sequence[Column]) -> Column:
        keys = list(zip(repeat(constructor), zip(*(column.tolist() for column in arguments), strict=True)))
        codes = np.fromiter(map(self._constructed_codes.get, keys, repeat(0)), np.int32, len(keys))
        keys = list(compress(keys, (unknown := codes == 0).data))
        new = dict.fromkeys(keys)
        self._constructed_codes.update(zip(new, count(~len(self.constructed), -1), strict=False))
        self.constructed += new
        if len(new) == len(keys):
            codes[unknown] = ~np.arange(len(self.constructed) - len(new), len(self.constructed))
        else:
            codes[unknown] = np.fromiter(map(self._constructed_codes.__getitem__, keys), np.int32, len(keys))
        return codes
