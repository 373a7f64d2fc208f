"""What the database asks of its host: base facts, built-in tests and algorithms."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from graphlaw.datalog.symbols import Column, Symbols
from graphlaw.language.program import Relation

Relations = Mapping[str, Relation]


class Order(Protocol):
    """What the host has made of the rows of a relation that something follows."""

    def precedes(self, a: Column, b: Column) -> NDArray[np.bool_]: ...

    def path(self, a: int, b: int) -> list[int]:
        """The values along a shortest one. Empty unless a precedes b."""


Operand = Callable[[], Sequence[Column]]
"""Gives all rows of a relation, and evaluates it if need be."""
Followed = Callable[[], Order] | None
"""Gives the order that a relation follows, if it names one."""


class World(Protocol):
    """Rows travel as one column for each declared column. Symbols are coded by `symbols`."""

    @property
    def symbols(self) -> Symbols: ...

    def facts(self, relation: str, keys: Collection[str] | None, order: Followed = None) -> Sequence[Column] | None:
        """The rows of an `.input` relation, each once, or None if the host has no such relation.

        For `.input r(by=column)`, only the rows with one of `keys` in that column; None asks for all.
        A relation without columns is given as one column of any values, which is empty if it does not hold.
        """

    def order(self, name: str, steps: Sequence[Column], relations: Relations) -> Order:
        """The order that the rows of the relation `name` give."""

    def builtin(self, relation: Relation) -> Order:
        """What a `.builtin` tests that names no order."""

    def compute(
        self, relation: Relation, inputs: Sequence[Operand], order: Followed, relations: Relations
    ) -> Sequence[Column]:
        """The rows of `.decl r(...) = algorithm(a, b)`, given `a`, `b` and the default operands."""
