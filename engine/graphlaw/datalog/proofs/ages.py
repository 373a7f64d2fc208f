"""The order in which a recursion finds its rows. A proof that uses only older rows cannot go round in a circle."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import count

import numpy as np

from graphlaw.datalog.growing import Growing
from graphlaw.datalog.proofs.search import Fact, Search
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import FEW, Table, key_getter


class Ages:
    """Evaluates one stratum a second time, and numbers each batch of new rows."""

    def __init__(self, search: Search, stratum: tuple[str, ...]) -> None:
        database, clock = search.database, count(1 - len(stratum))
        known = {name: _Stamping(len(database.program.relations[name].columns), clock) for name in stratum}
        database.grow(known)
        subsumed = {name: rows.table() for name, rows in known.items() if database.program.relations[name].subsumptions}
        self.search = Search(database.assuming(subsumed)) if subsumed else search
        """It has the rows that were subsumed later too, since others may follow from them."""
        self._stamped = {name: rows.stamped() for name, rows in known.items()}

    def turn(self, fact: Fact) -> int:
        """A fact follows from facts of lower turns. Those that need no recursion have turns up to 0."""
        columns = tuple(range(len(fact.row)))
        [(turn,)] = self._stamped[fact.relation].finder(columns)(key_getter(columns)(fact.row)) or ()
        return turn


class _Stamping(Growing):
    def __init__(self, width: int, clock: Iterator[int]) -> None:
        super().__init__(width)
        self._clock = clock
        self._few: list[Row] = []
        self._many: list[Table] = []

    def add(self, rows: Collection[Row]) -> Collection[Row]:
        new, turn = super().add(rows), next(self._clock)
        if len(new) <= FEW:
            self._few += [(*row, turn) for row in new]
        else:
            columns = [*Table.of(new, self.width).columns, np.full(len(new), turn, np.int32)]
            self._many.append(Table.of_columns(columns, is_set=True))
        return new

    def stamped(self) -> Table:
        """Each row, followed by its turn."""
        return Table.union([self._few, *self._many], self.width + 1, disjoint=True)
