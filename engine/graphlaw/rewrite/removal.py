"""Removing any set of nodes at once, with the result of removing them one by one, producers first.

Removing one node attaches its data consumers to what feeds its input 0. Then each of its predecessors gets a control
edge to each of its successors, unless this has just joined the two by data.
"""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

import numpy as np

from graphlaw.graph.interface import Listed, relisted
from graphlaw.graph.model import Graph, Mask
from graphlaw.rewrite.edges import Pair, rewire, rows_of, without
from graphlaw.rewrite.request import Conflict

_SMALL_SET = 8


def remove(graph: Graph, nodes: list[int]) -> Graph:
    gone = np.zeros(len(graph.ops), np.bool_)
    gone[nodes] = True
    bypass = _Bypass(graph, nodes, gone)
    edges, controls = graph.edges, graph.controls
    feeds: dict[Pair, Pair] = {}
    # For a successor, and the node (if any) that it is joined to by data: the removed nodes that it followed.
    followed: defaultdict[tuple[int, int | None], set[int]] = defaultdict(set)
    for src, _, dst, slot in rows_of(edges, gone[edges.src] & ~gone[edges.dst]):
        feeds[dst, slot] = bypass.source(src, f"input {slot} of {graph.names[dst]!r}")
        followed[dst, feeds[dst, slot][0]].add(src)
    readers = {(node, dst) for (dst, _), removed in followed.items() for node in removed}
    dropped = [(src, dst) for src, dst in rows_of(controls, gone[controls.src] & ~gone[controls.dst])]
    for src, dst in dropped:
        if (src, dst) not in readers:
            followed[dst, None].add(src)
    added = {
        (src, dst)
        for (dst, joined), removed in followed.items()
        for src in bypass.predecessors(removed)
        if src not in (joined, dst)
    }
    return relisted(graph, without(rewire(graph, feeds, added, dropped), gone), bypass.move)


class _Bypass:
    """What lies behind each removed node, once the removed nodes before it are gone."""

    def __init__(self, graph: Graph, nodes: list[int], gone: Mask) -> None:
        self._graph = graph
        self._sources: dict[int, Pair | None] = dict.fromkeys(nodes)
        # A removed node in one of these sets stands for its own set.
        self._behind: dict[int, set[int]] = {node: set() for node in nodes}
        for src, out, dst, slot in rows_of(graph.edges, gone[graph.edges.dst]):
            self._behind[dst].add(src)
            if slot == 0:
                self._sources[dst] = (src, out)
        for src, dst in rows_of(graph.controls, gone[graph.controls.dst]):
            self._behind[dst].add(src)
        for node in self._producers_first():
            self._shorten(node)

    def source(self, node: int, reader: str) -> Pair:
        if (source := self._sources[node]) is None:
            message = f"removing {self._graph.names[node]!r} leaves nothing to feed {reader}"
            raise Conflict(message, [("remove_node", (node,))])
        return source

    def predecessors(self, removed: set[int]) -> Iterator[int]:
        """The remaining nodes from which edges lead to these through removed nodes only."""
        seen, pending = set(removed), list(removed)
        for node in pending:
            if node in self._behind:
                pending += self._behind[node] - seen
                seen |= self._behind[node]
            else:
                yield node

    def move(self, entry: Listed) -> tuple[int, int | str]:
        """A result that names a removed node names its source instead."""
        if entry.node in self._sources and entry.is_result:
            return self.source(
                entry.node, f"result {entry.place} of the graph {self._graph.graph_names[entry.graph]!r}"
            )
        return entry.node, entry.port

    def _producers_first(self) -> list[int]:
        behind = self._behind
        waits = {node: earlier for node in behind if (earlier := [src for src in behind[node] if src in behind])}
        try:
            return list(TopologicalSorter(waits).static_order())
        except CycleError as error:
            cycle = error.args[1]
            message = f"{self._graph.names[cycle[0]]!r} lies on a cycle whose nodes are all removed"
            raise Conflict(message, [("remove_node", (node,)) for node in cycle[1:]]) from None

    def _shorten(self, node: int) -> None:
        """Writes out the sets that this one refers to, but only those small enough to keep the total linear."""
        if (source := self._sources[node]) and source[0] in self._sources:
            self._sources[node] = self._sources[source[0]]
        direct = self._behind[node]
        room = _SMALL_SET + 2 * len(direct)
        for src in [src for src in direct if src in self._behind]:
            if len(self._behind[src]) <= room:
                room -= len(self._behind[src]) - 1
                direct.discard(src)
                direct |= self._behind[src]
