"""A random graph with sets of members and queries, and its order by brute force."""

import random

import numpy as np

from graphlaw.analysis.order import NodeOrder
from graphlaw.formats import loads
from support.random_graphs import random_graph


def rows_of(result):
    return set(zip(*(column.tolist() for column in result), strict=True))


class Setting:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.graph = loads(random_graph(seed, races=0.3, size=25))
        self.order = NodeOrder.of_edges(self.graph)
        self.rank = {node: i for i, node in enumerate(self.order.ranked.tolist())}
        self.members, self.queries = (
            {(key, node) for key, share in enumerate((0.05, 0.3, 1)) for node in self.rank if rng.random() < share}
            for _ in range(2)
        )
        self.sides = {(node, rng.randrange(2), rng.randrange(2)) for node in self.rank if rng.random() < 0.5}
        self.owners = dict(zip(self.graph.subgraphs.graph.tolist(), self.graph.subgraphs.owner.tolist(), strict=True))
        a, b = (grid.ravel() for grid in np.meshgrid(self.graph.nodes, self.graph.nodes))
        holds = self.order.precedes(a, b)
        self.before = rows_of([a[holds], b[holds]])

    def lineage(self, node):
        """The node or owner that stands for it in each graph around it, innermost first."""
        graph = int(self.graph.graph_of[node])
        return {graph: node} | (self.lineage(self.owners[graph]) if graph in self.owners else {})

    def overlap(self, a, b):
        one, other = self.lineage(a), self.lineage(b)
        return next(one[graph] != other[graph] for graph in one if graph in other)

    def not_before(self, key, node):
        others = (member for each, member in self.members if each == key and (member, node) not in self.before)
        return sorted((member for member in others if self.overlap(member, node)), key=self.rank.get)

    def opposed(self, a, b):
        return any({(a, choice, side), (b, choice, 1 - side)} <= self.sides for choice in (0, 1) for side in (0, 1))
