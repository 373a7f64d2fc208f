"""Seeds that take turns to flood a graph, in time linear in the steps.

`seeds` are pairs (vertex, key) in turn, and `steps` the columns (key, from, to). A seed floods whatever one or more
steps of its key lead to.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from graphlaw.algorithms.columns import Column
from graphlaw.algorithms.search import Search

Seeds = Iterable[tuple[int, int]]


def first_seed(size: int, seeds: Seeds, steps: Sequence[Column]) -> list[Column]:
    """Rows (vertex, seed): that seed is the first to reach that vertex."""
    flood = _Flood(size, steps)
    for seed, key in seeds:
        flood.spread(seed, key)
    return [np.array(list(vertices), np.int32) for vertices in (flood.first, flood.first.values())]


def unreached_seeds(size: int, seeds: Seeds, steps: Sequence[Column]) -> list[Column]:
    """Rows (seed) of those that nothing has reached when their turn comes. The others flood nothing."""
    flood = _Flood(size, steps)
    unreached = []
    for seed, key in seeds:
        if seed not in flood.first:
            unreached.append(seed)
            flood.spread(seed, key)
    return [np.array(unreached, np.int32)]


class _Flood:
    def __init__(self, size: int, steps: Sequence[Column]) -> None:
        self._size = size
        self._keys, self._src, self._dst = steps
        self._layers: dict[int, Search] = {}
        self.first: dict[int, int] = {}
        """For each vertex reached so far, the seed that came first."""

    def spread(self, seed: int, key: int) -> None:
        """Stops where an earlier seed of the same key has been, since that one went on from there."""
        if key not in self._layers:
            own = self._keys == key
            self._layers[key] = Search(self._size, self._src[own], self._dst[own])
        for vertex in self._layers[key].beyond([seed]):
            self.first.setdefault(vertex, seed)
