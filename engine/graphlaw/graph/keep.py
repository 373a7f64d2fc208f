"""Restricting a graph to what some of its nodes need."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from graphlaw.algorithms.search import Closure
from graphlaw.errors import GraphlawError
from graphlaw.graph.cycles import dependencies
from graphlaw.graph.hints import name_hint
from graphlaw.graph.model import Controls, Edges, Graph, Ids, Mask, Subgraphs


def restrict(graph: Graph, names: Iterable[str], producers: Mapping[str, str]) -> Graph:
    """The named nodes of the root graph, their data and control ancestors, and the whole subgraphs of all these.

    The outputs of the named nodes become named results, so that no rewrite takes them for unused.
    `producers` gives the node behind each further name of a tensor.
    """
    in_root = {graph.names[node]: node for node in graph.nodes[graph.graph_of[graph.nodes] == 0].tolist()}
    in_root = {tensor: in_root[node] for tensor, node in producers.items()} | in_root
    goals = [_find(name, in_root, graph) for name in names]
    return needed_for(graph, goals)


def needed_for(graph: Graph, goals: Sequence[int]) -> Graph:
    """Like `restrict`, for nodes given by number."""
    size, needer, needed = needs(graph)
    reached = np.zeros(size, np.bool_)
    reached[Closure(size, needer, needed).of(goals)] = True
    kept, kept_graphs = with_nodes(graph, reached[: len(graph.ops)]), reached[len(graph.ops) :]
    kept_graphs[0] = True
    new_number = (np.cumsum(kept_graphs) - 1).astype(np.int32)
    shell = deepcopy(graph.shell)
    shell.ClearField("graph")
    shell.graph.extend(graph.shell.graph[number] for number in np.flatnonzero(kept_graphs).tolist())
    results = [f"{graph.names[node]}:{out}" for node in goals for out in range(len(graph.ops[node].output_desc))]
    shell.graph[0].output[:] = list(dict.fromkeys([*shell.graph[0].output, *results]))
    subgraphs = kept.subgraphs._replace(graph=new_number[kept.subgraphs.graph])
    return replace(kept, shell=shell, graph_of=new_number[graph.graph_of], subgraphs=subgraphs)


def with_nodes(graph: Graph, kept: Mask) -> Graph:
    """Only those nodes, which include all that they need. Every graph stays, if only empty."""
    return replace(
        graph,
        nodes=graph.nodes[kept[graph.nodes]],
        edges=Edges(*(column[kept[graph.edges.dst]] for column in graph.edges)),
        controls=Controls(*(column[kept[graph.controls.dst]] for column in graph.controls)),
        subgraphs=Subgraphs(*(column[kept[graph.subgraphs.owner]] for column in graph.subgraphs)),
    )


def needs(graph: Graph) -> tuple[int, Ids, Ids]:
    """The number of vertices, which are the nodes and then the graphs, and an edge from each to each that it needs.

    An owner needs its subgraphs, and a subgraph all its nodes.
    """
    first_graph = len(graph.ops)
    src, dst = dependencies(graph)
    inner = graph.nodes[graph.graph_of[graph.nodes] != 0]
    return (
        first_graph + len(graph.shell.graph),
        np.concatenate([dst, graph.subgraphs.owner, graph.graph_of[inner] + first_graph]),
        np.concatenate([src, graph.subgraphs.graph + first_graph, inner]),
    )


def _find(name: str, in_root: dict[str, int], graph: Graph) -> int:
    """The node that a name such as `loss`, `loss:0` or `^train` stands for."""
    bare = re.sub(r"^\^|:-?\d+$", "", name)
    for candidate in (name, bare):
        if candidate in in_root:
            return in_root[candidate]
    if bare in graph.names:
        raise GraphlawError(f"{graph.origin.path}: cannot keep {name!r}, which lies in a subgraph; name its owner")
    raise GraphlawError(f"{graph.origin.path}: there is no node {name!r} to keep{name_hint(bare, in_root)}")
