"""The facts that belong to no node: options, and the attributes of graphs and of the model."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

import numpy as np

from graphlaw.analysis.facts import values
from graphlaw.analysis.facts.templates import Keys, Row
from graphlaw.datalog.keys import narrow
from graphlaw.datalog.symbols import Column, Symbols
from graphlaw.graph.model import Graph
from graphlaw.graph.options import in_force


def model_facts(graph: Graph, symbols: Symbols, relation: str, keys: Collection[str] | None) -> list[Column]:
    width, read = MODEL_RELATIONS[relation]
    rows = read(graph, None if keys is None else frozenset(keys))
    cells = [symbols.code(value) if isinstance(value, str) else value for row in rows for value in row]
    return [narrow(column.copy()) for column in np.array(cells, np.int64).reshape(-1, width).T]


def _of_graphs(kind: values.Values, graph: Graph, keys: Keys) -> Iterable[Row]:
    return ((g, *row) for g in range(graph.graph_count) for row in values.rows(kind, graph.graph_attrs(g), keys))


def _of_model(kind: values.Values, graph: Graph, keys: Keys) -> Iterable[Row]:
    return values.rows(kind, graph.model_attrs, keys)


def _option_items(graph: Graph, _: Keys) -> Iterable[Row]:
    return (
        (key, i, j, item.strip())
        for key, value in in_force(graph).items()
        for i, group in enumerate(value.split("|"))
        for j, item in enumerate(group.split(","))
        if item.strip()
    )


_KINDS: Mapping[str, tuple[int, values.Values]] = {
    "int": (2, values.integer_or_boolean),
    "str": (2, values.string),
    "ints": (3, values.integers),
    "strs": (3, values.strings),
}

MODEL_RELATIONS: Mapping[str, tuple[int, Callable[[Graph, Keys], Iterable[Row]]]] = {
    **{f"graph_attr_{name}": (1 + width, partial(_of_graphs, kind)) for name, (width, kind) in _KINDS.items()},
    **{f"model_attr_{name}": (width, partial(_of_model, kind)) for name, (width, kind) in _KINDS.items()},
    "main_graph": (1, lambda graph, _: [(0,)]),
    "option": (2, lambda graph, _: in_force(graph).items()),
    "option_item": (4, _option_items),
}
"""The width of each, and its rows."""
