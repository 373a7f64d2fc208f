"""A graph as the logic database sees it: the facts of facts.dl, the orders, and the algorithms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from operator import is_
from typing import TypeVar

import numpy as np

from graphlaw.algorithms.inheritance import LatestInheritance
from graphlaw.analysis.algorithms import ALGORITHMS, VITAL_OPERANDS, Call, ranks
from graphlaw.analysis.facts import sorting
from graphlaw.analysis.facts.model_facts import MODEL_RELATIONS, model_facts
from graphlaw.analysis.facts.op_facts import OP_RELATIONS
from graphlaw.analysis.facts.plan_facts import PLAN_RELATIONS, absent_types, plan_facts
from graphlaw.analysis.facts.source_facts import SOURCE_RELATIONS
from graphlaw.analysis.facts.templates import Templates
from graphlaw.analysis.order import NodeOrder
from graphlaw.datalog.keys import narrow
from graphlaw.datalog.symbols import Column, Symbols
from graphlaw.datalog.world import Followed, Operand, Relations
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.graph.attributes import CONSUMER_ORDER
from graphlaw.graph.model import Graph
from graphlaw.language.program import Relation
from graphlaw.language.types import Type

_UNREAD = -1
Value = TypeVar("Value")


class GraphWorld:
    """Extracts a relation when asked for it, in linear time. A Node is a node's number, and a Graph a graph's."""

    def __init__(self, graph: Graph, symbols: Symbols | None = None, previous: GraphWorld | None = None) -> None:
        """`previous` is the world of a graph that this one was rewritten from. What it has read is taken over."""
        self.graph = graph
        self.symbols: Symbols = symbols or (previous.symbols if previous else Symbols())
        self._templates: Templates = Templates(self.symbols)
        # Three codes for each node number, filled in on first use.
        self._name_codes, self._type_codes, self._template_codes = np.full((3, len(graph.ops)), _UNREAD, np.int32)
        self._orders: dict[str, tuple[Sequence[Column], NodeOrder]] = {}
        """The latest order of each name, with its steps."""
        self._inheritance = LatestInheritance()
        if previous and previous.symbols is self.symbols:
            self._take_over(previous)

    @cached_property
    def _edge_order(self) -> NodeOrder:
        """For a program that declares `precedes` or `rank` itself, or names an algorithm, without facts.dl."""
        return NodeOrder.of_edges(self.graph)

    @cached_property
    def links(self) -> sorting.Links:
        return sorting.Links(self.graph, self._op_facts("has_attr", [CONSUMER_ORDER])[0].tolist())

    def label(self, node: int) -> str:
        """The node's name, after that of its graph if another node has it too."""
        name = self.graph.names[node]
        return self._qualified(node) if name in self._repeated_names else name

    def name_like(self, whole: GraphWorld) -> None:
        """Makes `label` agree with that of a graph which this one is part of."""
        self._repeated_names = whole._repeated_names

    def facts(
        self, relation: str, keys: Collection[str] | None = None, order: Followed = None
    ) -> Sequence[Column] | None:
        if relation == "rank":
            return ranks(self._followed(order))
        if relation in OP_RELATIONS:
            return self._op_facts(relation, keys)
        if relation in PLAN_RELATIONS:
            return self._plan[relation]
        if relation in SOURCE_RELATIONS:
            return SOURCE_RELATIONS[relation](self.graph, self.symbols)
        if relation in MODEL_RELATIONS:
            return model_facts(self.graph, self.symbols, relation, keys)
        return _GRAPH_RELATIONS[relation](self) if relation in _GRAPH_RELATIONS else None

    def order(self, name: str, steps: Sequence[Column], relations: Relations) -> NodeOrder:
        known = self._orders.get(name)
        if not known or not all(map(np.array_equal, known[0], steps)) or known[1].has_constructed_values:
            key = _sort_key(self.graph, self.symbols, relations, relations[name].columns[0].type)
            known = self._orders[name] = steps, NodeOrder(self.graph, steps, name, lambda code: str(key(code)))
        return known[1]

    def builtin(self, relation: Relation) -> NodeOrder:
        if relation.name != "precedes" or len(relation.columns) != 2:
            hint = did_you_mean(relation.name, ["precedes"]) or "; to test an order, name it after 'follows'"
            raise GraphlawError(f"there is no built-in '{relation.name}' with {len(relation.columns)} columns{hint}")
        return self._edge_order

    def compute(
        self, relation: Relation, inputs: Sequence[Operand], order: Followed, relations: Relations
    ) -> Sequence[Column]:
        if not all(len(inputs[place]()[0]) for place in VITAL_OPERANDS.get(relation.algorithm, ())):
            return [self.graph.nodes[:0]] * len(relation.columns)
        key = _sort_key(self.graph, self.symbols, relations, relation.columns[0].type)
        call = Call(
            relation.name, self.graph, partial(self._followed, order), lambda: self.links, key, self._inheritance
        )
        return ALGORITHMS[relation.algorithm](call, *(operand() for operand in inputs))

    def _followed(self, order: Followed) -> NodeOrder:
        found = order() if order else self._edge_order
        assert isinstance(found, NodeOrder)
        return found

    def _take_over(self, previous: GraphWorld) -> None:
        old, new = previous.graph.ops.held, self.graph.ops.held
        same = slice(None) if old is new else np.flatnonzero(np.fromiter(map(is_, old, new), np.bool_))
        if _same_but_for_ops(previous.graph, self.graph):
            self._orders = dict(previous._orders)
        self._templates = previous._templates
        self._name_codes[same] = previous._name_codes[same]
        self._type_codes[same] = previous._type_codes[same]
        self._template_codes[same] = previous._template_codes[same]

    def _filled(self, codes: Column, values: Sequence[Value], encode: Callable[[Iterable[Value]], Column]) -> Column:
        """The codes of the live nodes."""
        nodes = self.graph.nodes
        unread = nodes[codes[nodes] == _UNREAD]
        codes[unread] = encode(map(values.__getitem__, unread.data))
        return codes[nodes]

    @cached_property
    def _live_templates(self) -> Column:
        codes, nodes, ops = self._template_codes, self.graph.nodes, self.graph.ops
        unread = nodes[codes[nodes] == _UNREAD]
        examples, example_of = ops.examples(unread)
        codes[unread] = self._templates.numbers(map(ops.held.__getitem__, examples.data))[example_of]
        return codes[nodes]

    @cached_property
    def _plan(self) -> Mapping[str, Sequence[Column]]:
        return plan_facts(self.graph, self.graph.nodes[self._templates.planned(self._live_templates)])

    def _op_facts(self, relation: str, keys: Collection[str] | None) -> list[Column]:
        wanted = None if keys is None else frozenset(keys)
        return self._templates.facts(OP_RELATIONS[relation], wanted, self.graph.nodes, self._live_templates)

    def _types(self) -> list[Column]:
        return [self.graph.nodes, self._filled(self._type_codes, self.graph.types, self.symbols.encode)]

    def _names(self) -> list[Column]:
        return [self.graph.nodes, self._filled(self._name_codes, self.graph.names, self.symbols.encode)]

    def _labels(self) -> list[Column]:
        nodes, names = self._names()
        return [np.tile(nodes, 2), np.concatenate([names, self.symbols.encode(map(self._qualified, nodes.tolist()))])]

    def _qualified(self, node: int) -> str:
        return f"{self.graph.graph_names[self.graph.graph_of[node]]}::{self.graph.names[node]}"

    @cached_property
    def _repeated_names(self) -> set[str]:
        if len(set(self.graph.names)) == len(self.graph.names):
            return set()
        uses = Counter(map(self.graph.names.__getitem__, self.graph.nodes.data))
        return {name for name, count in uses.items() if count > 1}


