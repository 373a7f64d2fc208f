"""What holds of the safe policy on any graph, tried on seeded random ones."""

import random

import pytest

import graphlaw
from graphlaw.formats.build import from_model
from graphlaw.formats.ge.writer import to_model
from support.oracle import violations
from support.random_graphs import random_graph

SEEDS = range(24)


def sample(seed):
    return graphlaw.loads(random_graph(seed, races=0.3 * (seed % 2)))


def shuffled(graph, seed):
    model = to_model(graph)
    for each in model.graph:
        ops = random.Random(seed).sample(list(each.op), len(each.op))
        del each.op[:]
        each.op.extend(ops)
    return from_model(model)


def wiring(graph):
    return {
        (each.name, op.name): (op.type, [text for text in op.input if not text.endswith(":-1")], set(op.input))
        for each in to_model(graph).graph
        for op in each.op
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_rw_is_sound_and_leaves_only_races_and_nothing_to_do(seed):
    graph = sample(seed)
    result = graphlaw.optimize(graph, passes=["rw"])
    assert violations(graph, result.graph) == []
    left = {finding.rule for finding in result.unrepaired}
    assert left - {"layout_conflict"} <= ({"race"} if seed % 2 else set())
    assert "layout_conflict" not in left or graphlaw.query(graph, "layout_conflict(a, b, _, _)")
    assert graphlaw.optimize(result.graph, passes=["rw"]).actions == []


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_the_order_of_nodes_in_the_file_does_not_matter(seed):
    graphs = sample(seed), shuffled(sample(seed), seed)
    first, second = (wiring(graphlaw.optimize(graph, passes=["rw"]).graph) for graph in graphs)
    assert first == second
    first, second = ([finding.message for finding in graphlaw.check(graph)] for graph in graphs)
    assert first == second
