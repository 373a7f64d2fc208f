"""Plans that are made here: the benchmark's, and ranges at random."""

import random

import pytest
from benchmarks import built

import graphlaw
from graphlaw.formats.build import from_model
from support.algorithms import computed
from support.plan_checker import Plan


@pytest.mark.parametrize("seed", range(30))
def test_a_range_lies_on_what_was_last_on_top(seed):
    rng = random.Random(seed)
    starts = [rng.randrange(-3, 20) for _ in range(25)]
    ranges = [(i, rng.randrange(2), start, start + rng.randrange(8), -i) for i, start in enumerate(starts)]
    top, pairs = {}, set()
    for item, key, start, end, _ in reversed(ranges):
        pairs |= {(item, top[key, place]) for place in range(start, end) if (key, place) in top}
        top |= {(key, place): item for place in range(start, end)}
    assert set(computed("overlaid", graphlaw.loads("x = Data()"), ranges)) == pairs


def test_the_benchmarks_plan_is_right_and_no_relation_pairs_all_its_tensors():
    model = built.model(900)
    graph, plan = from_model(model), Plan(model)
    assert graphlaw.check(graph) == graphlaw.check(from_model(built.without_plan(model))) == []
    assert plan.overlaps() == plan.unsynchronised() == set()
    [row] = graphlaw.query(graph, "pairs = count : compared_blocks(_, _)", policy="built.dl")
    assert len(plan.feature_maps()) / 2 < row["pairs"] <= 3 * len(plan.feature_maps())


@pytest.mark.parametrize("seed", range(3))
def test_a_lost_wait_lets_streams_overwrite_each_other(seed):
    model = built.model(450)
    ops = model.graph[0].op
    ops.remove(random.Random(seed).choice([op for op in ops if op.type == "Recv" and op.attr["event_id"].i % 2]))
    assert len(Plan(model).overlaps()) == 1
    assert [each.rule for each in graphlaw.check(from_model(model), policy="built.dl")] == ["live_overlap"]


def test_why_explains_an_overlap_by_the_offsets():
    graph = graphlaw.loads("a = Fill<output_i=0>()\nb = Fill<output_i=512>()\nc = Neg<output_i=4096>(a)")
    text = str(graphlaw.why(graph, 'live_overlap("b", "c", _, _)', depth=12))
    assert "takes_over" in text
    assert 'device_precedes("c", "b")' in text
