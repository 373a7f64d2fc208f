"""Which of several proposed control edges a graph can take together without a cycle."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from graphlaw.analysis.order.dag import walk
from graphlaw.analysis.order.precedence import Order
from graphlaw.datalog.symbols import Column
from graphlaw.graph.cycles import dependencies
from graphlaw.graph.model import Mask


def acyclic_edges(order: Order, proposed: Sequence[Column]) -> list[Column]:
    """Rows (from, to) of a subset of `proposed` that closes no cycle, and that no other row can join.

    Rows are tried in the order of their names. The cost is linear where all can be taken; otherwise it is one search,
    among the nodes that lie on or between cycles, for each row that lies there.
    """
    graph = order.graph
    known = order.covers(proposed[0]) & order.covers(proposed[1])
    src, dst = proposed[0][known], proposed[1][known]
    if not len(src):
        return [src, dst]
    old_src, old_dst = dependencies(graph)
    forward = ~graph.loops_back[old_src]
    old_src, old_dst = old_src[forward], old_dst[forward]
    ordering = ~graph.loops_back[src]
    tangled = _tangled(len(graph.ops), np.append(old_src, src[ordering]), np.append(old_dst, dst[ordering]))

    edges = _Edges()
    inner = tangled[old_src] & tangled[old_dst]
    for a, b in zip(old_src[inner].tolist(), old_dst[inner].tolist(), strict=True):
        edges.add(a, b)

    taken = ~(ordering & tangled[src] & tangled[dst])
    contested = [(int(src[row]), int(dst[row]), row) for row in np.flatnonzero(~taken).tolist()]
    for a, b, row in sorted(contested, key=lambda edge: (graph.names[edge[1]], graph.names[edge[0]])):
        if not edges.lead(b, a):
            edges.add(a, b)
            taken[row] = True
    return [src[taken], dst[taken]]


def _tangled(size: int, src: Column, dst: Column) -> Mask:
    """The nodes that a topological walk reaches from neither end."""
    tangled = np.ones(size, np.bool_)
    tangled[walk(size, src, dst).vertices] = False
    if tangled.any():
        tangled[walk(size, dst, src).vertices] = False
    return tangled


class _Edges:
    def __init__(self) -> None:
        self._successors: defaultdict[int, list[int]] = defaultdict(list)
        self._predecessors: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, a: int, b: int) -> None:
        self._successors[a].append(b)
        self._predecessors[b].append(a)

    def lead(self, a: int, b: int) -> bool:
        """Searches from both ends in step, so that a "no" costs only as much as the smaller side."""
        searches = zip(_search(self._successors, a), _search(self._predecessors, b), strict=False)
        return any(ahead == b or behind == a for ahead, behind in searches)


def _search(neighbours: defaultdict[int, list[int]], start: int) -> Iterator[int]:
    yield start
    seen, front = {start}, [start]
    for node in front:
        for neighbour in neighbours[node]:
            if neighbour not in seen:
                seen.add(neighbour)
                front.append(neighbour)
                yield neighbour
