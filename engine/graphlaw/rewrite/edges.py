"""Linking inputs, inserting nodes, and adding and dropping control edges."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from graphlaw.graph.model import Controls, Edges, Graph, Ids, Mask
from graphlaw.rewrite.nodes import Nodes
from graphlaw.rewrite.request import Conflict, Culprit, Request

Pair = tuple[int, int]
"""A node and one of its ports, or the two ends of a control edge."""


class Wiring:
    """`graph` is that of `nodes` with the request's edges."""

    def __init__(self, request: Request, nodes: Nodes) -> None:
        self._request, self._nodes = request, nodes
        self._input_count, self._output_count = cache(nodes.input_count), cache(nodes.output_count)
        self._feeds: dict[Pair, tuple[Pair, Culprit]] = {}
        for row in request.rows["link"]:
            self._feed(row[2:], row[:2], ("link", row))
        self._insert()
        number = nodes.number
        feeds = {(number(dst), slot): (number(src), out) for (dst, slot), ((src, out), _) in self._feeds.items()}
        self.graph = rewire(nodes.graph, feeds, *self._controls())

    def _feed(self, target: Pair, source: Pair, culprit: Culprit) -> None:
        name = self._request.name
        self._check_port("output", source, self._output_count(source[0]), culprit)
        self._check_port("input", target, self._input_count(target[0]), culprit)
        self._check_one_graph(source[0], target[0], culprit)
        other, rival = self._feeds.setdefault(target, (source, culprit))
        if other != source:
            raise Conflict(
                f"input {target[1]} of {name(target[0])} is fed from both output {other[1]} of {name(other[0])} "
                f"and output {source[1]} of {name(source[0])}",
                [rival, culprit],
            )

    def _check_port(self, side: str, port: Pair, count: int, culprit: Culprit) -> None:
        if not 0 <= port[1] < count:
            raise Conflict(f"{self._request.name(port[0])} has no {side} {port[1]}", [culprit])

    def _check_one_graph(self, src: int, dst: int, culprit: Culprit) -> None:
        graph_of, number, name = self._nodes.graph.graph_of, self._nodes.number, self._request.name
        if graph_of[number(src)] != graph_of[number(dst)]:
            raise Conflict(f"no edge can lead from {name(src)} to {name(dst)}, which is in another graph", [culprit])

    def _insert(self) -> None:
        """An insertion before a new node's input waits for the link or insertion that feeds that input."""
        waiting = self._insertions()
        sources = _sources(self._request.graph, [target for target in waiting if target[0] >= 0])
        sources |= {target: source for target, (source, _) in self._feeds.items()}
        ready = [target for target in waiting if target in sources]
        inserted: dict[Pair, tuple[Pair, Culprit]] = {}
        for target in ready:
            node = waiting.pop(target)
            culprit = ("insert_node", (node, *target))
            self._feed((node, 0), sources[target], culprit)
            self._check_port("output", (node, 0), self._output_count(node), culprit)
            inserted[target] = ((node, 0), culprit)
            if (node, 0) in waiting and (node, 0) not in sources:
                sources[node, 0] = sources[target]
                ready.append((node, 0))
        for (dst, slot), node in waiting.items():
            name = self._request.name
            message = f"no edge leads into input {slot} of {name(dst)}, where {name(node)} is to go"
            raise Conflict(message, [("insert_node", (node, dst, slot))])
        self._feeds |= inserted

    def _insertions(self) -> dict[Pair, int]:
        name = self._request.name
        insertions: dict[Pair, int] = {}
        for row in self._request.rows["insert_node"]:
            node, dst, slot = row
            if node >= 0:
                raise Conflict(f"{name(node)} is inserted, but is not a new node", [("insert_node", row)])
            self._check_port("input", (dst, slot), self._input_count(dst), ("insert_node", row))
            if (other := insertions.setdefault((dst, slot), node)) != node:
                raise Conflict(
                    f"both {name(other)} and {name(node)} are put before input {slot} of {name(dst)}",
                    [("insert_node", (other, dst, slot)), ("insert_node", row)],
                )
        return insertions

    def _controls(self) -> tuple[list[Pair], list[Pair]]:
        name, number = self._request.name, self._nodes.number
        added, dropped = self._request.rows["add_control"], self._request.rows["drop_control"]
        for row in set(added).intersection(dropped):
            message = f"the control edge from {name(row[0])} to {name(row[1])} is both added and dropped"
            raise Conflict(message, [("add_control", row), ("drop_control", row)])
        for src, dst in added:
            self._check_one_graph(src, dst, ("add_control", (src, dst)))
        return [(number(a), number(b)) for a, b in added], [(number(a), number(b)) for a, b in dropped]


def rewire(graph: Graph, feeds: Mapping[Pair, Pair], added: Collection[Pair], dropped: Collection[Pair]) -> Graph:
    """Feeds those inputs from those outputs, and adds and drops those control edges. New edges go last."""
    edges, controls, rewired = graph.edges, graph.controls, graph.rewired.copy()
    if feeds:
        dst, slot, src, out = _columns(sorted((*target, *source) for target, source in feeds.items()), 4)
        kept = ~_among(edges.dst, edges.slot, dst, slot)
        edges = Edges(*(np.append(old[kept], new) for old, new in zip(edges, (src, out, dst, slot), strict=True)))
        rewired[dst] = True
    if dropped:
        gone = _among(*controls, *_columns(dropped, 2))
        rewired[controls.dst[gone]] = True
        controls = Controls(controls.src[~gone], controls.dst[~gone])
    if added:
        src, dst = _columns(sorted(added, key=lambda edge: (edge[1], graph.names[edge[0]])), 2)
        absent = ~_among(src, dst, *controls)
        rewired[dst[absent]] = True
        controls = Controls(np.append(controls.src, src[absent]), np.append(controls.dst, dst[absent]))
    return replace(graph, edges=edges, controls=controls, rewired=rewired)


def without(graph: Graph, gone: Mask) -> Graph:
    """Drops these nodes, which no other node follows any more, and the edges into them."""
    edges, controls = ~gone[graph.edges.dst], ~gone[graph.controls.dst]
    return replace(
        graph,
        nodes=graph.nodes[~gone[graph.nodes]],
        edges=Edges(*(column[edges] for column in graph.edges)),
        controls=Controls(*(column[controls] for column in graph.controls)),
    )


def rows_of(columns: Edges | Controls, selected: Mask) -> Iterator[tuple[int, ...]]:
    return zip(*(column[selected].tolist() for column in columns), strict=True)


def _sources(graph: Graph, targets: Collection[Pair]) -> dict[Pair, Pair]:
    """What feeds those of these inputs that are connected."""
    asked = _among(graph.edges.dst, graph.edges.slot, *_columns(targets, 2))
    return {(dst, slot): (src, out) for src, out, dst, slot in rows_of(graph.edges, asked)}


def _columns(rows: Iterable[tuple[int, ...]], width: int) -> list[Ids]:
    return list(np.array(list(rows), np.int32).reshape(-1, width).T)


def _among(a: Ids, b: Ids, known_a: Ids, known_b: Ids) -> Mask:
    """Which pairs (a, b) are known ones."""
    known, pairs = np.append(np.sort(_packed(known_a, known_b)), -1), _packed(a, b)
    found: Mask = known[known[:-1].searchsorted(pairs)] == pairs
    return found


def _packed(high: Ids, low: Ids) -> NDArray[np.int64]:
    return np.add(np.left_shift(high, 32, dtype=np.int64), low)
