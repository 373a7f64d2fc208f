"""The built-in `concurrent`, against a test of every pair."""

import random

import numpy as np
import pytest

from graphlaw.analysis.order import NodeOrder
from graphlaw.formats import loads
from support.algorithms import computed
from support.random_graphs import random_graph


@pytest.mark.parametrize("seed", range(25))
def test_gives_exactly_the_unordered_pairs_of_each_key(seed):
    rng = random.Random(seed)
    graph = loads(random_graph(seed, races=seed % 3 / 4, size=20))
    order, nodes = NodeOrder.of_edges(graph), graph.nodes.tolist()
    members = {(rng.choice([-7, 0, 3]), rng.choice(nodes)) for _ in range(seed * 3)}
    queries = {(rng.choice([-7, 0, 5]), rng.choice(nodes)) for _ in range(40)}

    def ordered(a, b):
        return a == b or order.precedes(np.array([a, b]), np.array([b, a])).any()

    expected = [(key, n, m) for key, n in queries for other, m in members if key == other and not ordered(n, m)]
    assert computed("concurrent", graph, members, queries) == sorted(expected)
