"""The algorithms behind `group` and `tailing`, against their definitions on seeded random graphs."""

import random

import pytest

from graphlaw.formats import loads
from support.algorithms import computed

SIZE = 10


def graph_of(edges):
    lines = []
    for node in range(SIZE):
        earlier = ", ".join(f"n{a}" for a, b in edges if b == node)
        lines.append(f"n{node} = NoOp() {earlier and 'after'} {earlier}")
    return loads("\n".join(lines))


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

    given = graph_of([]), seeds, [(key, *step) for key in steps for step in steps[key]]

    assert set(computed("first_seed", *given)) == set(first.items())
    assert set(computed("unreached_seeds", *given)) == unreached


@pytest.mark.parametrize("seed", range(40))
def test_an_edge_is_left_out_exactly_when_it_would_close_a_cycle_with_those_taken(seed):
    rng = random.Random(seed)
    old, proposed = {(a, b) for a, b in pairs(rng, 16) if a < b}, pairs(rng, 8)

    taken = set(computed("acyclic_edges", graph_of(old), proposed))

    assert taken == {(a, b) for a, b in proposed if a != b and a not in below(old | taken, b)}
