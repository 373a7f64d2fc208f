"""Which of a graph's nodes run before which, by the rows of some relation."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, distinct, places
from graphlaw.algorithms.order import Cycle, Order
from graphlaw.digests import blake2b
from graphlaw.errors import GraphlawError
from graphlaw.graph.cycles import forward_dependencies, spell_cycle
from graphlaw.graph.model import Graph

_QUICKLY_RANKED = 256


class NodeOrder:
    """An order on values of the type Node: the graph's nodes, and the constructed values that the steps hold.

    `dense` is the same order on numbers. A node keeps its own, and the constructed values get those that follow.
    """

    def __init__(self, graph: Graph, steps: Sequence[Column], name: str, spell: Callable[[int], str]) -> None:
        self.graph = graph
        self.spell = spell
        self._made = distinct(np.concatenate([codes[codes < 0] for codes in steps]))
        self.size = len(graph.ops) + len(self._made)
        owner_of = np.full(self.size, -1, np.int32)
        inner, owners, _ = nesting(graph)
        owner_of[inner] = owners
        try:
            src, dst = self.numbered(steps, 0, 1)
            self.dense = Order(src, dst, owner_of)
        except Cycle as cycle:
            nodes = spell_cycle(self.codes(np.array(cycle.nodes)).tolist(), spell)
            raise GraphlawError(f"{graph.origin.path}: '{name}' is no order, since it has the cycle {nodes}") from None

    @classmethod
    def of_edges(cls, graph: Graph) -> "NodeOrder":
        return cls(graph, forward_dependencies(graph), "edge", graph.names.__getitem__)

    def numbered(self, columns: Sequence[Column], *of_nodes: int) -> list[Column]:
        """With numbers in the columns `of_nodes`, and without the rows that have a value there that the order lacks."""
        columns = [self._numbers(column) if i in of_nodes else column for i, column in enumerate(columns)]
        known = np.all([columns[i] >= 0 for i in of_nodes], axis=0)
        return columns if known.all() else [column[known] for column in columns]

    def codes(self, numbers: Column) -> Column:
        if not len(self._made):
            return numbers
        past = numbers - len(self.graph.ops)
        return np.where(past < 0, numbers, self._made[np.maximum(past, 0)])

    def precedes(self, a: Column, b: Column) -> Mask:
        a, b = self._numbers(a), self._numbers(b)
        holds: Mask = (a >= 0) & (b >= 0)
        if holds.all():
            return self.dense.precedes(a, b)
        holds[holds] = self.dense.precedes(a[holds], b[holds])
        return holds

    def path(self, a: int, b: int) -> list[int]:
        """A shortest path from a to b, with each owner whose border it crosses. Empty unless a precedes b."""
        ends = self._numbers(np.array([a, b])).tolist()
        path: list[int] = self.codes(np.array(self.dense.path(*ends) if min(ends) >= 0 else [], np.int32)).tolist()
        return path

    @property
    def has_constructed_values(self) -> bool:
        return bool(len(self._made))

    @property
    def is_quickly_ranked(self) -> bool:
        return self.size <= _QUICKLY_RANKED or "ranked" in vars(self)

    @cached_property
    def ranked(self) -> Column:
        """The numbers in the topological order that always goes on with the least name, then the least graph name."""
        if len(self._made):
            return self._by_least_name()
        # Other analyses of the graph mostly have the same order.
        dense = self.dense
        key = tuple(blake2b(column.data).digest() for column in (dense.start, dense.dag.src, dense.dag.dst))
        if key not in self.graph.memo:
            self.graph.memo[key] = self._by_least_name()
        numbers: Column = self.graph.memo[key]
        return numbers

    @cached_property
    def rank(self) -> Column:
        """The place of each number in `ranked`."""
        rank = np.zeros(self.size, np.int64)
        rank[self.ranked] = np.arange(len(self.ranked))
        return rank

    def _by_least_name(self) -> Column:
        graph = self.graph
        graph_place = places(np.array(sorted(range(graph.graph_count), key=graph.graph_names.__getitem__)))
        by_graph = [*np.argsort(graph_place[graph.graph_of]).tolist(), *range(len(graph.ops), self.size)]
        names = [*graph.names, *map(self.spell, self._made.tolist())]
        numbers = self.dense.sorted_by(places(np.array(sorted(by_graph, key=names.__getitem__), np.int32)))
        exists = np.arange(self.size) >= len(graph.ops)
        exists[graph.nodes] = True
        return numbers[exists[numbers]]

    def _numbers(self, codes: Column) -> Column:
        """-1 for a value that the order lacks, such as a node that an action is yet to add."""
        count = len(self.graph.ops)
        if codes.min(initial=0) >= 0 and codes.max(initial=0) < count:
            return codes
        numbers = np.where((codes >= 0) & (codes < count), codes, -1)
        if len(self._made):
            place = np.minimum(self._made.searchsorted(codes), len(self._made) - 1)
            return np.where(self._made[place] == codes, count + place, numbers)
        return numbers


def nesting(graph: Graph) -> list[Column]:
    """Rows (n, owner, g): n lies directly in the subgraph g of owner."""
    owner_of_graph = np.full(graph.graph_count, -1, np.int32)
    owner_of_graph[graph.subgraphs.graph] = graph.subgraphs.owner
    inner = graph.nodes[owner_of_graph[graph.graph_of[graph.nodes]] >= 0]
    return [inner, owner_of_graph[graph.graph_of[inner]], graph.graph_of[inner]]
