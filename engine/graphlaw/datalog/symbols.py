"""Every value in the database is an integer. This module says which text or new value an integer stands for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphlaw.datalog.constructed import Constructed

Column = NDArray[np.signedinteger[Any]]
Row = tuple[int, ...]


class Symbols:
    """Numbers strings from 0 up, in the order in which it meets them, and constructed values from -1 down."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._codes: dict[str, int] = defaultdict(count().__next__)
        values = Constructed()
        self.construct, self.construct_all, self.constructed = values.one, values.many, values.parts

    def code(self, text: str) -> int:
        if (code := self._codes[text]) == len(self.texts):
            self.texts.append(text)
        return code

    def encode(self, texts: Iterable[str]) -> Column:
        codes = np.fromiter(map(self._codes.__getitem__, list(texts)), np.int32)
        self.texts += [*islice(reversed(self._codes), len(self._codes) - len(self.texts))][::-1]
        return codes

    def codes(self, constants: Iterable[int | str]) -> Iterator[int]:
        """A number stands for itself."""
        return (self.code(each) if isinstance(each, str) else each for each in constants)
