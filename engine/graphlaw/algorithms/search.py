"""Breadth-first search."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from graphlaw.algorithms.columns import Column, adjacency, adjacency_columns


class Closure:
    """Finds all that some vertices lead to. It holds arrays, since lists would take several times the room."""

    def __init__(self, size: int, src: Column, dst: Column) -> None:
        starts, targets = adjacency_columns(size, src, dst)
        self.edges = starts.data, targets.data
        """As in an `Adjacency`."""
        self._unseen = np.ones(size, np.uint8)

    def of(self, seeds: Iterable[int]) -> Column:
        """The seeds and all that they lead to, each once. The rest of the graph costs no time."""
        starts, targets = self.edges
        ends, unseen = starts[1:], self._unseen.data
        found = array("i", dict.fromkeys(seeds))
        for seed in found:
            unseen[seed] = 0
        for vertex in found:
            place, end = starts[vertex], ends[vertex]
            while place < end:
                if unseen[target := targets[place]]:
                    unseen[target] = 0
                    found.append(target)
                place += 1
        reached = np.array(found, np.int32)
        self._unseen[reached] = 1
        return reached


class Search:
    """Remembers the vertices that it has found, and finds none of them again until it is told to forget."""

    def __init__(self, size: int, src: Column, dst: Column) -> None:
        self.edges = adjacency(size, src, dst)
        self._came_from: list[int | None] = [None] * size
        self._found: list[int] = []

    def beyond(self, seeds: Iterable[int]) -> Iterator[int]:
        """The new vertices that one or more edges lead to, nearest first."""
        starts, targets = self.edges
        came_from, found, front = self._came_from, self._found, list(seeds)
        for vertex in front:
            for target in targets[starts[vertex] : starts[vertex + 1]]:
                if came_from[target] is None:
                    came_from[target] = vertex
                    found.append(target)
                    front.append(target)
                    yield target

    def path(self, source: int, target: int) -> list[int]:
        """A shortest one of at least one edge, or none."""
        self.forget()
        if target not in self.beyond([source]):
            return []
        path = [target]
        while (earlier := self._came_from[path[-1]]) is not None and earlier != source:
            path.append(earlier)
        return [source, *reversed(path)]

    def forget(self) -> None:
        """Takes as long as the finding took, not as long as the graph is large."""
        came_from = self._came_from
        for vertex in self._found:
            came_from[vertex] = None
        self._found.clear()
