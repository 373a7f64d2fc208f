"""Two graphs as one, so that rules can compare them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from graphlaw.graph import options
from graphlaw.graph.cycles import dependencies
from graphlaw.graph.model import Controls, Edges, Graph, Ids, Subgraphs
from graphlaw.graph.ops import Ops
from graphlaw.graph.schema import ModelDef


class SideBySide(NamedTuple):
    """The nodes and graphs of the first keep their numbers, and those of the second follow. No op is copied.

    Last come the ends: for each graph, one empty node that waits for all its other nodes.
    """

    graph: Graph
    ends: Ids
    """By graph number."""


def side_by_side(first: Graph, second: Graph) -> SideBySide:
    shift, graph_shift = len(first.ops), len(first.shell.graph)
    shell = ModelDef(graph=[*first.shell.graph, *second.shell.graph], attr={**second.model_attrs, **first.model_attrs})
    graphs = np.arange(len(shell.graph), dtype=np.int32)
    ends = graphs + (shift + len(second.ops))
    graph_of = np.concatenate([first.graph_of, second.graph_of + graph_shift, graphs])
    last = np.concatenate([_last_nodes(first), _last_nodes(second) + shift])
    blank = np.zeros(len(ends), np.bool_)
    controls = _stacked(first.controls, second.controls, (shift, shift))
    both = Graph(
        origin=second.origin,
        shell=shell,
        ops=first.ops + second.ops + Ops([b""] * len(ends)),
        names=[*first.names, *second.names, *[""] * len(ends)],
        types=[*first.types, *second.types, *[""] * len(ends)],
        ids=np.concatenate([first.ids, second.ids, blank]),
        graph_of=graph_of,
        rewired=np.concatenate([first.rewired, second.rewired, ~blank]),
        loops_back=np.concatenate([first.loops_back, second.loops_back, blank]),
        nodes=np.concatenate([first.nodes, second.nodes + shift, ends]),
        edges=Edges(*_stacked(first.edges, second.edges, (shift, 0, shift, 0))),
        controls=Controls(*_stacked(tuple(controls), (last, ends[graph_of[last]]), (0, 0))),
        subgraphs=Subgraphs(*_stacked(first.subgraphs, second.subgraphs, (shift, 0, graph_shift))),
        options=options.shared(first, second),
    )
    return SideBySide(both, ends)


def _stacked(upper: tuple[Ids, ...], lower: tuple[Ids, ...], shifts: tuple[int, ...]) -> list[Ids]:
    return [np.concatenate([top, bottom + shift]) for top, bottom, shift in zip(upper, lower, shifts, strict=True)]


def _last_nodes(graph: Graph) -> Ids:
    """The nodes from which no path leads on. One that loops back cannot be waited for, and so does not count."""
    src, dst = dependencies(graph)
    leads_on = graph.loops_back.copy()
    leads_on[src[~graph.loops_back[dst]]] = True
    return graph.nodes[~leads_on[graph.nodes]]
