"""Topological orders. They differ only in which ready vertex goes next, and leave out all that a cycle leads to."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, adjacency


class Walk(NamedTuple):
    """A topological order. Every vertex after `vertices[i]` and before place `ends[i]` is reachable from it."""

    vertices: Column
    ends: Column


def walk(size: int, src: Column, dst: Column, sources: Column | None = None) -> Walk:
    """Visits next the vertex that became ready last: by the later edge, or else the later of `sources`."""
    stack: list[int] = [size, *(_sources(size, dst) if sources is None else sources.tolist())]
    visited: list[int] = []
    beneath: list[int] = []
    (starts, targets), waiting = adjacency(size, src, dst), _waiting(size, dst)
    while (vertex := stack.pop()) != size:
        visited.append(vertex)
        beneath.append(stack[-1])
        for target in targets[starts[vertex] : starts[vertex + 1]]:
            if waiting[target] == 1:
                stack.append(target)
            else:
                waiting[target] -= 1
    vertices = np.array(visited, np.int32)
    place = np.full(size + 1, size, np.int32)
    place[vertices] = np.arange(len(vertices))
    return Walk(vertices, place[beneath])


def least_first(size: int, src: Column, dst: Column) -> Column:
    """Visits next the lowest vertex that is ready."""
    (starts, targets), waiting = adjacency(size, src, dst), _waiting(size, dst)
    heap = [size]
    visited: list[int] = []
    # The sources are in order already, and would only make the heap deep.
    for source in [*_sources(size, dst), size]:
        while (vertex := heappop(heap) if heap[0] < source else source) != size:
            visited.append(vertex)
            for target in targets[starts[vertex] : starts[vertex + 1]]:
                if waiting[target] == 1:
                    heappush(heap, target)
                else:
                    waiting[target] -= 1
            if vertex == source:
                break
    return np.array(visited, np.int32)


def breadth_first(size: int, src: Column, dst: Column, sources: Column, key: Callable[[int], str]) -> Column:
    """The vertices that one visit makes ready queue up by `key`. Each of `sources` waits for an empty queue."""
    fresh: list[int] = []

    def turns() -> Iterator[int]:
        for source in sources.tolist():
            queue = deque([source])
            while queue:
                yield queue.popleft()
                queue += sorted(fresh, key=key)
                fresh.clear()

    return np.fromiter(_visit(size, src, dst, turns(), fresh.append), np.int32)


def blocked(size: int, src: Column, dst: Column) -> Mask:
    """The vertices that lie on or behind a cycle."""
    ready = _sources(size, dst)
    stuck = np.ones(size, np.bool_)
    stuck[np.fromiter(_visit(size, src, dst, ready, ready.append), np.int32)] = False
    return stuck


def _sources(size: int, dst: Column) -> list[int]:
    sources: list[int] = np.flatnonzero(np.bincount(dst, minlength=size) == 0).tolist()
    return sources


def _waiting(size: int, dst: Column) -> list[int]:
    waiting: list[int] = np.bincount(dst, minlength=size).tolist()
    return waiting


def _visit(size: int, src: Column, dst: Column, turns: Iterable[int], ready: Callable[[int], None]) -> Iterator[int]:
    """Kahn's algorithm. Gives each of `turns`, and then tells `ready` which vertices waited for that one last."""
    starts, targets = adjacency(size, src, dst)
    waiting = _waiting(size, dst)
    for vertex in turns:
        yield vertex
        for target in targets[starts[vertex] : starts[vertex + 1]]:
            waiting[target] -= 1
            if not waiting[target]:
                ready(target)
