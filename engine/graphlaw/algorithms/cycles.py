"""Finding cycles, and keeping clear of them, without recursion."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, adjacency, places
from graphlaw.algorithms.search import Search
from graphlaw.algorithms.topological import blocked


def one_cycle(size: int, src: Column, dst: Column) -> list[int]:
    """The vertices along one cycle, from its lowest on, or none."""
    stuck = blocked(size, src, dst)[src]
    # Each blocked vertex waits for another blocked one, so following them must come round.
    blocker = dict(zip(dst[stuck].tolist(), src[stuck].tolist(), strict=True))
    if not blocker:
        return []
    steps: dict[int, int] = {}
    vertex = min(blocker)
    while vertex not in steps:
        steps[vertex] = len(steps)
        vertex = blocker[vertex]
    cycle = list(steps)[steps[vertex] :][::-1]
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]


def on_cycles(size: int, src: Column, dst: Column) -> Mask:
    """The edges whose target leads back to their source, or is it."""
    cyclic: Mask = blocked(size, src, dst)[src]
    if cyclic.any():
        group = _strong_components(size, src[cyclic], dst[cyclic])
        cyclic &= group[src] == group[dst]
    return cyclic


def acyclic_subset(
    size: int, fixed: tuple[Column, Column], src: Column, dst: Column, turn: Callable[[int], Any]
) -> Mask:
    """Tries the edges by the `turn` of their index. Takes each that closes no cycle with `fixed` and those taken.

    The cost is linear, and one search among the edges on cycles for each proposed edge that lies on one.
    """
    all_src, all_dst = np.append(src, fixed[0]), np.append(dst, fixed[1])
    cyclic = on_cycles(size, all_src, all_dst)
    taken = ~cyclic[: len(src)]
    contested = np.flatnonzero(~taken).tolist()
    if contested:
        ahead = _Growing(size, all_src[cyclic], all_dst[cyclic], len(contested))
        behind = _Growing(size, all_dst[cyclic], all_src[cyclic], len(contested))
        for number, row in sorted(enumerate(contested), key=lambda pair: turn(pair[1])):
            a, b = int(src[row]), int(dst[row])
            # From both ends in step, so that finding no path costs only as much as the smaller side.
            if not any(x == a or y == b for x, y in zip(ahead.around(b), behind.around(a), strict=False)):
                ahead.add(number, b)
                behind.add(number, a)
                taken[row] = True
    return taken


class _Growing(Search):
    """The first `pending` edges lead back to their own source, and so nowhere, until they are added."""

    def __init__(self, size: int, src: Column, dst: Column, pending: int) -> None:
        super().__init__(size, src, np.append(src[:pending], dst[pending:]))
        self._slots = places(np.argsort(src, kind="stable"))

    def add(self, edge: int, target: int) -> None:
        self.edges.targets[self._slots[edge]] = target

    def around(self, vertex: int) -> Iterator[int]:
        self.forget()
        return chain([vertex], self.beyond([vertex]))


def _strong_components(size: int, src: Column, dst: Column) -> Column:
    """A number for each vertex with an edge, shared by those that lead to each other (Gabow's algorithm)."""
    starts, targets = adjacency(size, src, dst)
    next_edge = starts[:-1]
    # 0 before a vertex is met, then its height on `unplaced`, and at last a number above all heights.
    mark = [0] * size
    unplaced: list[int] = []
    borders: list[int] = []
    for root in src.tolist():
        trail = [] if mark[root] else [root]
        while trail:
            vertex = trail[-1]
            if not mark[vertex]:
                unplaced.append(vertex)
                mark[vertex] = len(unplaced)
                borders.append(len(unplaced))
            if next_edge[vertex] < starts[vertex + 1]:
                target = targets[next_edge[vertex]]
                next_edge[vertex] += 1
                if not mark[target]:
                    trail.append(target)
                while 0 < mark[target] < borders[-1]:
                    borders.pop()
            elif borders[-1] == mark[trail.pop()]:
                height = borders.pop()
                while len(unplaced) >= height:
                    mark[unplaced.pop()] = size + 1 + vertex
    return np.array(mark)
