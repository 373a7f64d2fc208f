"""The facts of source.dl."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress

import numpy as np

from graphlaw.datalog.symbols import Column, Symbols
from graphlaw.graph.model import Graph, Ids
from graphlaw.graph.sources import Sources
from graphlaw.graph.steps import Runs

_Facts = Callable[[Graph, Symbols], Sequence[Column]]
_NONE = np.zeros(0, np.int32)


def _of_read_nodes(width: int, columns: Callable[[Ids, Sources, Symbols], Sequence[Column]]) -> _Facts:
    def facts(graph: Graph, symbols: Symbols) -> Sequence[Column]:
        if graph.sources is None:
            return [_NONE] * width
        return columns(graph.nodes[graph.nodes < len(graph.sources.names)], graph.sources, symbols)

    return facts


def _texts(nodes: Ids, texts: list[str], symbols: Symbols) -> list[Column]:
    given = list(map(bool, texts))
    return [nodes[np.array(given, np.bool_)], symbols.encode(compress(texts, given))]


def _names(nodes: Ids, sources: Sources, symbols: Symbols) -> list[Column]:
    return _texts(nodes, [sources.names[node] for node in nodes.tolist()], symbols)


def _functions(nodes: Ids, sources: Sources, symbols: Symbols) -> list[Column]:
    return _texts(nodes, [sources.functions[number] for number in sources.graph_of[nodes].tolist()], symbols)


def _lines(nodes: Ids, sources: Sources, _: Symbols) -> list[Column]:
    known = nodes[sources.lines[nodes] > 0]
    return [known, sources.lines[known]]


def _sole_steps(graph: Graph, _: Symbols) -> Sequence[Column]:
    return Runs(graph, graph.steps).sole_steps() if graph.steps and len(graph.steps.each) > 1 else [_NONE] * 2


SOURCE_RELATIONS: Mapping[str, _Facts] = {
    "exported_by": lambda graph, symbols: [symbols.encode(filter(None, [graph.origin.exporter]))],
    "source_name": _of_read_nodes(2, _names),
    "source_function": _of_read_nodes(2, _functions),
    "source_line": _of_read_nodes(2, _lines),
    "made_by_reader": _of_read_nodes(1, lambda nodes, sources, _: [nodes[sources.made_up[nodes]]]),
    "only_in_step": _sole_steps,
}
