import random
from itertools import pairwise, product

import pytest

from graphlaw.algorithms import nearest, reach
from graphlaw.analysis.facts.world import GraphWorld
from graphlaw.analysis.order import NodeOrder
from graphlaw.formats import loads
from graphlaw.graph.side_by_side import side_by_side
from support.algorithms import columns, computed
from support.dags import ordered_pairs, random_dag

Order = NodeOrder.of_edges


@pytest.mark.parametrize(
    "limits",
    [
        pytest.param({}, id="closure"),
        pytest.param({"_CLOSURE_VERTICES": 0, "_ROUND_COST": 0, "_SEARCH_PAIRS": 50}, id="search"),
        pytest.param({"_CLOSURE_VERTICES": 0, "_ROUND_COST": 10**9, "SWEEP_BITS": 5}, id="sweep"),
        pytest.param({"_CLOSURE_VERTICES": 0, "_ROUND_COST": 0, "_SEARCH_GROWTH": 2}, id="search cut short"),
    ],
)
def test_precedes_equals_the_naive_closure(monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(reach, name, value)
    for seed in range(20):
        graph = random_dag(seed, size=10 + 3 * seed)
        pairs = sorted(product(graph.nodes.tolist(), repeat=2))
        holds = Order(graph).precedes(*columns(pairs))
        assert {pair for pair, held in zip(pairs, holds, strict=True) if held} == ordered_pairs(graph), seed


@pytest.mark.parametrize("round_cost", [0, 10**9])
def test_one_pair_is_settled_alike_before_there_are_labels(monkeypatch, round_cost):
    monkeypatch.setattr(reach, "_CLOSURE_VERTICES", 0)
    monkeypatch.setattr(reach, "_ROUND_COST", round_cost)
    for seed in range(5):
        graph = random_dag(seed, size=25)
        ordered = ordered_pairs(graph)
        for pair in random.Random(seed).choices([*product(graph.nodes.tolist(), repeat=2)], k=100):
            assert Order(graph).precedes(*columns([pair]))[0] == (pair in ordered), seed


def test_graphs_side_by_side_keep_their_orders_and_have_none_between_them(monkeypatch):
    monkeypatch.setattr(reach, "_CLOSURE_VERTICES", 0)
    for seed in range(20):
        graph = side_by_side(random_dag(seed, size=20), random_dag(seed + 1, size=15, nested=False)).graph
        pairs = sorted(product(graph.nodes.tolist(), repeat=2))
        holds = Order(graph).precedes(*columns(pairs))
        assert {pair for pair, held in zip(pairs, holds, strict=True) if held} == ordered_pairs(graph), seed


def test_a_node_yet_to_be_added_is_unordered():
    graph = loads("a = Op(); b = Op(a)")
    assert Order(graph).precedes(*columns([(-2, 1), (0, -1), (0, 1)])).tolist() == [False, False, True]
    assert computed("nearest_before", graph, [(7, 0), (7, -1)], [(7, 1), (7, -1)]) == [(7, 1, 0)]
    assert computed("straggler", graph, [(7, 1), (7, -1)], [(7, 0), (7, -1)]) == [(7, 0, 1)]


def test_a_path_is_shortest_and_names_the_owners_that_it_crosses():
    graph = loads("p = If() { a = Op(); b = Op(a) }; m = Op(p); far = Op(m); q = If(far) after m { c = Op() }")
    order, node = Order(graph), graph.names.index
    assert [graph.names[n] for n in order.path(node("a"), node("c"))] == ["a", "b", "p", "m", "q", "c"]
    assert order.path(node("c"), node("a")) == order.path(node("p"), node("a")) == []


@pytest.mark.parametrize(("bits", "chains"), [(4096, 32), (3, 0), (3, 2), (3, 99)])
def test_nearest_members_are_those_with_none_between(monkeypatch, bits, chains):
    monkeypatch.setattr(nearest, "SWEEP_BITS", bits)
    monkeypatch.setattr(nearest, "_MOST_CHAINS", chains)
    for seed in range(20):
        rng, graph = random.Random(seed), random_dag(seed, size=25)
        nodes, before = graph.nodes.tolist(), ordered_pairs(graph)
        members, queries = (
            [(key, node) for key in (-5, 0, 2, 9) for node in rng.sample(nodes, rng.choice((0, 1, 3, 15)))]
            for _ in range(2)
        )
        for algorithm, ordered in ("nearest_before", before), ("nearest_after", {p[::-1] for p in before}):
            expected = []
            for key, node in queries:
                earlier = [member for other, member in members if other == key and (member, node) in ordered]
                expected += [(key, node, m) for m in earlier if not any((m, later) in ordered for later in earlier)]
            assert computed(algorithm, graph, members, queries) == sorted(expected), seed


def test_rank_is_topological_and_ignores_the_order_of_the_file():
    for seed in range(15):
        graphs = [random_dag(seed, shuffle=shuffle) for shuffle in (1, 2)]
        first, second = ([GraphWorld(graph).label(node) for node in Order(graph).ranked] for graph in graphs)
        assert first == second
        place = {node: i for i, node in enumerate(Order(graphs[0]).ranked.tolist())}
        assert sorted(place) == graphs[0].nodes.tolist()
        assert all(place[a] < place[b] for a, b in ordered_pairs(graphs[0]))


@pytest.mark.parametrize(
    ("algorithm", "expected"), [("depth_first", "x b d a c w e"), ("breadth_first", "x a b c d w e")]
)
def test_ge_sorts_start_with_the_nodes_given(algorithm, expected):
    graph = loads("w = Op(); x = Op(); a = Op(x); b = Op(x); c = Op(a); d = Op(b); e = If(w, c, d) { inner = Op() }")
    numbered = computed(algorithm, graph, [graph.names.index("x")])
    assert {graph.names[n]: i for n, i in numbered} == {name: i for i, name in enumerate(expected.split())} | {
        "inner": 0
    }


def test_a_long_chain_needs_no_recursion():
    graph = loads("n0 = Op()\n" + "\n".join(f"n{b} = Op(n{a})" for a, b in pairwise(range(5000))))
    chain = [(0, node) for node in range(5000)]
    assert [(member, n) for _, n, member in computed("nearest_before", graph, chain, chain)] == list(
        pairwise(range(5000))
    )
