"""A neighbourhood in one version of the graph, as boxes and arrows without positions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from graphlaw.report.neighbourhood import Neighbourhood
from graphlaw.report.scene import LinkKind, Scene

MAX_PARALLEL = 64
"""Of the links between two nodes, only so many are looked at."""
MAX_NESTING = 4
"""Of the subgraphs around a node, only the innermost so many get a frame for its sake."""


class Node(NamedTuple):
    label: str
    type: str
    framework_names: tuple[str, ...]


class Frame(NamedTuple):
    """A subgraph. It comes after its parent, which is given by its place in the drawing."""

    name: str
    owner: str
    owner_type: str
    parent: int | None

    @property
    def caption(self) -> tuple[str, str]:
        return self.name, f"of {self.owner} ({self.owner_type})"


class Box(NamedTuple):
    node: Node
    focus: bool
    shared: bool
    """One of its outputs is the marked memory."""
    changed: bool
    """The other version lacks it."""
    hidden_sources: int
    hidden_targets: int
    frame: int | None

    @property
    def hidden(self) -> str:
        counts = ((self.hidden_sources, "in"), (self.hidden_targets, "out"))
        return ", ".join(f"+{count:,} {way}" for count, way in counts if count)


class Arrow(NamedTuple):
    """All links of one kind between two boxes, which are given by their places in the drawing."""

    src: int
    dst: int
    kind: LinkKind
    shared: bool = False
    writes: bool = False
    """Its target may overwrite the marked memory."""
    changed: bool = False


class Drawing(NamedTuple):
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    frames: Sequence[Frame]


def draw(area: Neighbourhood, scene: Scene, other: Scene) -> Drawing:
    """What `other` lacks is marked as changed."""
    nodes = [node for node in area.nodes if node in scene.nodes]
    framed = sorted({graph for node in nodes for graph in islice(scene.around(node), MAX_NESTING)}, key=scene.depth)

    def frame_of(node: int) -> int | None:
        return next((framed.index(graph) for graph in scene.around(node) if graph in framed), None)

    frames = [
        Frame(scene.graph.graph_names[graph], scene.label(owner), scene.graph.types[owner], frame_of(owner))
        for graph in framed
        for owner in [scene.owner[graph]]
    ]
    boxes = [_box(node, frame_of(node), nodes, area, scene, other) for node in nodes]
    arrows = [*_arrows(nodes, area.marked, scene, other), *_gaps(nodes, area.memory, scene)]
    return Drawing(boxes, [*arrows, *_orders(nodes, area.memory, scene, arrows)], frames)


def _box(node: int, frame: int | None, shown: Sequence[int], area: Neighbourhood, scene: Scene, other: Scene) -> Box:
    label, sources, targets = scene.label(node), scene.sources[node], scene.targets[node]
    return Box(
        Node(label, scene.graph.types[node], scene.framework.of([node]).get(label, ())),
        focus=node in area.focus,
        shared=not area.marked.isdisjoint(scene.holds[node]),
        changed=node not in other.nodes,
        hidden_sources=len(sources) - sum(each in sources for each in shown),
        hidden_targets=len(targets) - sum(each in targets for each in shown),
        frame=frame,
    )


def _arrows(nodes: Sequence[int], marked: frozenset[int], scene: Scene, other: Scene) -> Iterator[Arrow]:
    for i, src in enumerate(nodes):
        for j, dst in enumerate(nodes):
            if not (links := scene.between(src, dst)[:MAX_PARALLEL]):
                continue
            other_kinds = {link.kind for link in other.between(src, dst)[:MAX_PARALLEL]}
            for kind in dict.fromkeys(link.kind for link in links):
                sharing = [link for link in links if link.kind == kind and not marked.isdisjoint(link.memories)]
                yield Arrow(i, j, kind, bool(sharing), any(link.writes for link in sharing), kind not in other_kinds)


def _gaps(nodes: Sequence[int], memory: int | None, scene: Scene) -> Iterator[Arrow]:
    """From the memory's origin to each node that gets it by a way that is not drawn."""
    if memory is None or (origin := scene.origin.get(memory)) not in nodes:
        return
    for i, node in enumerate(nodes):
        link = scene.arrival.get((node, memory))
        if link and link.src not in nodes and node != origin:
            yield Arrow(nodes.index(origin), i, "gap", shared=True, writes=link.writes)


def _orders(nodes: Sequence[int], memory: int | None, scene: Scene, arrows: Sequence[Arrow]) -> Iterator[Arrow]:
    """From a user of the memory to the writer that follows it, unless the other arrows show as much."""
    for i, node in enumerate(nodes):
        if writers := scene.next_writers.get((node, memory)):
            reached = {i}
            for _ in nodes:
                reached |= {arrow.dst for arrow in arrows if arrow.src in reached}
            yield from (Arrow(i, j, "order") for j, each in enumerate(nodes) if each in writers and j not in reached)
