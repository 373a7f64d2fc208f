"""A report as one HTML file. The page's script draws an item when it is opened."""

from __future__ import annotations

import gzip
import html
import json
from base64 import b64encode
from collections.abc import Hashable, Sequence
from dataclasses import asdict, replace
from importlib.resources import files
from pathlib import PurePath
from string import Template
from typing import TypeVar

from graphlaw.analysis.footprint import LISTED, Tensor
from graphlaw.explain.reasons import Reason
from graphlaw.report.contents import Report
from graphlaw.report.coverage import coverage_record
from graphlaw.report.drawing import Drawing, Frame, Node
from graphlaw.report.items import Excerpt, Item
from graphlaw.report.labels import LINE_HEIGHT, wrapped
from graphlaw.report.layout import Shape, lay_out
from graphlaw.report.memory_map import MemoryMap
from graphlaw.report.records import Record
from graphlaw.report.text import printable

SCRIPTS = (
    *("elements", "address", "summary", "list", "drawing", "proof", "item", "checks"),
    *("memory_plot", "memory_controls", "memory", "main"),
)
"""They share one scope. Only the last does anything but define."""
STYLES = ("page", "list", "item", "drawing", "memory")

Key = TypeVar("Key", bound=Hashable)


def to_html(report: Report) -> str:
    return Template(_template("page.html")).substitute(
        title=html.escape(printable(PurePath(report.path).name)),
        # Without a `<`, no text can end the script element or start a comment in it.
        data=_json(_data(report)).replace("<", "\\u003c"),
        style="\n".join(_template(f"{name}.css") for name in STYLES),
        script="\n".join(_template(f"{name}.js") for name in SCRIPTS),
    )


def _template(name: str) -> str:
    return (files("graphlaw.report") / "templates" / name).read_text(encoding="utf-8")


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _packed(value: object) -> str:
    return b64encode(gzip.compress(_json(value).encode(), compresslevel=6, mtime=0)).decode()


def _data(report: Report) -> Record:
    tables = _Tables(report.memory.tensors if report.memory else ())
    items = [tables.item(item) for item in report.items]
    return {
        "policy": report.policy,
        "notes": report.notes,
        "before": report.before._asdict(),
        "after": report.after and report.after._asdict(),
        "coverage": coverage_record(report.coverage),
        "checks": [each._asdict() for each in report.checks],
        "passes": [each._asdict() for each in report.passes],
        "items": items,
        "rules": [rule._asdict() for rule in tables.rules],
        "nodes": [{**node._asdict(), "lines": [wrapped(node.label), wrapped(node.type)]} for node in tables.nodes],
        "frames": [{**frame._asdict(), "lines": list(map(wrapped, frame.caption))} for frame in tables.frames],
        "layouts": [lay_out(shape)._asdict() for shape in tables.shapes],
        "line_height": LINE_HEIGHT,
        "unsized": report.memory and report.memory.memory.unsized,
        "arena_bytes": report.memory and report.memory.memory.arena_bytes,
        "memory": _packed(_memory(report.memory)) if report.memory and report.memory.tensors else None,
        "proofs": _packed([_proof(item.proof) for item in report.items if item.proof]),
    }


def _memory(map_: MemoryMap) -> Record:
    memory = map_.memory
    tensors = [
        (each.node, each.index, each.kind, each.bytes, each.born, each.dies, each.last_node, address)
        for each, address in zip(map_.tensors, map_.addresses, strict=True)
    ]
    rest = {name: value for name, value in map_._asdict().items() if name not in ("memory", "codes", "addresses")}
    return {
        **asdict(replace(memory, live=memory.live[:LISTED])),
        "live_count": len(memory.live),
        **rest,
        "tensors": tensors,
    }


def _proof(reason: Reason) -> list[object]:
    children = list(map(_proof, reason.children))
    return [reason.text, reason.note, reason.source, reason.rule, reason.omitted, children]


class _Tables:
    """What items have in common is stored once, and referred to by its place."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self._tensors = tensors
        self.rules: dict[Excerpt, int] = {}
        self.nodes: dict[Node, int] = {}
        self.frames: dict[Frame, int] = {}
        self.shapes: dict[Shape, int] = {}

    def item(self, item: Item) -> Record:
        return {
            **vars(item),
            "message": item.message.removesuffix(item.aside),
            "framework_names": list(item.framework_names.items()),
            "rule": _place(self.rules, item.rule),
            "drawings": list(map(self._drawing, item.drawings)),
            "tensors": [asdict(self._tensors[place]) for place in item.tensors],
            "proof": item.proof is not None,
        }

    def _drawing(self, drawing: Drawing) -> Record:
        """Boxes and arrows carry their CSS classes."""
        boxes = [
            (
                _place(self.nodes, box.node),
                _classes(focus=box.focus, shared=box.shared, changed=box.changed),
                box.hidden,
            )
            for box in drawing.boxes
        ]
        arrows = [
            _classes(**{arrow.kind: True}, shared=arrow.shared, writes=arrow.writes, changed=arrow.changed)
            for arrow in drawing.arrows
        ]
        frames = [_place(self.frames, frame) for frame in drawing.frames]
        return {"layout": _place(self.shapes, Shape.of(drawing)), "boxes": boxes, "arrows": arrows, "frames": frames}


def _place(table: dict[Key, int], key: Key) -> int:
    return table.setdefault(key, len(table))


def _classes(**flags: bool) -> str:
    return " ".join(name for name, is_set in flags.items() if is_set)
