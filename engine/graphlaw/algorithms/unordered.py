"""One member of a set that nothing orders before a node, or on either side of it.

Both functions take the relations `members` and `queries`, of rows (key, node), and give rows (key, node, member). They
pass over a member that is `apart` from the node, as the node itself must be. `rank` has each node's place in a
topological order.
"""

from collections.abc import Callable, Sequence

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, spans, starts_of_runs
from graphlaw.algorithms.order import Order

PairTest = Callable[[Column, Column], Mask]

# How many pairs one round of a search may test, which bounds its memory.
_ROUND_PAIRS = 1 << 21


def last_not_before(
    order: Order, members: Sequence[Column], queries: Sequence[Column], rank: Column, apart: PairTest
) -> list[Column]:
    """For each query, the last member by rank that does not precede the node."""
    keys, nodes = queries
    line = _Line(members, keys, rank, order.precedes)
    found = line.last_open(keys, nodes, line.keys.searchsorted(keys, "right"), apart)
    return [column[found >= 0] for column in (keys, nodes, found)]


def one_unordered(
    order: Order, members: Sequence[Column], queries: Sequence[Column], rank: Column, apart: PairTest
) -> list[Column]:
    """For each query, the nearest member by rank that neither precedes nor follows the node: a later one if any."""
    keys, nodes = queries
    later = _Line(members, keys, len(rank) - rank, lambda a, b: order.precedes(b, a))
    earlier = _Line(members, keys, rank, order.precedes)
    after, before = (line.last_open(keys, nodes, line.index(keys, nodes), apart) for line in (later, earlier))
    found = np.where(after >= 0, after, before)
    return [column[found >= 0] for column in (keys, nodes, found)]


class _Line:
    """The members of the keys asked for, sorted by key and then by a place that agrees with `precedes`."""

    def __init__(self, members: Sequence[Column], asked: Column, place: Column, precedes: PairTest) -> None:
        keys, nodes = (column[np.isin(members[0], asked)] for column in members)
        self._place, self._precedes = place, precedes
        packed = self._pack(keys, nodes)
        by_place = np.argsort(packed)
        self._packed, self.keys, self._nodes = packed[by_place], keys[by_place], nodes[by_place]
        # Invariant: the members from `_covered[i]` up to member i all precede it, so a search that passes i skips them.
        self._covered = np.arange(len(keys))
        self._descend(self.keys, self._nodes, self._covered, None)

    def _pack(self, keys: Column, nodes: Column) -> Column:
        return keys.astype(np.int64) << 32 | self._place[nodes]

    def index(self, keys: Column, nodes: Column) -> Column:
        """Where each node would stand among the members of its key."""
        return self._packed.searchsorted(self._pack(keys, nodes))

    def last_open(self, keys: Column, nodes: Column, ends: Column, apart: PairTest) -> Column:
        """For each node, the last member below its end that neither precedes it nor is apart from it; else -1."""
        stopped = self._descend(keys, nodes, ends, apart)
        found = np.full(len(nodes), -1, nodes.dtype)
        found[stopped] = self._nodes[ends[stopped] - 1]
        return found

    def _descend(self, keys: Column, nodes: Column, ends: Column, apart: PairTest | None) -> Mask:
        """Lowers each end past the members that are settled for its node, and says which were stopped by another.

        A round tests a window below each end. It doubles unless a skip got further, so the rounds are logarithmic.
        """
        floors = self.keys.searchsorted(keys)
        stopped = np.zeros(len(nodes), np.bool_)
        widths = np.ones(len(nodes), np.int64)
        pending = np.flatnonzero(ends > floors)
        while len(pending):
            tops = ends[pending]
            counts = np.minimum(np.minimum(widths[pending], tops - floors[pending]), 1 + _ROUND_PAIRS // len(pending))
            row, member = spans(tops - counts, counts)
            a, b = self._nodes[member], nodes[pending[row]]
            earlier = self._precedes(a, b)
            still_open = ~earlier
            if apart:
                still_open[still_open] = ~apart(a[still_open], b[still_open])
            windows = np.flatnonzero(starts_of_runs(row))
            stops = np.maximum.reduceat(np.where(still_open, member + 1, 0), windows)
            skips = np.minimum.reduceat(np.where(earlier, self._covered[member], member), windows)
            ends[pending] = np.where(stops > 0, stops, skips)
            stopped[pending] = stops > 0
            widths[pending] = np.where(tops - skips >= 2 * counts, 1, 2 * counts)
            pending = pending[(stops == 0) & (skips > floors[pending])]
        return stopped
