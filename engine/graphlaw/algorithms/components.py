"""Which vertices edges join, whichever way they point."""

import numpy as np

from graphlaw.algorithms.columns import Column


class Classes:
    """Disjoint sets, with path halving."""

    def __init__(self) -> None:
        self._above: dict[int, int] = {}

    def leader(self, vertex: int) -> int:
        while vertex in self._above:
            parent = self._above[vertex]
            self._above[vertex] = vertex = self._above.get(parent, parent)
        return vertex

    def join(self, a: int, b: int) -> None:
        if (a := self.leader(a)) != (b := self.leader(b)):
            self._above[a] = b


def components(size: int, src: Column, dst: Column) -> Column:
    """For each vertex, the lowest of its component."""
    classes = Classes()
    for a, b in zip(src.tolist(), dst.tolist(), strict=True):
        classes.join(a, b)
    lowest: dict[int, int] = {}
    return np.array([lowest.setdefault(classes.leader(vertex), vertex) for vertex in range(size)], np.int32)
