"""Directed acyclic graphs over dense integers, and the array idioms that walking them takes."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphlaw.datalog.keys import starts_of_runs
from graphlaw.datalog.symbols import Column
from graphlaw.graph.cycles import adjacency


def spans(starts: Column, counts: Column) -> tuple[Column, Column]:
    """Each i, beside each of the `counts[i]` numbers from `starts[i]` on."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) + (starts - np.cumsum(counts) + counts)[rows]


def places(sequence: Column) -> Column:
    """For a permutation, the place of each number in it."""
    inverse = np.empty(len(sequence), np.int32)
    inverse[sequence] = np.arange(len(sequence))
    return inverse


class Walk(NamedTuple):
    """A topological order. Every vertex after `vertices[i]` and before place `ends[i]` is reachable from it."""

    vertices: Column
    ends: Column


def walk(size: int, src: Column, dst: Column, sources: Column | None = None) -> Walk:
    """Visits next the vertex that became ready last: by the later edge, or else the later of `sources`."""
    starts, targets = adjacency(src, dst, size)
    in_degree = np.bincount(dst, minlength=size)
    waiting: list[int] = in_degree.tolist()
    stack: list[int] = [size, *(np.flatnonzero(in_degree == 0) if sources is None else sources).tolist()]
    visited: list[int] = []
    beneath: list[int] = []
    while (vertex := stack.pop()) != size:
        visited.append(vertex)
        beneath.append(stack[-1])
        for target in targets[starts[vertex] : starts[vertex + 1]]:
            waiting[target] -= 1
            if not waiting[target]:
                stack.append(target)
    vertices = np.array(visited, np.int32)
    place = np.full(size + 1, size, np.int32)
    place[vertices] = np.arange(len(vertices))
    return Walk(vertices, place[beneath])


class Dag:
    """Vertices are numbered so that every edge goes up. Edges are distinct, and sorted by source, then target."""

    def __init__(self, size: int, src: Column, dst: Column) -> None:
        packed = np.sort(src.astype(np.int64) << 32 | dst)
        packed = packed[starts_of_runs(packed)]
        self.size = size
        self.src: Column = (packed >> 32).astype(np.int32)
        self.dst: Column = packed.astype(np.int32)
        self.degree: Column = np.bincount(self.src, minlength=size)
        self._first_edge: Column = np.cumsum(self.degree) - self.degree
        # Indexing a memoryview gives plain ints as a list would, with nothing to build first.
        self._views = (self.dst.data, self._first_edge.data, self.degree.data)

    @cached_property
    def mirror(self) -> Dag:
        """This graph with every edge turned round, and every vertex renumbered by `mirrored`."""
        return Dag(self.size, self.mirrored(self.dst), self.mirrored(self.src))

    def mirrored(self, vertices: Column) -> Column:
        return self.size - 1 - vertices

    def successors(self, vertex: int) -> memoryview:
        targets, first_edge, degree = self._views
        first = first_edge[vertex]
        return targets[first : first + degree[vertex]]

    def step(self, vertices: Column) -> tuple[Column, Column]:
        """Each i, beside each successor of `vertices[i]`."""
        rows, edges = spans(self._first_edge[vertices], self.degree[vertices])
        return rows, self.dst[edges]
