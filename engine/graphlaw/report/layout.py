"""Positions for a drawing, from the Graphviz that comes inside pygraphviz."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

import pygraphviz

from graphlaw.report.drawing import Drawing

BOX_WIDTH, BOX_HEIGHT = 168, 50
_POINTS_PER_INCH = 72

Point = tuple[int, int]


class Shape(NamedTuple):
    """All that a layout depends on. Boxes have one size, so that many drawings share a layout."""

    boxes: int
    arrows: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, drawing: Drawing) -> Shape:
        return cls(len(drawing.boxes), tuple((arrow.src, arrow.dst) for arrow in drawing.arrows))


class Layout(NamedTuple):
    """In pixels, from the top left."""

    width: int
    height: int
    centres: list[Point]
    curves: list[list[int]]
    """For each arrow, x and y of the points of a cubic Bézier spline that ends where the arrow's head begins."""


def lay_out(shape: Shape) -> Layout:
    graph = pygraphviz.AGraph(directed=True, strict=False, nodesep=0.2, ranksep=0.42)
    size = {"width": BOX_WIDTH / _POINTS_PER_INCH, "height": BOX_HEIGHT / _POINTS_PER_INCH}
    graph.add_nodes_from(range(shape.boxes), shape="box", fixedsize=True, label="", **size)
    for key, (src, dst) in enumerate(shape.arrows):
        graph.add_edge(src, dst, key=str(key))
    graph.layout("dot")
    _, _, width, height = (round(float(number)) for number in graph.graph_attr["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(","))
        return round(x), round(height - y)

    centres = [point(graph.get_node(box).attr["pos"]) for box in range(shape.boxes)]
    splines = (graph.get_edge(src, dst, str(key)).attr["pos"] for key, (src, dst) in enumerate(shape.arrows))
    # A spline starts with "e,x,y", the tip of the head.
    curves = [list(chain.from_iterable(map(point, spline.split()[1:]))) for spline in splines]
    return Layout(width, height, centres, curves)
