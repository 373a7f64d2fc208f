"""Directed acyclic graphs over dense integers."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from graphlaw.algorithms.columns import Column, distinct, spans


class Dag:
    """Vertices are numbered so that every edge goes up. Edges are distinct, and sorted by source, then target."""

    def __init__(self, size: int, src: Column, dst: Column) -> None:
        packed = distinct(src.astype(np.int64) << 32 | dst)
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

    def carry(self, sets: dict[int, int], first: int, end: int) -> None:
        """Moves the set at each vertex from `first` to before `end` on to its successors. A set is an int's bits."""
        targets, first_edge, degree = self._views
        for vertex in range(first, end):
            if bits := sets.pop(vertex, 0):
                edge = first_edge[vertex]
                for successor in targets[edge : edge + degree[vertex]]:
                    sets[successor] = sets[successor] | bits if successor in sets else bits

    def step(self, vertices: Column) -> tuple[Column, Column]:
        """Each i, beside each successor of `vertices[i]`."""
        rows, edges = spans(self._first_edge[vertices], self.degree[vertices])
        return rows, self.dst[edges]
