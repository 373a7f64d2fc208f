"""The algorithms behind the memory library, against their definitions."""

import random

import numpy as np
import pytest

from graphlaw.algorithms.ancestors import MOST_ANCESTORS
from graphlaw.analysis.order import NodeOrder
from graphlaw.formats import loads
from support.algorithms import computed
from support.random_graphs import random_graph


@pytest.fixture(autouse=True)
def ranked_late_for_odd_seeds(request, monkeypatch):
    if getattr(request.node, "callspec", None) and request.node.callspec.params["seed"] % 2:
        monkeypatch.setattr(NodeOrder, "is_quickly_ranked", False)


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


@pytest.mark.parametrize("seed", range(8))
def test_the_straggler_is_the_last_member_that_need_not_have_run(seed):
    setting = Setting(seed)
    expected = {(key, node, late[-1]) for key, node in setting.queries if (late := setting.not_before(key, node))}
    assert set(computed("straggler", setting.graph, setting.members, setting.queries)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_the_straggler_lies_on_no_opposite_side(seed):
    setting = Setting(seed)
    late = {
        query: [m for m in setting.not_before(*query) if not setting.opposed(m, query[1])] for query in setting.queries
    }
    expected = {(*query, members[-1]) for query, members in late.items() if members}
    assert set(computed("straggler", setting.graph, setting.members, setting.queries, setting.sides)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_one_unordered_member_is_the_nearest_that_can_overlap(seed):
    setting = Setting(seed)
    expected = set()
    for key, node in setting.queries:
        free = [m for m in setting.not_before(key, node) if (node, m) not in setting.before]
        free = [m for m in free if not setting.opposed(m, node)]
        later = [m for m in free if setting.rank[m] > setting.rank[node]]
        expected |= {(key, node, member) for member in later[:1] or free[-1:]}
    assert set(computed("one_unordered", setting.graph, setting.members, setting.queries, setting.sides)) == expected


def closure(edges):
    above = {vertex: {vertex} for edge in edges for vertex in edge}
    for parent, child in sorted(edges):
        above[child] |= above[parent]
    return above


def random_edges(seed, size):
    rng = random.Random(seed)
    return {
        (rng.randrange(max(0, child - 6), child), child) for child in range(1, size) for _ in range(rng.randrange(3))
    }


def test_few_ancestors_are_exact():
    edges = random_edges(0, MOST_ANCESTORS)
    expected = {(vertex, ancestor) for vertex, above in closure(edges).items() for ancestor in above}
    assert set(computed("coarse_ancestors", None, edges)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_vertices_with_a_common_ancestor_keep_one_when_classes_are_merged(seed):
    edges = random_edges(seed, 150) | {(i, i + 2) for i in range(0, 80, 2)}
    exact, found = closure(edges), {}
    for vertex, ancestor in set(computed("coarse_ancestors", None, edges)):
        found.setdefault(vertex, set()).add(ancestor)
    assert max(map(len, found.values())) <= MOST_ANCESTORS < max(map(len, exact.values()))
    assert all(found[a] & found[b] for a in exact for b in exact if exact[a] & exact[b])


def test_a_cycle_of_ancestors_is_one_class():
    found = computed("ancestors", None, {(0, 1), (1, 2), (2, 1), (2, 3)})
    assert {vertex for vertex, _ in found} == {0, 1, 2, 3}
    assert len({ancestor for _, ancestor in found}) == 1
