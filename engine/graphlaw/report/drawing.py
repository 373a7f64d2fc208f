"""A neighbourhood in one version of the graph, as boxes and arrows without positions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphlaw.report.neighbourhood import Neighbourhood
from graphlaw.report.scene import LinkKind, Scene

MAX_PARALLEL = 64
"""Of the links between two nodes, only so many are looked at."""


class Node(NamedTuple):
    label: str
    type: str
    framework_names: tuple[str, ...]


class Box(NamedTuple):
    node: Node
    focus: bool
    shared: bool
    """One of its outputs is the marked memory."""
    changed: bool
    """The other version lacks it."""
    hidden_sources: int
    hidden_targets: int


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


def draw(area: Neighbourhood, scene: Scene, other: Scene) -> Drawing:
    """What `other` lacks is marked as changed."""
    nodes = [node for node in area.nodes if node in scene.nodes]
    boxes = [_box(node, nodes, area, scene, other) for node in nodes]
    return Drawing(boxes, [*_arrows(nodes, area.memory, scene, other), *_gaps(nodes, area.memory, scene)])


def _box(node: int, shown: Sequence[int], area: Neighbourhood, scene: Scene, other: Scene) -> Box:
    label, sources, targets = scene.label(node), scene.sources[node], scene.targets[node]
    return Box(
        Node(label, scene.graph.types[node], scene.framework.of([node]).get(label, ())),
        focus=node in area.focus,
        shared=area.memory in scene.holds[node],
        changed=node not in other.nodes,
        hidden_sources=len(sources) - sum(each in sources for each in shown),
        hidden_targets=len(targets) - sum(each in targets for each in shown),
    )


def _arrows(nodes: Sequence[int], memory: int | None, scene: Scene, other: Scene) -> Iterator[Arrow]:
    for i, src in enumerate(nodes):
        for j, dst in enumerate(nodes):
            if not (links := scene.between(src, dst)[:MAX_PARALLEL]):
                continue
            other_kinds = {link.kind for link in other.between(src, dst)[:MAX_PARALLEL]}
            for kind in dict.fromkeys(link.kind for link in links):
                sharing = [link for link in links if link.kind == kind and memory in link.memories]
                yield Arrow(i, j, kind, bool(sharing), any(link.writes for link in sharing), kind not in other_kinds)


def _gaps(nodes: Sequence[int], memory: int | None, scene: Scene) -> Iterator[Arrow]:
    """From the memory's origin to each node that gets it by a way that is not drawn."""
    if memory is None or (origin := scene.origin.get(memory)) not in nodes:
        return
    for i, node in enumerate(nodes):
        link = scene.arrival.get((node, memory))
        if link and link.src not in nodes and node != origin:
            yield Arrow(nodes.index(origin), i, "gap", shared=True, writes=link.writes)
