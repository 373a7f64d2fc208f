"""A strict partial order on nodes, some of which lie inside others."""

from functools import cached_property
from itertools import groupby

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, distinct, places
from graphlaw.algorithms.cycles import one_cycle
from graphlaw.algorithms.dag import Dag
from graphlaw.algorithms.reach import Reach
from graphlaw.algorithms.search import Search
from graphlaw.algorithms.topological import least_first, walk


class Cycle(Exception):
    def __init__(self, nodes: list[int]) -> None:
        self.nodes = nodes


class Order:
    """It is held as one DAG in which a node has a `start` and a `finish` vertex.

    These differ only for an owner, whose inner nodes lie between the two. So an owner and a node inside it are
    unordered, and a step to or from an owner orders all that lies inside it.
    """

    def __init__(self, src: Column, dst: Column, owner_of: Column) -> None:
        """`owner_of` has the node that each node lies directly in, or -1. Raises Cycle."""
        nodes = np.arange(len(owner_of), dtype=np.int32)
        owners = distinct(owner_of[owner_of >= 0])
        finish = nodes.copy()
        finish[owners] = len(nodes) + np.arange(len(owners))
        node_at = np.concatenate([nodes, owners])
        src, dst = _edges(src, dst, owner_of, finish) if len(owners) else (src, dst)
        vertices, ends = walk(len(node_at), src, dst)
        if len(vertices) < len(node_at):
            raise Cycle(list(dict.fromkeys(node_at[one_cycle(len(node_at), src, dst)].tolist())))
        number = places(vertices)
        self.dag = Dag(len(node_at), number[src], number[dst])
        self.start: Column = number[nodes]
        self.finish: Column = number[finish]
        self._node_at: Column = node_at[vertices]
        self._reach = Reach(self.dag, ends)

    def precedes(self, a: Column, b: Column) -> Mask:
        holds: Mask = a != b
        holds[holds] = self._reach.test(self.finish[a[holds]], self.start[b[holds]])
        return holds

    def path(self, a: int, b: int) -> list[int]:
        """A shortest path from a to b, with each owner whose border it crosses. Empty unless a precedes b."""
        if not self.precedes(np.array([a]), np.array([b]))[0]:
            return []
        vertices = self._search.path(int(self.finish[a]), int(self.start[b]))
        return [node for node, _ in groupby(self._node_at[vertices].tolist())]

    def sorted_by(self, place: Column, from_end: bool = False) -> Column:
        """The nodes as they start, if that with the lowest place always goes next among those that are ready.

        `from_end` fills the order backwards instead, with the highest place that nothing unplaced waits for.
        """
        way = -1 if from_end else 1
        by_place = np.argsort(place[self._node_at], kind="stable")[::way]
        turn = places(by_place)
        src, dst = (turn[self.dag.src], turn[self.dag.dst])[::way]
        vertices = by_place[least_first(self.dag.size, src, dst)][::way]
        nodes = self._node_at[vertices]
        starting: Column = nodes[self.start[nodes] == vertices]
        return starting

    @cached_property
    def _search(self) -> Search:
        return Search(self.dag.size, self.dag.src, self.dag.dst)


def _edges(src: Column, dst: Column, owner_of: Column, finish: Column) -> tuple[Column, Column]:
    """The steps, and edges from each owner's start through its inner nodes to its finish."""
    inner = np.flatnonzero(owner_of >= 0)
    level = owner_of[src] == owner_of[dst]
    first = inner[np.bincount(dst[level], minlength=len(finish))[inner] == 0]
    last = inner[np.bincount(src[level], minlength=len(finish))[inner] == 0]
    return (
        np.concatenate([finish[src], owner_of[first], finish[last]]),
        np.concatenate([dst, first, finish[owner_of[last]]]),
    )
