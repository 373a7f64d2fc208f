"""What rewrites did to a graph, as primitive edits that a format can apply to the source of that graph.

A node keeps its number through every rewrite, so the edits follow from two versions, however many phases lie between.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphlaw.graph.interface import listed
from graphlaw.graph.model import Controls, Edges, Graph
from graphlaw.graph.schema import AttrDef, OpDef, TensorDescriptor
from graphlaw.rewrite.edges import rows_of


@dataclass(frozen=True)
class AddNode:
    """`op` is complete but for its edges."""

    node: int
    graph: int
    op: OpDef


@dataclass(frozen=True)
class Rename:
    node: int
    name: str


@dataclass(frozen=True)
class SetAttribute:
    node: int
    key: str
    value: AttrDef | None
    """None clears it."""


@dataclass(frozen=True)
class SetTensor:
    node: int
    side: str
    port: int
    tensor: TensorDescriptor


@dataclass(frozen=True)
class Link:
    src: int
    out: int
    dst: int
    slot: int


@dataclass(frozen=True)
class SetControl:
    src: int
    dst: int
    present: bool


@dataclass(frozen=True)
class SetResult:
    """`place` counts the named results of that graph."""

    graph: int
    place: int
    node: int
    out: int


@dataclass(frozen=True)
class RemoveNode:
    """Takes the edges into the node along. By then, those that leave it lead only to nodes that are removed too."""

    node: int


Edit = AddNode | Rename | SetAttribute | SetTensor | Link | SetControl | SetResult | RemoveNode


def edits(before: Graph, after: Graph) -> Iterator[Edit]:
    """In an order in which they can be applied. `after` is rewritten from `before`, and nodes are given by number."""
    old_count, held = len(before.ops), before.ops.held
    for node in after.nodes.tolist():
        if node >= old_count:
            yield AddNode(node, int(after.graph_of[node]), after.ops[node])
        elif after.ops.held[node] is not held[node]:
            yield from _op_edits(node, before.ops[node], after.ops[node])
    touched = np.zeros(len(after.ops), np.bool_)
    touched[after.nodes] = after.rewired[after.nodes]

    def into_touched(links: Edges | Controls) -> set[tuple[int, ...]]:
        return set(rows_of(links, touched[links.dst]))

    yield from (Link(*row) for row in sorted(into_touched(after.edges) - into_touched(before.edges)))
    was, now = into_touched(before.controls), into_touched(after.controls)
    yield from (SetControl(src, dst, (src, dst) in now) for src, dst in sorted(was ^ now))
    yield from (SetResult(*row) for row in sorted(_results(after) - _results(before)))
    yield from map(RemoveNode, np.setdiff1d(before.nodes, after.nodes).tolist())


def _op_edits(node: int, old: OpDef, new: OpDef) -> Iterator[Edit]:
    if old.name != new.name:
        yield Rename(node, new.name)
    for key in sorted({*old.attr, *new.attr}):
        if old.attr.get(key) != new.attr.get(key):
            yield SetAttribute(node, key, new.attr.get(key))
    for side, was, now in (("input", old.input_desc, new.input_desc), ("output", old.output_desc, new.output_desc)):
        yield from (SetTensor(node, side, port, tensor) for port, tensor in enumerate(now) if tensor != was[port])


def _results(graph: Graph) -> set[tuple[int, int, int, int]]:
    counts = [0] * graph.graph_count
    results = set()
    for entry in listed(graph):
        if entry.is_result and entry.port.isdecimal():
            results.add((entry.graph, counts[entry.graph], entry.node, int(entry.port)))
            counts[entry.graph] += 1
    return results
