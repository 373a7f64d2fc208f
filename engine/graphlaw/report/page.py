"""A report as one HTML file. The page's script draws an item when it is opened."""

from __future__ import annotations

import html
import json
from collections.abc import Hashable
from importlib.resources import files
from pathlib import PurePath
from string import Template
from typing import TypeVar

from graphlaw.report.contents import Excerpt, Item, Report
from graphlaw.report.drawing import Drawing, Node
from graphlaw.report.layout import BOX_HEIGHT, BOX_WIDTH, Shape, lay_out
from graphlaw.report.records import Record
from graphlaw.report.text import printable

Key = TypeVar("Key", bound=Hashable)


def to_html(report: Report) -> str:
    # Without a `<`, no text can end the script element or start a comment in it.
    data = json.dumps(_data(report), separators=(",", ":")).replace("<", "\\u003c")
    title = html.escape(printable(PurePath(report.path).name))
    page = Template(_template("page.html"))
    return page.substitute(title=title, data=data, style=_template("page.css"), script=_template("page.js"))


def _template(name: str) -> str:
    return (files("graphlaw.report") / "templates" / name).read_text(encoding="utf-8")


def _data(report: Report) -> Record:
    tables = _Tables()
    items = [tables.item(item) for item in report.items]
    return {
        "path": report.path,
        "policy": report.policy,
        "notes": report.notes,
        "before": report.before._asdict(),
        "after": report.after._asdict(),
        "items": items,
        "rules": [rule._asdict() for rule in tables.rules],
        "nodes": [node._asdict() for node in tables.nodes],
        "layouts": [lay_out(shape)._asdict() for shape in tables.shapes],
        "box": {"width": BOX_WIDTH, "height": BOX_HEIGHT},
    }


class _Tables:
    """What items have in common is stored once, and referred to by its place."""

    def __init__(self) -> None:
        self.rules: dict[Excerpt, int] = {}
        self.nodes: dict[Node, int] = {}
        self.shapes: dict[Shape, int] = {}

    def item(self, item: Item) -> Record:
        return {
            **vars(item),
            "framework_names": list(item.framework_names.items()),
            "rule": _place(self.rules, item.rule),
            "drawings": item.drawings and list(map(self._drawing, item.drawings)),
        }

    def _drawing(self, drawing: Drawing) -> Record:
        """Boxes and arrows carry their CSS classes."""
        boxes = [
            (
                _place(self.nodes, box.node),
                _classes(focus=box.focus, shared=box.shared, changed=box.changed),
                box.hidden_sources,
                box.hidden_targets,
            )
            for box in drawing.boxes
        ]
        arrows = [
            _classes(**{arrow.kind: True}, shared=arrow.shared, writes=arrow.writes, changed=arrow.changed)
            for arrow in drawing.arrows
        ]
        return {"layout": _place(self.shapes, Shape.of(drawing)), "boxes": boxes, "arrows": arrows}


def _place(table: dict[Key, int], key: Key) -> int:
    return table.setdefault(key, len(table))


def _classes(**flags: bool) -> str:
    return " ".join(name for name, is_set in flags.items() if is_set)
