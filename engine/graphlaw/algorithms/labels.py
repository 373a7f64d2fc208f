"""A few numbers on each vertex of a DAG, which tell for most pairs whether a path joins them."""

from functools import cached_property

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
        self._dag = dag
        self._ends = ends
        spine = _longest_path(dag)
        self._leaves = _last_ancestor(dag, spine)
        self._joins = dag.mirrored(_last_ancestor(dag.mirror, dag.mirrored(spine)))[::-1]

    def judge(self, a: Column, b: Column) -> tuple[Mask, Mask]:
        """Where a surely reaches b or is b, and where the labels cannot tell."""
        joins_a, leaves_b = self._joins[a], self._leaves[b]
        possible = (a <= b) & (joins_a <= self._joins[b]) & (self._leaves[a] <= leaves_b)
        sure = possible & ((b < self._ends[a]) | (joins_a <= leaves_b))
        if (possible & ~sure).any():
            second, ends = self._second
            possible &= second[a] <= second[b]
            sure |= possible & (second[b] < ends[a])
        return sure, possible & ~sure

    @cached_property
    def _second(self) -> tuple[Column, Column]:
        """The place of each vertex in the second order, and where what it surely reaches ends."""
        vertices, ends = walk(self._dag.size, self._dag.src, self._dag.dst)
        return (second := places(vertices)), ends[second]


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
    view, open_ = last.data, (last[dag.dst] < 0) & (dag.src >= among.min())
    np.maximum.at(last, dag.dst[open_], last[dag.src[open_]])
    open_ &= last[dag.src] != dag.src
    for src, dst in zip(dag.src[open_].data, dag.dst[open_].data, strict=True):
        if view[src] > view[dst]:
            view[dst] = view[src]
    return last
