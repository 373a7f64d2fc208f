"""A relation while its recursion runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import FEW, MANY, Finder, Positions, Selection, Table, TooWide, add_to_buckets

MAX_TAIL = 1 << 20
RUN_RATIO = 3


class Growing:
    """A set of rows that reads like a Table, and can be added to.

    Large batches are kept as disjoint runs, each several times the size of the next, so that a row is indexed again
    only a logarithmic number of times. Small batches gather in a tail of tuples, which spares a deep recursion the
    fixed cost of numpy in every round.
    """

    def __init__(self, width: int) -> None:
        self.width = width
        self.size = 0
        self._runs: list[Table] = []
        self._tail: set[Row] = set()
        self._tail_buckets: dict[Positions, dict[Any, list[Row]]] = {}
        self._selections: dict[Selection, Growing] = {}

    def add(self, rows: Collection[Row]) -> Collection[Row]:
        """Returns those that are new."""
        new = self._add_few(rows) if len(rows) <= FEW else self._add_many(Table.of(rows, self.width))
        self.size += len(new)
        if self._selections and len(new):
            for selection, selected in self._selections.items():
                selected.add(select(new, selection, self.width))
        return new

    def _add_few(self, rows: Collection[Row]) -> set[Row]:
        new = (rows if isinstance(rows, set) else set(rows)) - self._tail
        for run in self._runs:
            has = run.tester()
            new = {row for row in new if not has(row[0] if self.width == 1 else row)}
        self._tail |= new
        if self._tail_buckets:
            for positions, buckets in self._tail_buckets.items():
                add_to_buckets(buckets, new, positions, self.width)
        if len(self._tail) > MAX_TAIL:
            self._close_tail()
        return new

    def _add_many(self, table: Table) -> Table:
        table = table.distinct()
        for run in self.parts():
            if table.size:
                table = table.where(~run.has(table.columns), tuple(range(self.width)))
        self._push(table)
        return table

    def _close_tail(self) -> None:
        if self._tail:
            self._push(Table.of(list(self._tail), self.width))
            self._tail.clear()
            for buckets in self._tail_buckets.values():
                buckets.clear()

    def _push(self, run: Table) -> None:
        merging = [run]
        while self._runs and self._runs[-1].size < RUN_RATIO * sum(map(len, merging)):
            merging.insert(0, self._runs.pop())
        if run.size:
            self._runs.append(Table.union(merging, self.width, disjoint=True))

    def parts(self) -> Sequence[Table]:
        self._close_tail()
        return self._runs

    def table(self) -> Table:
        return Table.union([*self._runs, set(self._tail)], self.width, disjoint=True)

    def select(self, selection: Selection, may_repeat: bool = False) -> Growing:
        if selection.keeps_all(self.width):
            return self
        if selection not in self._selections:
            self._selections[selection] = Growing(len(selection.kept))
            self._selections[selection].add(self.table().select(selection))
        return self._selections[selection]

    def tester(self) -> Callable[[Any], bool]:
        def has(key: Any) -> bool:
            return ((key,) if self.width == 1 else key) in self._tail or any(run.tester()(key) for run in self._runs)

        return has

    def finder(self, positions: Positions) -> Finder:
        if positions not in self._tail_buckets:
            add_to_buckets(self._tail_buckets.setdefault(positions, {}), self._tail, positions, self.width)
        in_tail, runs = self._tail_buckets[positions].get, self._runs

        def find(key: Any) -> Iterable[Row]:
            if len(recent := in_tail(key, [])) > MANY:
                raise TooWide
            return [*recent, *(row for run in runs for row in run.finder(positions)(key) or ())] if runs else recent

        return find


def select(rows: Collection[Row], selection: Selection, width: int) -> Collection[Row]:
    if selection.keeps_all(width):
        return rows
    return rows.select(selection) if isinstance(rows, Table) else selection.of_rows(rows)
