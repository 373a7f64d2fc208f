"""The ancestors of each vertex of a relation, in space linear in the relation."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

import numpy as np

from graphlaw.algorithms.columns import Column
from graphlaw.algorithms.components import Classes

MOST_ANCESTORS = 32


def coarse_ancestors(edges: Sequence[Column]) -> list[Column]:
    """Rows (vertex, ancestor) for the edges (parent, child), where a vertex is among its own ancestors.

    A vertex with more than MOST_ANCESTORS, or with a cycle among them, forms one class with them all. One member
    stands for a class wherever it would be an ancestor. So two vertices with a common ancestor keep one.
    """
    parents: defaultdict[int, list[int]] = defaultdict(list)
    for parent, child in zip(*(column.tolist() for column in edges), strict=True):
        parents[child].append(parent)
    found: dict[int, set[int]] = {}
    for vertex in _before_cycles(parents):
        above = [found.get(parent) for parent in parents.get(vertex, ())]
        if None not in above and len(each := {vertex}.union(*filter(None, above))) <= MOST_ANCESTORS:
            found[vertex] = each
    crowded = [vertex for vertex in parents if vertex not in found]
    classes = Classes()
    for vertex in crowded:
        for parent in parents[vertex]:
            for ancestor in found.get(parent, {parent}):
                classes.join(vertex, ancestor)
    found |= {vertex: {vertex} for vertex in crowded}
    rows = {(vertex, classes.leader(ancestor)) for vertex, each in found.items() for ancestor in each}
    return list(np.array(sorted(rows), edges[0].dtype).reshape(-1, 2).T)


def _before_cycles(parents: Mapping[int, list[int]]) -> Iterator[int]:
    """In topological order, the vertices that no cycle leads to."""
    sorter = TopologicalSorter(parents)
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        yield from ready
        sorter.done(*ready)
