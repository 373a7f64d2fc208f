"""The algorithms behind `group` and `tailing`, against their definitions on seeded random graphs."""

import random

import numpy as np
import pytest

from graphlaw.analysis.algorithms.acyclic import acyclic_edges
from graphlaw.analysis.algorithms.flood import first_seed, unreached_seeds
from graphlaw.analysis.order.precedence import Order
from graphlaw.formats import loads

SIZE = 10


def order_of(edges):
    lines = []
    for node in range(SIZE):
        earlier = ", ".join(f"n{a}" for a, b in edges if b == node)
        lines.append(f"n{node} = NoOp() {earlier and 'after'} {earlier}")
    return Order(loads("\n".join(lines)))


def columns(rows, width):
    return list(np.array(list(rows), np.int32).reshape(-1, width).T)


def rows_of(result):
    return set(zip(*(column.tolist() for column in result), strict=True))


def below(edges, start):
    reached = {b for a, b in edges if a == start}
    while more := {b for a, b in edges if a in reached} - reached:
        reached |= more
    return reached


def pairs(rng, count):
    return {(rng.randrange(SIZE), rng.randrange(SIZE)) for _ in range(count)}


@pytest.mark.parametrize("seed", range(40))
def test_seeds_flood_by_turn_and_then_by_name(seed):
    rng = random.Random(seed)
    steps = {key: pairs(rng, 9) for key in (0, 1)}
    seeds = [(node, rng.randrange(2), rng.randrange(3)) for node in rng.sample(range(SIZE), 5)]
    first, unreached, taken = {}, set(), set()
    for node, key, _ in sorted(seeds, key=lambda row: (row[2], row[0])):
        first = dict.fromkeys(below(steps[key], node), node) | first
        if node not in taken:
            unreached.add((node,))
            taken |= below(steps[key], node)

    given = order_of([]), columns(seeds, 3), columns(((key, *step) for key in steps for step in steps[key]), 3)

    assert rows_of(first_seed(*given)) == set(first.items())
    assert rows_of(unreached_seeds(*given)) == unreached


@pytest.mark.parametrize("seed", range(40))
def test_an_edge_is_left_out_exactly_when_it_would_close_a_cycle_with_those_taken(seed):
    rng = random.Random(seed)
    old, proposed = {(a, b) for a, b in pairs(rng, 16) if a < b}, pairs(rng, 8)

    taken = rows_of(acyclic_edges(order_of(old), columns(proposed, 2)))

    assert taken == {(a, b) for a, b in proposed if a != b and a not in below(old | taken, b)}
