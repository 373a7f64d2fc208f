"""What the database asks of its host: base facts, built-in tests and algorithms."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from graphlaw.datalog.symbols import Column, Symbols


class World(Protocol):
    """Rows travel as one column for each declared column. Symbols are coded by `symbols`."""

    @property
    def symbols(self) -> Symbols: ...

    def facts(self, relation: str, keys: Collection[str] | None) -> Sequence[Column] | None:
        """The rows of an `.input` relation, each once, or None if the host has no such relation.

        For `.input r(by=column)`, only the rows with one of `keys` in that column; None asks for all.
        A relation without columns is given as one column of any values, which is empty if it does not hold.
        """

    def test(self, builtin: str, arguments: Sequence[Column]) -> NDArray[np.bool_]:
        """For each row, whether a `.builtin` relation holds."""

    def compute(self, algorithm: str, inputs: Sequence[Sequence[Column]]) -> Sequence[Column]:
        """The rows of `.decl r(...) = algorithm(a, b)`, given all rows of `a` and `b`."""
