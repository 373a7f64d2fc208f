"""Seeds that take turns to flood a graph, in time linear in the steps.

Both functions take the relations `seeds`, of rows (node, key, turn), and `steps`, of rows (key, from, to). A seed
floods whatever one or more steps of its key lead to. Seeds go by turn, and then by name.
"""

from collections.abc import Sequence

import numpy as np

from graphlaw.analysis.order.precedence import Order
from graphlaw.datalog.symbols import Column
from graphlaw.graph.cycles import adjacency


def first_seed(order: Order, seeds: Sequence[Column], steps: Sequence[Column]) -> list[Column]:
    """Rows (node, seed): that seed is the first to reach that node."""
    flood = _Flood(order, steps)
    for seed, key in _in_turn(order, seeds):
        flood.spread(seed, key)
    return [np.array(list(nodes), np.int32) for nodes in (flood.first, flood.first.values())]


def unreached_seeds(order: Order, seeds: Sequence[Column], steps: Sequence[Column]) -> list[Column]:
    """Rows (seed) of those that nothing has reached when their turn comes. The others flood nothing."""
    flood = _Flood(order, steps)
    unreached = []
    for seed, key in _in_turn(order, seeds):
        if seed not in flood.first:
            unreached.append(seed)
            flood.spread(seed, key)
    return [np.array(unreached, np.int32)]


def _in_turn(order: Order, seeds: Sequence[Column]) -> list[tuple[int, int]]:
    known = order.covers(seeds[0])
    rows = zip(*(column[known].tolist() for column in seeds), strict=True)
    return [(seed, key) for seed, key, _ in sorted(rows, key=lambda row: (row[2], order.graph.names[row[0]]))]


class _Flood:
    def __init__(self, order: Order, steps: Sequence[Column]) -> None:
        self._size = len(order.graph.ops)
        known = order.covers(steps[1]) & order.covers(steps[2])
        self._keys, self._src, self._dst = (column[known] for column in steps)
        self._layers: dict[int, tuple[list[int], list[int], set[int]]] = {}
        self.first: dict[int, int] = {}
        """For each node reached so far, the seed that came first."""

    def spread(self, seed: int, key: int) -> None:
        """Stops where an earlier seed of the same key has been, since that one went on from there."""
        if key not in self._layers:
            own = self._keys == key
            self._layers[key] = (*adjacency(self._src[own], self._dst[own], self._size), set())
        starts, targets, flooded = self._layers[key]
        front = [seed]
        for node in front:
            for target in targets[starts[node] : starts[node + 1]]:
                if target not in flooded:
                    flooded.add(target)
                    self.first.setdefault(target, seed)
                    front.append(target)
