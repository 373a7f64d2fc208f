"""Graphs in which many accesses meet cost no product: this counts rows and tests of order, and looks at no clock.

The rules that take over on such graphs are also forced on small ones, and held to those that they replace.
"""

import pytest
from benchmarks import conflicts

import graphlaw
from graphlaw.algorithms.order import Order
from support.batches import Batch
from support.mutations import edited
from support.rich_graphs import rich_graph

SIZE = 200
PAST_LISTING = 510
ROWS_PER_NODE = 20
PAIRS_PER_NODE = 100


def budget_of(graph, by_edges=False):
    return graphlaw.Budget(rows=ROWS_PER_NODE * (len(graph.edges.src) // 2 if by_edges else len(graph.nodes)))


@pytest.mark.parametrize("shape", conflicts.SHAPES.values(), ids=conflicts.SHAPES)
def test_no_join_outgrows_the_graph(shape):
    graph = graphlaw.loads(shape(SIZE).SerializeToString())
    budget = budget_of(graph, by_edges=shape is conflicts.wide_allreduce)  # It has seven edges to a node.
    result = graphlaw.optimize(graph, "lean", budget=budget)
    assert {finding.rule for finding in result.unrepaired} <= {"race", "race_between_iterations", "layout_conflict"}
    assert graphlaw.verify(graph, result.graph, budget=budget) == []


@pytest.mark.parametrize("fault", conflicts.FAULTS)
def test_a_faulty_rewrite_lists_no_pairs(fault):
    make, rule = conflicts.FAULTS[fault]
    before, after = (graphlaw.loads(model.SerializeToString()) for model in make(PAST_LISTING))
    assert rule in {finding.rule for finding in graphlaw.verify(before, after, budget=budget_of(after))}


@pytest.mark.parametrize("waiver", ["the races of some victims waived", "the races of some writers waived"])
def test_a_waiver_of_many_races_lists_no_pairs(waiver):
    graph = graphlaw.loads(conflicts.writers_beside_readers(SIZE).SerializeToString())
    findings = graphlaw.check(graph, conflicts.waiving(waiver), budget=budget_of(graph))
    assert any(finding.rule == "race" for finding in findings)


@pytest.mark.parametrize("waiver", conflicts.WAIVERS)
def test_a_waiver_of_many_findings_lists_no_pairs(waiver):
    graph = graphlaw.loads(conflicts.WAIVERS[waiver][0](SIZE).SerializeToString())
    params = {"most_tried": 10 * SIZE}
    findings = graphlaw.check(graph, conflicts.waiving(waiver), budget=budget_of(graph), params=params)
    assert any(finding.rule.startswith("untried") for finding in findings) == ("a condition on both" in waiver)


@pytest.mark.parametrize("shape", [conflicts.branches, conflicts.writers_around_readers])
def test_a_search_does_not_test_every_pair(shape, monkeypatch):
    tested, precedes = [], Order.precedes
    monkeypatch.setattr(Order, "precedes", lambda order, a, b: tested.append(len(a)) or precedes(order, a, b))
    graph = graphlaw.loads(shape(5 * SIZE).SerializeToString())
    graphlaw.check(graph)
    assert sum(tested) < PAIRS_PER_NODE * len(graph.nodes)


FORCED = """
.import "safe.dl"
thronged(buffer) :- writer(buffer, _), !round_trip(_, _, buffer, _).
busy_loop(buffer, loop) :- write_in_loop(buffer, loop, _).
deep_arms().
"""
FORCED_IN_VERIFY = FORCED + '.import "verify.dl"\ncrowded(buffer) :- writer(buffer, _).'


def said(items):
    return sorted(item.message for item in items)


@pytest.fixture(scope="module")
def batch():
    features = ("merges", "subgraphs", "parts", "round_trips", "loops", "references")
    return Batch([rich_graph(seed, always=features[seed % 6 :][:2], races=seed % 3 / 6) for seed in range(40)])


def test_the_rules_for_crowds_find_the_same_faults_and_keep_the_same_copies(batch):
    def outcome(policy):
        result = graphlaw.optimize(batch.graph, policy)
        copies = {action.nodes for action in result.actions if "copy" in action.kind and action.kind != "mark_copy"}
        assert graphlaw.verify(batch.graph, result.graph) == []
        return copies, said(result.unrepaired)

    assert outcome(FORCED) == outcome("safe")


def test_the_rules_for_crowds_give_the_same_verdicts(batch):
    starts = batch.parts(graphlaw.optimize(batch.graph).graph)
    mutants = Batch([edited(each, f"crowds {i}", edits=1 + i % 2) for i, each in enumerate(starts)]).graph
    plain = graphlaw.verify(batch.graph, mutants)
    assert len(plain) > 10
    assert said(graphlaw.verify(batch.graph, mutants, FORCED_IN_VERIFY)) == said(plain)
