"""A few numbers on each vertex of a DAG, which tell for most pairs whether a path joins them."""

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, places
from graphlaw.algorithms.dag import Dag
from graphlaw.algorithms.topological import walk


class Labels:
    """Two topological orders with opposite tie-breaks, and where each vertex meets the spine: a longest path.

    A pair with either end on the spine is always settled. The forward and backward passes of a training step are one.
    """

    def __init__(self, dag: Dag, ends: Column) -> None:
        """`ends` are those of the walk that numbered the DAG."""
        self._ends = ends
        second = walk(dag.size, dag.src, dag.dst)
        self._second = places(second.vertices)
        self._second_ends = second.ends[self._second]
        spine = _longest_path(dag)
        self._leaves = _last_ancestor(dag, spine)
        self._joins = dag.mirrored(_last_ancestor(dag.mirror, dag.mirrored(spine)))[::-1]

    def judge(self, a: Column, b: Column) -> tuple[Mask, Mask]:
        """Where a surely reaches b or is b, and where the labels cannot tell."""
        second_b, joins_a, leaves_b = self._second[b], self._joins[a], self._leaves[b]
        possible = (a <= b) & (self._second[a] <= second_b)
        possible &= (joins_a <= self._joins[b]) & (self._leaves[a] <= leaves_b)
        sure = possible & ((b < self._ends[a]) | (second_b < self._second_ends[a]) | (joins_a <= leaves_b))
        return sure, possible & ~sure


def _longest_path(dag: Dag) -> Column:
    depth, parent = [0] * dag.size, [-1] * dag.size
    for src, dst in zip(dag.src.data, dag.dst.data, strict=True):
        if depth[src] >= depth[dst]:
            depth[dst], parent[dst] = depth[src] + 1, src
    path = [depth.index(max(depth))]
    while parent[path[-1]] >= 0:
        path.append(parent[path[-1]])
    return np.array(path, np.int32)


def _last_ancestor(dag: Dag, among: Column) -> Column:
    """For each vertex, the highest of those that reach it or are it, or -1."""
    last = np.full(dag.size, -1, np.int32)
    last[among] = among
    view = last.data
    for src, dst in zip(dag.src.data, dag.dst.data, strict=True):
        if view[src] > view[dst]:
            view[dst] = view[src]
    return last
