"""One member of a set that nothing orders before a node, or on either side of it.

Both functions take the relations `members` and `queries`, of rows (key, node), and give rows (key, node, member). They
pass over a member that is `apart` from the node, as the node itself must be. `rank` has each node's place in a
topological order. A third column may give the port by which parts are known; or else that is the key.
"""

from collections.abc import Sequence

import numpy as np

from graphlaw.algorithms import bitsets
from graphlaw.algorithms.columns import Column, Mask, spans, starts_of_runs
from graphlaw.algorithms.exclusion import Exclusion
from graphlaw.algorithms.order import Order

# How many pairs one round of a search may test, which bounds its memory.
_ROUND_PAIRS = 1 << 21
# A search may test this many pairs for each node, and one for each edge of the order. Sets settle what it leaves.
_PAIRS_PER_NODE = 16


def last_not_before(
    order: Order, members: Sequence[Column], queries: Sequence[Column], rank: Column, apart: Exclusion
) -> list[Column]:
    """For each query, the last member by rank that does not precede the node."""
    keys, nodes, *_ = queries
    line = _Line(order, members, keys, rank)
    found = line.last_open(queries, line.keys.searchsorted(keys, "right"), apart)
    return [column[found >= 0] for column in (keys, nodes, found)]


def one_unordered(
    order: Order, members: Sequence[Column], queries: Sequence[Column], rank: Column, apart: Exclusion
) -> list[Column]:
    """For each query, the nearest member by rank that neither precedes nor follows the node: a later one if any."""
    keys, nodes, *_ = queries
    later = _Line(order, members, keys, len(rank) - rank, backwards=True)
    earlier = _Line(order, members, keys, rank)
    after, before = (line.last_open(queries, line.index(keys, nodes), apart) for line in (later, earlier))
    found = np.where(after >= 0, after, before)
    return [column[found >= 0] for column in (keys, nodes, found)]


def _with_ports(rows: Sequence[Column]) -> Sequence[Column]:
    return [*rows, rows[0]][:3]


class _Line:
    """The members of the keys asked for, by key and then by a place that agrees with the order or its reverse."""

    def __init__(
        self, order: Order, members: Sequence[Column], asked: Column, place: Column, backwards: bool = False
    ) -> None:
        wanted = np.isin(members[0], asked)
        keys, nodes, ports = (column[wanted] for column in _with_ports(members))
        self._order, self._place, self._backwards = order, place, backwards
        packed = self._pack(keys, nodes)
        by_place = np.argsort(packed)
        self._packed, self.keys, self._nodes = packed[by_place], keys[by_place], nodes[by_place]
        self._ports = ports[by_place]
        # Invariant: the members from `_covered[i]` up to member i all precede it, so a search that passes i skips them.
        self._covered = np.arange(len(keys))
        self._descend((self.keys, self._nodes), self._covered, None)

    def _precedes(self, a: Column, b: Column) -> Mask:
        return self._order.precedes(b, a) if self._backwards else self._order.precedes(a, b)

    def _pack(self, keys: Column, nodes: Column) -> Column:
        return keys.astype(np.int64) << 32 | self._place[nodes]

    def index(self, keys: Column, nodes: Column) -> Column:
        """Where each node would stand among the members of its key."""
        return self._packed.searchsorted(self._pack(keys, nodes))

    def last_open(self, queries: Sequence[Column], ends: Column, apart: Exclusion) -> Column:
        """For each node, the last member below its end that neither precedes it nor is apart from it; else -1."""
        stopped = self._descend(queries, ends, apart)
        self._sift(queries, ends, stopped, apart)
        found = np.full_like(queries[1], -1)
        found[stopped] = self._nodes[ends[stopped] - 1]
        return found

    def _sift(self, queries: Sequence[Column], ends: Column, stopped: Mask, apart: Exclusion) -> None:
        """Finishes what `_descend` has left, a block of members at a time."""
        keys, nodes, ports = _with_ports(queries)
        floors = self.keys.searchsorted(keys)
        earlier = bitsets.after if self._backwards else bitsets.before
        for block in reversed(bitsets.blocks(len(self._nodes))):
            rows = bitsets.meeting(block, floors, np.where(stopped, floors, ends))
            if len(rows):
                members, asked = self._nodes[block], nodes[rows]
                excluded = apart.sets(self._ports[block], members, ports[rows], asked)
                settled = map(bitsets.union, earlier(self._order, members, asked), excluded)
                left = zip(bitsets.within(block, floors[rows], ends[rows]), settled, strict=True)
                heights = np.array([(bits ^ bits & closed).bit_length() for bits, closed in left])
                ends[rows], stopped[rows] = block.start + heights, heights > 0

    def _descend(self, queries: Sequence[Column], ends: Column, apart: Exclusion | None) -> Mask:
        """Lowers each end past the members that are settled for its node, and says which were stopped by another.

        A round tests a window below each end. It doubles unless a skip got further, so the rounds are logarithmic.
        When the budget of pairs is spent, the other ends stay where they have got to.
        """
        keys, nodes, ports = _with_ports(queries)
        floors = self.keys.searchsorted(keys)
        stopped = np.zeros(len(nodes), np.bool_)
        widths = np.ones(len(nodes), np.int64)
        pending = np.flatnonzero((ends > floors) & (apart.is_pairwise(ports) if apart else True))
        budget = _PAIRS_PER_NODE * len(nodes) + len(self._order.dag.src)
        while len(pending) and budget > 0:
            tops = ends[pending]
            counts = np.minimum(np.minimum(widths[pending], tops - floors[pending]), 1 + _ROUND_PAIRS // len(pending))
            row, member = spans(tops - counts, counts)
            budget -= len(row)
            a, b = self._nodes[member], nodes[pending[row]]
            earlier = self._precedes(a, b)
            still_open = ~earlier
            if apart:
                still_open[still_open] = ~apart.pairs(a[still_open], b[still_open])
            windows = np.flatnonzero(starts_of_runs(row))
            stops = np.maximum.reduceat(np.where(still_open, member + 1, 0), windows)
            skips = np.minimum.reduceat(np.where(earlier, self._covered[member], member), windows)
            ends[pending] = np.where(stops > 0, stops, skips)
            stopped[pending] = stops > 0
            widths[pending] = np.where(tops - skips >= 2 * counts, 1, 2 * counts)
            pending = pending[(stops == 0) & (skips > floors[pending])]
        return stopped
