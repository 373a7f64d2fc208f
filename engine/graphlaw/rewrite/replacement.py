"""Letting one node take the place of another, and renaming nodes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from graphlaw.graph.interface import Listed, relisted
from graphlaw.graph.model import Graph
from graphlaw.rewrite.edges import rewire, rows_of, without
from graphlaw.rewrite.nodes import Nodes
from graphlaw.rewrite.request import Conflict, Culprit, Request


def replace_nodes(graph: Graph, request: Request, nodes: Nodes) -> Graph:
    """A replaced node's consumers, control edges and results move to its heir."""
    asked = _asked(request, "replace_node", "is replaced by two nodes")
    culprits = {nodes.number(old): culprit for old, culprit in asked.items()}
    heirs = {nodes.number(old): nodes.number(heir) for old, heir in _last_heirs(request, asked).items()}
    names, output_count = graph.names, cache(lambda node: len(graph.ops[node].output_desc))

    def heir_of(old: int, out: int = -1) -> int:
        """`out` is an output that is in use."""
        heir = heirs.get(old, old)
        if graph.graph_of[heir] != graph.graph_of[old]:
            raise Conflict(f"{names[heir]!r} cannot replace {names[old]!r}, which is in another graph", [culprits[old]])
        if heir != old and out >= output_count(heir):
            raise Conflict(f"{names[heir]!r} cannot replace {names[old]!r}: it has no output {out}", [culprits[old]])
        return heir

    def move(entry: Listed) -> tuple[int, str]:
        return heir_of(entry.node, int(entry.port) if entry.port.isdecimal() else -1), entry.port

    gone = np.zeros(len(graph.ops), np.bool_)
    gone[list(heirs)] = True
    for old in heirs:
        heir_of(old)
    edges, controls = graph.edges, graph.controls
    read = rows_of(edges, gone[edges.src] & ~gone[edges.dst])
    feeds = {(dst, slot): (heir_of(src, out), out) for src, out, dst, slot in read}
    dropped = [(src, dst) for src, dst in rows_of(controls, gone[controls.src] | gone[controls.dst])]
    moved = {(heir_of(src), heir_of(dst)) for src, dst in dropped}
    result = rewire(graph, feeds, [(src, dst) for src, dst in moved if src != dst], dropped)
    return relisted(graph, without(result, gone), move)


def rename_nodes(graph: Graph, request: Request, nodes: Nodes) -> Graph:
    asked = {nodes.number(node): each for node, each in _asked(request, "rename_node", "gets two names").items()}
    names = list(graph.names)
    for node, (_, (_, name)) in asked.items():
        names[node] = name
    _refuse_clashes(graph, names, asked)
    renamed = np.zeros(len(graph.ops), np.bool_)
    renamed[list(asked)] = True
    ops = {node: graph.ops.editable(node) for node in asked}
    for node, op in ops.items():
        op.name = names[node]
    # An op names its inputs and what it waits for.
    rewired = graph.rewired.copy()
    for links in (graph.edges, graph.controls):
        rewired[links.dst[renamed[links.src]]] = True
    result = replace(graph, ops=graph.ops.updated(ops), names=names, rewired=rewired)
    return relisted(graph, result, lambda entry: (entry.node, entry.port))


def _refuse_clashes(graph: Graph, names: list[str], asked: Mapping[int, Culprit]) -> None:
    wanted = {names[node] for node in asked}
    holders: dict[tuple[int, str], int] = {}
    for node in (node for node in graph.nodes.tolist() if names[node] in wanted):
        if not names[node] and node in asked:
            raise Conflict(f"{graph.names[node]!r} is given an empty name", [asked[node]])
        if (other := holders.setdefault((int(graph.graph_of[node]), names[node]), node)) != node:
            message = f"{graph.names[other]!r} and {graph.names[node]!r} would both be called {names[node]!r}"
            raise Conflict(message, [asked[each] for each in (other, node) if each in asked])


def _asked(request: Request, action: str, fault: str) -> dict[int, Culprit]:
    """The one row of that action for each node in its first column."""
    asked: dict[int, Culprit] = {}
    for row in request.rows[action]:
        if (other := asked.setdefault(row[0], (action, row))) != (action, row):
            raise Conflict(f"{request.name(row[0])} {fault}", [other, (action, row)])
    return asked


def _last_heirs(request: Request, asked: Mapping[int, Culprit]) -> dict[int, int]:
    """An heir may be replaced in turn."""
    heirs: dict[int, int] = {}
    for node in asked:
        trail: dict[int, None] = {}
        while node in asked and node not in heirs:
            if node in trail:
                raise Conflict(f"{request.name(node)} is to be replaced by itself", [asked[each] for each in trail])
            trail[node] = None
            node = asked[node][1][1]
        heirs.update(dict.fromkeys(trail, heirs.get(node, node)))
    return heirs
