"""The built-in `concurrent`, against a test of every pair."""

import random

import numpy as np
import pytest

from graphlaw.analysis.algorithms.concurrent import concurrent
from graphlaw.analysis.order.precedence import Order
from graphlaw.formats import loads
from support.random_graphs import random_graph


def columns(rows):
    return list(np.array(sorted(rows), np.int32).reshape(-1, 2).T)


@pytest.mark.parametrize("seed", range(25))
def test_gives_exactly_the_unordered_pairs_of_each_key(seed):
    rng = random.Random(seed)
    graph = loads(random_graph(seed, races=seed % 3 / 4, size=20))
    order, nodes = Order(graph), graph.nodes.tolist()
    members = {(rng.choice([-7, 0, 3]), rng.choice(nodes)) for _ in range(seed * 3)}
    queries = {(rng.choice([-7, 0, 5]), rng.choice(nodes)) for _ in range(40)}

    def ordered(a, b):
        return a == b or order.precedes(np.array([a, b]), np.array([b, a])).any()

    expected = [(key, n, m) for key, n in queries for other, m in members if key == other and not ordered(n, m)]
    found = concurrent(order, columns(members), columns(queries))
    assert sorted(zip(*(column.tolist() for column in found), strict=True)) == sorted(expected)
