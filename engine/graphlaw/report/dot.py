"""A report's drawings as one Graphviz graph, with a cluster for each item."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import indent, wrap

from graphlaw.report.contents import Report
from graphlaw.report.drawing import Arrow, Box, Drawing
from graphlaw.report.items import Item
from graphlaw.report.text import printable

_CAPTION_WIDTH = 100
_PLAIN, _SHARED, _WRITES, _ADDED = "#8792a2", "#d98a00", "#d92d3a", "#12905c"
_STYLES = {"data": "solid", "control": "dashed", "crossing": "solid", "gap": "dotted", "order": "dotted"}
# Graphviz reads escapes and HTML entities in a label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\t": "\\\\t"})


def to_dot(report: Report) -> str:
    settings = [
        'graph [fontname=Helvetica, labeljust=l, pack=24, packmode="array_u1", color="#d5dae1"]',
        'node [fontname=Helvetica, shape=box, style="rounded,filled", fillcolor=white]',
        "edge [fontname=Helvetica]",
    ]
    clusters = [_item(f"item{number}", item) for number, item in enumerate(report.items, 1)]
    return _block("digraph report", [*settings, *clusters]) + "\n"


def _item(name: str, item: Item) -> str:
    caption = [f"{item.category}: {item.message}", item.explanation, f"{item.name}, {item.rule.file}:{item.rule.line}"]
    lines = [line for part in caption for line in wrap(printable(part), _CAPTION_WIDTH)]
    sides = [
        _block(f"subgraph cluster_{name}_{side}", [f"label={side}", *_drawing(f"{name}_{side}", each, side == "after")])
        for side, each in zip(("before", "after"), item.drawings, strict=False)
    ]
    return _block(f"subgraph cluster_{name}", [f"label={_label(*lines)}", *(sides or [f"{name} [style=invis]"])])


def _drawing(name: str, drawing: Drawing, is_after: bool) -> Iterator[str]:
    def inside(frame: int | None) -> Iterator[str]:
        for i, box in enumerate(drawing.boxes):
            if box.frame == frame:
                yield f"{name}_{i} [{', '.join(_box(box, is_after))}]"
        for i, each in enumerate(drawing.frames):
            if each.parent == frame:
                yield _block(f"subgraph cluster_{name}_{i}", [f"label={_label(*each.caption)}", *inside(i)])

    yield from inside(None)
    for arrow in drawing.arrows:
        yield f"{name}_{arrow.src} -> {name}_{arrow.dst} [{', '.join(_arrow(arrow, is_after))}]"


def _box(box: Box, is_after: bool) -> Iterator[str]:
    yield f"label={_label(box.node.label, ', '.join(filter(None, (box.node.type, box.hidden))))}"
    if box.focus:
        yield "penwidth=2"
    if box.shared:
        yield 'fillcolor="#fff3d6"'
    if box.changed:
        yield f'color="{_ADDED}"' if is_after else 'style="rounded,filled,dashed"'


def _arrow(arrow: Arrow, is_after: bool) -> Iterator[str]:
    unshared = _ADDED if arrow.changed and is_after else _PLAIN
    yield f'color="{_WRITES if arrow.writes else _SHARED if arrow.shared else unshared}"'
    yield f"style={_STYLES[arrow.kind]}"
    if arrow.shared:
        yield "penwidth=2"
    if arrow.writes:
        yield 'label=" writes"'
    if arrow.kind == "order":
        yield 'label=" runs before"'


def _label(*lines: str) -> str:
    return '"' + "\\n".join(printable(line).translate(_ESCAPES) for line in lines) + '"'


def _block(head: str, statements: list[str]) -> str:
    body = "\n".join(statements)
    return f"{head} {{\n{indent(body, '  ')}\n}}"
