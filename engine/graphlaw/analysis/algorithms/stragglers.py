"""One member of a set that nothing orders before a node, or on either side of it.

Both functions take the relations `members` and `queries`, of rows (key, node), and give rows (key, node, member). They
pass over a member that cannot overlap the node: the node itself, one that lies inside it or around it, and one in
another subgraph of the same owner.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from graphlaw.analysis.order.dag import spans
from graphlaw.analysis.order.precedence import Order
from graphlaw.analysis.order.sorting import ranked
from graphlaw.datalog.keys import starts_of_runs
from graphlaw.datalog.symbols import Column
from graphlaw.graph.model import Graph, Mask

PairTest = Callable[[Column, Column], Mask]

# How many pairs one round of a search may test, which bounds its memory.
_ROUND_PAIRS = 1 << 21


def straggler(order: Order, members: Sequence[Column], queries: Sequence[Column]) -> list[Column]:
    """For each query, the last member by rank that does not precede the node."""
    keys, nodes = queries
    if not len(keys):
        return [keys, nodes, nodes]
    line = _Line(members, keys, _ranks(order), order.precedes)
    found = line.last_open(keys, nodes, line.keys.searchsorted(keys, "right"), _Nesting(order.graph).joins)
    return [column[found >= 0] for column in (keys, nodes, found)]


def one_unordered(
    order: Order, members: Sequence[Column], queries: Sequence[Column], sides: Sequence[Column]
) -> list[Column]:
    """For each query, the nearest member by rank that neither precedes nor follows the node: a later one if any.

    `sides` has rows (node, choice, side). Nodes on different sides of one choice cannot overlap either.
    """
    keys, nodes = queries
    if not len(keys):
        return [keys, nodes, nodes]
    nesting, choices, rank = _Nesting(order.graph), _Choices(sides), _ranks(order)

    def apart(a: Column, b: Column) -> Mask:
        return nesting.joins(a, b) | choices.separate(a, b)

    later = _Line(members, keys, len(rank) - rank, lambda a, b: order.precedes(b, a))
    earlier = _Line(members, keys, rank, order.precedes)
    after, before = (line.last_open(keys, nodes, line.index(keys, nodes), apart) for line in (later, earlier))
    found = np.where(after >= 0, after, before)
    return [column[found >= 0] for column in (keys, nodes, found)]


def _ranks(order: Order) -> Column:
    rank = np.zeros(len(order.start), np.int64)
    nodes = ranked(order)
    rank[nodes] = np.arange(len(nodes))
    return rank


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


class _Nesting:
    def __init__(self, graph: Graph) -> None:
        self._graph_of = graph.graph_of
        self._owner = np.full(graph.graph_count, -1, np.int32)
        self._owner[graph.subgraphs.graph] = graph.subgraphs.owner

    @cached_property
    def _depth(self) -> Column:
        depth = np.zeros(len(self._owner), np.int32)
        inner = np.flatnonzero(self._owner >= 0)
        above = self._owner[inner]
        while len(inner):
            depth[inner] += 1
            above = self._owner[self._graph_of[above]]
            inner, above = inner[above >= 0], above[above >= 0]
        return depth

    def joins(self, a: Column, b: Column) -> Mask:
        """Whether a and b are, or lie inside, one node of the innermost graph that holds them both."""
        a, b = a.copy(), b.copy()
        pending = np.flatnonzero(self._graph_of[a] != self._graph_of[b])
        while len(pending):
            depth_a, depth_b = self._depth[self._graph_of[a[pending]]], self._depth[self._graph_of[b[pending]]]
            for nodes, depth, other in ((a, depth_a, depth_b), (b, depth_b, depth_a)):
                lifted = pending[(depth >= other) & (depth > 0)]
                nodes[lifted] = self._owner[self._graph_of[nodes[lifted]]]
            pending = pending[(self._graph_of[a[pending]] != self._graph_of[b[pending]]) & (depth_a + depth_b > 0)]
        same: Mask = a == b
        return same


class _Choices:
    def __init__(self, sides: Sequence[Column]) -> None:
        self._columns = sides

    @cached_property
    def _sides(self) -> dict[int, dict[int, set[int]]]:
        sides: defaultdict[int, defaultdict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for node, choice, side in zip(*(column.tolist() for column in self._columns), strict=True):
            sides[node][choice].add(side)
        return {node: dict(choices) for node, choices in sides.items()}

    def separate(self, a: Column, b: Column) -> Mask:
        """Whether one choice has a and b on different sides. A node on two sides of it is taken to be on neither."""
        apart: Mask = np.isin(a, self._columns[0]) & np.isin(b, self._columns[0])
        pairs = zip(a[apart].tolist(), b[apart].tolist(), strict=True)
        apart[apart] = [self._opposed(self._sides[one], self._sides[other]) for one, other in pairs]
        return apart

    @staticmethod
    def _opposed(one: dict[int, set[int]], other: dict[int, set[int]]) -> bool:
        return any(one[choice].isdisjoint(other[choice]) for choice in one.keys() & other.keys())
