"""Positions for a drawing, from the Graphviz that comes inside pygraphviz."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

import pygraphviz

from graphlaw.report.drawing import Drawing
from graphlaw.report.labels import Size, size_of, wrapped

_PADDING = Size(18, 12)
_POINTS_PER_INCH = 72

Point = tuple[int, int]
Rectangle = tuple[int, int, int, int]
"""Left, top, width and height."""


class Shape(NamedTuple):
    """All that a layout depends on. Each box and each frame's caption has a size, and perhaps a frame around it."""

    boxes: tuple[tuple[Size, int | None], ...]
    frames: tuple[tuple[Size, int | None], ...]
    arrows: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, drawing: Drawing) -> Shape:
        texts = ((*wrapped(box.node.label), *wrapped(box.node.type), box.hidden) for box in drawing.boxes)
        return cls(
            tuple((size_of(*lines), box.frame) for lines, box in zip(texts, drawing.boxes, strict=True)),
            tuple((size_of(*chain(*map(wrapped, frame.caption))), frame.parent) for frame in drawing.frames),
            tuple((arrow.src, arrow.dst) for arrow in drawing.arrows),
        )


class Layout(NamedTuple):
    """In pixels, from the top left."""

    width: int
    height: int
    boxes: list[Rectangle]
    frames: list[Rectangle]
    curves: list[list[int]]
    """For each arrow, x and y of the points of a cubic Bézier spline that ends where the arrow's head begins."""


def lay_out(shape: Shape) -> Layout:
    graph = pygraphviz.AGraph(directed=True, strict=False, nodesep=0.22, ranksep=0.42)
    clusters: dict[int | None, pygraphviz.AGraph] = {None: graph}
    for i, (size, parent) in enumerate(shape.frames):
        room = f'<<table border="0" width="{size.width}" height="{size.height}"><tr><td></td></tr></table>>'
        clusters[i] = clusters[parent].add_subgraph(name=f"cluster{i}", label=room, labeljust="l", margin=10)
    sizes = [Size(size.width + _PADDING.width, size.height + _PADDING.height) for size, _ in shape.boxes]
    for i, (size, (_, frame)) in enumerate(zip(sizes, shape.boxes, strict=True)):
        inches = {name: pixels / _POINTS_PER_INCH for name, pixels in size._asdict().items()}
        clusters[frame].add_node(i, shape="box", fixedsize=True, label="", **inches)
    for key, (src, dst) in enumerate(shape.arrows):
        graph.add_edge(src, dst, key=str(key))
    graph.layout("dot")
    _, _, width, height = _numbers(graph.graph_attr["bb"])

    def point(text: str) -> Point:
        x, y = _numbers(text)
        return x, height - y

    centres = (point(graph.get_node(box).attr["pos"]) for box in range(len(sizes)))
    boxes = [(x - w // 2, y - h // 2, w, h) for (x, y), (w, h) in zip(centres, sizes, strict=True)]
    corners = (_numbers(cluster.graph_attr["bb"]) for cluster in _clusters(graph, shape))
    frames = [(left, height - top, right - left, top - bottom) for left, bottom, right, top in corners]
    splines = (graph.get_edge(src, dst, str(key)).attr["pos"] for key, (src, dst) in enumerate(shape.arrows))
    # A spline starts with "e,x,y", the tip of the head.
    curves = [list(chain.from_iterable(map(point, spline.split()[1:]))) for spline in splines]
    return Layout(width, height, boxes, frames, curves)


def _clusters(graph: pygraphviz.AGraph, shape: Shape) -> list[pygraphviz.AGraph]:
    clusters: list[pygraphviz.AGraph] = []
    for i, (_, parent) in enumerate(shape.frames):
        clusters.append((graph if parent is None else clusters[parent]).get_subgraph(f"cluster{i}"))
    return clusters


def _numbers(text: str) -> list[int]:
    return [round(float(number)) for number in text.split(",")]