def _same_but_for_ops(old: Graph, new: Graph) -> bool:
    """As after a rewrite that only sets attributes. Then an order and its ranks still hold."""
    shared = all(map(is_, (old.edges, old.controls, old.subgraphs), (new.edges, new.controls, new.subgraphs)))
    named_alike = old.names == new.names and old.graph_names == new.graph_names
    return shared and named_alike and np.array_equal(old.nodes, new.nodes)


def written(
    graph: Graph, symbols: Symbols, relations: Relations, node: Callable[[int], str], type_: Type, code: int
) -> int | str:
    """A value as users read it, with each node as `node` calls it."""
    if not type_.is_opaque:
        return symbols.texts[code] if type_.base == "symbol" else code
    if code < 0:
        name, arguments = symbols.constructed(code)
        pairs = zip(relations[name].columns, arguments, strict=False)
        inner = (written(graph, symbols, relations, node, column.type, each) for column, each in pairs)
        return f"{name}({', '.join(map(str, inner))})"
    if type_.base == "Node":
        return node(code)
    return graph.graph_names[code] if type_.base == "Graph" else f"{type_.base}#{code}"


def _sort_key(graph: Graph, symbols: Symbols, relations: Relations, type_: Type) -> Callable[[int], int | str]:
    """Unlike a code, it does not depend on the order of a file."""

    def node(code: int) -> str:
        inner = graph.graph_of[code]
        return f"{graph.graph_names[inner]}::{graph.names[code]}" if inner else graph.names[code]

    return partial(written, graph, symbols, relations, node, type_)


def _with_places(values: Column) -> list[Column]:
    return [values, np.arange(len(values), dtype=np.int32)]


def _named_results(graph: Graph) -> list[Column]:
    outs: dict[tuple[int, str], set[int]] = {}
    for number in range(graph.graph_count):
        for name, _, out in (entry.rpartition(":") for entry in graph.results(number)):
            if out.isdecimal() and len(out) < 10:
                outs.setdefault((number, name), set()).add(int(out))
    nodes = graph.nodes if outs else graph.nodes[:0]
    rows = [
        (node, out)
        for node, number in zip(nodes.tolist(), graph.graph_of[nodes].tolist(), strict=True)
        for out in outs.get((number, graph.names[node]), ())
    ]
    return list(np.array(rows, np.int32).reshape(-1, 2).T.copy())


_GRAPH_RELATIONS: Mapping[str, Callable[[GraphWorld], Sequence[Column]]] = {
    "node": GraphWorld._types,
    "name": GraphWorld._names,
    "node_label": GraphWorld._labels,
    "node_id": lambda world: [world.graph.nodes, narrow(world.graph.ids[world.graph.nodes])],
    "in_graph": lambda world: [world.graph.nodes, world.graph.graph_of[world.graph.nodes]],
    "position": lambda world: _with_places(sorting.listed(world.graph)),
    "graph_name": lambda world: _with_places(world.symbols.encode(world.graph.graph_names))[::-1],
    "root": lambda world: [sorting.roots(world.graph)],
    "subgraph": lambda world: world.graph.subgraphs,
    "named_result": lambda world: _named_results(world.graph),
    "file_format": lambda world: [world.symbols.encode([world.graph.origin.format])],
    "absent_type": lambda world: [world.symbols.encode(absent_types(world.graph))],
    "edge": lambda world: world.graph.edges,
    "control": lambda world: world.graph.controls,
    "consumer_order": lambda world: world.links.consumer_order(),
    "loops_back": lambda world: [world.graph.nodes[world.graph.loops_back[world.graph.nodes]]],
}
