"""Accesses that touch only some ranges of what they are given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from graphlaw.algorithms.bitsets import union
from graphlaw.algorithms.columns import Column


class Parts:
    """Made from rows (node, port, axis, start, end). Any number can serve as a port."""

    def __init__(self, parts: Sequence[Column]) -> None:
        self.ports = parts[1]
        self._ranges: defaultdict[tuple[int, ...], list[tuple[int, int, int]]] = defaultdict(list)
        for node, port, axis, start, end in zip(*(column.tolist() for column in parts), strict=True):
            self._ranges[node, port].append((axis, start, end))

    def disjoint(self, members: Sequence[Column], queries: Sequence[Column]) -> list[int]:
        """For each row (node, port) of the queries, the set of the members that miss it along some axis."""
        sets = [0] * len(queries[0])
        for way in (1, -1):
            events = defaultdict(list)
            for axis, _, last, number in self._along(way, members):
                events[axis].append((last, False, number))
            for axis, first, _, number in self._along(way, queries):
                events[axis].append((first, True, number))
            for each in events.values():
                ended = 0
                for _, is_query, number in sorted(each):
                    if is_query:
                        sets[number] = union(sets[number], ended)
                    else:
                        ended |= 1 << number
        return sets

    def _along(self, way: int, ports: Sequence[Column]) -> Iterator[tuple[int, float, float, int]]:
        """Where each range begins and ends, going up or down its axis. An empty one is over before any begins."""
        for number, port in enumerate(zip(*(column.tolist() for column in ports), strict=True)):
            for axis, start, end in self._ranges.get(port, ()):
                first, last = (way * start, way * end)[::way] if start < end else (np.inf, -np.inf)
                yield axis, first, last, number
