"""A few numbers on each vertex of a DAG, which tell for most pairs whether a path joins them."""

from functools import cached_property

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, places, starts_of_runs
from graphlaw.algorithms.dag import Dag
from graphlaw.algorithms.topological import walk


class Labels:
    """Two topological orders with opposite tie-breaks, and where each vertex meets the spine: a longest path.

    A pair with either end on the spine is always settled. The forward and backward passes of a training step are one.
    Where the vertices fall into blocks that no edge joins, as with two graphs side by side, each block has a spine.
    """

    def __init__(self, dag: Dag, ends: Column) -> None:
        """`ends` are those of the walk that numbered the DAG."""
        self._dag = dag
        self._ends = ends
        self._block = _blocks(dag)
        spine = _longest_paths(dag, self._block)
        self._leaves = _last_ancestor(dag, spine)
        self._joins = dag.mirrored(_last_ancestor(dag.mirror, dag.mirrored(spine)))[::-1]

    def judge(self, a: Column, b: Column) -> tuple[Mask, Mask]:
        """Where a surely reaches b or is b, and where the labels cannot tell."""
        joins_a, leaves_b = self._joins[a], self._leaves[b]
        possible = (a <= b) & (joins_a <= self._joins[b]) & (self._leaves[a] <= leaves_b)
        possible &= self._block[a] == self._block[b]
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


def _blocks(dag: Dag) -> Column:
    """For each vertex, how many gaps before it no edge crosses."""
    crossing = np.cumsum(dag.degree - np.bincount(dag.dst, minlength=dag.size))
    return np.cumsum(np.append(False, crossing[:-1] == 0), dtype=np.int32)


def _longest_paths(dag: Dag, block: Column) -> Column:
    """The vertices of one in each block."""
    depth, parent = [0] * dag.size, [-1] * dag.size
    for src, dst in zip(dag.src.data, dag.dst.data, strict=True):
        if depth[src] >= depth[dst]:
            depth[dst], parent[dst] = depth[src] + 1, src
    depths = np.array(depth, np.int32)
    deepest = np.flatnonzero(depths == np.maximum.reduceat(depths, np.flatnonzero(starts_of_runs(block)))[block])
    paths = deepest[starts_of_runs(block[deepest])].tolist()
    for vertex in paths:
        if parent[vertex] >= 0:
            paths.append(parent[vertex])
    return np.array(paths, np.int32)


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
