"""One version of a graph, indexed so that looking at a node costs the same however many neighbours it has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.framework import FrameworkNames
from graphlaw.analysis.libraries import library_table

LinkKind = Literal["data", "control", "crossing", "gap", "order"]
"""A crossing enters or leaves a subgraph. A gap and an order stand for ways through nodes that a drawing leaves out."""


class Link(NamedTuple):
    kind: LinkKind
    src: int
    dst: int
    memories: tuple[int, ...] = ()
    slot: int | None = None
    writes: bool = False


class Scene:
    """`analysis` is under a policy that includes drawing.dl. Nodes and memories have the same codes in all versions."""

    def __init__(self, analysis: Analysis) -> None:
        self.graph = analysis.graph
        self.label = analysis.naming.node
        self.framework = FrameworkNames(analysis.database, analysis.naming)
        self.nodes = set(self.graph.nodes.tolist())
        self.origin = {row[0]: row[1] for row in sorted(analysis.database.table("drawn_origin"), reverse=True)}
        self.holds: dict[int, set[int]] = defaultdict(set)
        """The memories at a node's outputs."""
        self.touches: dict[int, set[int]] = defaultdict(set)
        """Those at its inputs or outputs."""
        self.sources: dict[int, dict[int, list[Link]]] = defaultdict(dict)
        """The links into a node, by where they come from."""
        self.targets: dict[int, dict[int, None]] = defaultdict(dict)
        self.feeding: dict[tuple[int, int | None], Link] = {}
        """The link into an input."""
        self.arrival: dict[tuple[int, int], Link] = {}
        """A link that brings a memory to a node: one that writes, if any does."""
        self.users: dict[int, list[int]] = defaultdict(list)
        self.writers: dict[int, list[int]] = defaultdict(list)
        self.next_writers: dict[tuple[int, int | None], dict[int, None]] = {}
        """The first to write a memory after a node has used it."""
        for memory, user, writer in sorted(library_table(analysis, "drawn_next_write")):
            self.next_writers.setdefault((user, memory), {})[writer] = None
        self.owner = dict(zip(self.graph.subgraphs.graph.tolist(), self.graph.subgraphs.owner.tolist(), strict=True))
        """Of each subgraph."""
        for link in self._links(analysis):
            self._index(link)

    def between(self, src: int, dst: int) -> list[Link]:
        return self.sources[dst].get(src, [])

    def around(self, node: int) -> Iterator[int]:
        """The subgraphs that hold a node, from the innermost."""
        while (graph := int(self.graph.graph_of[node])) in self.owner:
            yield graph
            node = self.owner[graph]

    def depth(self, subgraph: int) -> int:
        return sum(1 for _ in self.around(self.owner[subgraph]))

    def _links(self, analysis: Analysis) -> Iterator[Link]:
        table = analysis.database.table
        at_output: dict[tuple[int, int], tuple[int, ...]] = defaultdict(tuple)
        for node, out, memory in sorted(table("drawn_memory")):
            at_output[node, out] += (memory,)
            self.holds[node].add(memory)
            self.touches[node].add(memory)
        writes = set(table("drawn_write"))
        for src, dst, producer, out in sorted(table("drawn_crossing")):
            yield Link("crossing", src, dst, at_output[producer, out])
        for src, out, dst, slot in sorted(table("edge")):
            yield Link("data", src, dst, at_output[src, out], slot, (dst, slot) in writes)
        for src, dst in sorted(table("control")):
            yield Link("control", src, dst)

    def _index(self, link: Link) -> None:
        self.sources[link.dst].setdefault(link.src, []).append(link)
        self.targets[link.src][link.dst] = None
        if link.kind == "data":
            self.feeding[link.dst, link.slot] = link
        for memory in link.memories:
            self.touches[link.dst].add(memory)
            (self.writers if link.writes else self.users)[memory].append(link.dst)
            if link.writes or (link.dst, memory) not in self.arrival:
                self.arrival[link.dst, memory] = link
