"""The ancestors of each vertex of an acyclic relation, in space linear in the relation."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter

import numpy as np

from graphlaw.analysis.order import Order
from graphlaw.datalog.symbols import Column

MOST_ANCESTORS = 32


def ancestors(_: Order, edges: Sequence[Column]) -> list[Column]:
    """Rows (vertex, ancestor) for the edges (parent, child), where a vertex is among its own ancestors.

    A vertex with more than MOST_ANCESTORS forms one class with them all, and one member stands for a class wherever
    it would be an ancestor. So two vertices with a common ancestor always have one in the result too.
    """
    parents: defaultdict[int, list[int]] = defaultdict(list)
    for parent, child in zip(*(column.tolist() for column in edges), strict=True):
        parents[child].append(parent)
    found: dict[int, set[int]] = {}
    crowded: set[int] = set()
    classes = _Classes()
    for vertex in TopologicalSorter(parents).static_order():
        above = parents.get(vertex, ())
        found[vertex] = {vertex}.union(*(found[parent] for parent in above))
        if len(found[vertex]) > MOST_ANCESTORS or not crowded.isdisjoint(above):
            crowded.add(vertex)
            for ancestor in found[vertex]:
                classes.join(vertex, ancestor)
            found[vertex] = {vertex}
    rows = {(vertex, classes.leader(ancestor)) for vertex, each in found.items() for ancestor in each}
    return list(np.array(sorted(rows), edges[0].dtype).reshape(-1, 2).T)


class _Classes:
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
