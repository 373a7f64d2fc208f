"""Restricting a graph to what some of its nodes need."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace

import numpy as np

from graphlaw.algorithms.search import Search
from graphlaw.errors import GraphlawError
from graphlaw.graph.cycles import dependencies
from graphlaw.graph.hints import name_hint
from graphlaw.graph.model import Controls, Edges, Graph, Mask, Subgraphs


def restrict(graph: Graph, names: Iterable[str], producers: Mapping[str, str]) -> Graph:
    """The named nodes of the root graph, their data and control ancestors, and the whole subgraphs of all these.

    The outputs of the named nodes become named results, so that no rewrite takes them for unused.
    `producers` gives the node behind each further name of a tensor.
    """
    in_root = {graph.names[node]: node for node in graph.nodes[graph.graph_of[graph.nodes] == 0].tolist()}
    in_root = {tensor: in_root[node] for tensor, node in producers.items()} | in_root
    goals = [_find(name, in_root, graph) for name in names]
    needed = _needed(graph, goals)
    kept, kept_graphs = needed[: len(graph.ops)], needed[len(graph.ops) :]
    kept_graphs[0] = True
    new_number = (np.cumsum(kept_graphs) - 1).astype(np.int32)
    shell = deepcopy(graph.shell)
    shell.ClearField("graph")
    shell.graph.extend(graph.shell.graph[number] for number in np.flatnonzero(kept_graphs).tolist())
    results = [f"{graph.names[node]}:{out}" for node in goals for out in range(len(graph.ops[node].output_desc))]
    shell.graph[0].output[:] = list(dict.fromkeys([*shell.graph[0].output, *results]))
    owner, branch, subgraph = (column[kept[graph.subgraphs.owner]] for column in graph.subgraphs)
    return replace(
        graph,
        shell=shell,
        graph_of=new_number[graph.graph_of],
        nodes=graph.nodes[kept[graph.nodes]],
        edges=Edges(*(column[kept[graph.edges.dst]] for column in graph.edges)),
        controls=Controls(*(column[kept[graph.controls.dst]] for column in graph.controls)),
        subgraphs=Subgraphs(owner, branch, new_number[subgraph]),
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


def _needed(graph: Graph, goals: list[int]) -> Mask:
    """A mask over the nodes and, after them, the graphs: an owner needs its subgraphs, and a subgraph all its nodes."""
    first_graph = len(graph.ops)
    size = first_graph + len(graph.shell.graph)
    src, dst = dependencies(graph)
    needs = Search(
        size,
        np.concatenate([dst, graph.subgraphs.owner, graph.graph_of[graph.nodes] + first_graph]),
        np.concatenate([src, graph.subgraphs.graph + first_graph, graph.nodes]),
    )
    needed = np.zeros(size, np.bool_)
    needed[needs.closure(goals)] = True
    return needed
