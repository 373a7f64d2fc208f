"""Real built files: as they are, and damaged at random beside a brute-force check."""

import random
from collections import Counter
from functools import cache

import pytest

import graphlaw
from graphlaw.formats.build import from_model
from graphlaw.formats.ge.writer import to_model
from graphlaw.graph.schema import ModelDef
from support.plan_checker import Plan
from support.shared import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore::UserWarning")]

NCF, UNET = "ncf_train_Build.ge_onnx.pbtxt.gz", "unet_init_AfterInsertEventNodes.ge_proto.txt.gz"
WITH_EVENTS = ["autoencoder.om", NCF, UNET]
PLANNED = ["a3c_pong.om", "aicerr_62_Build.ge_proto.txt.gz", *WITH_EVENTS]
UNPLANNED = ["asys_1_Build.ge_proto.txt", "asys_graph11_Build.ge_onnx.pbtxt", "root_model.om", "more/compressed.om"]


@cache
def real(name):
    return graphlaw.load(SHARED / "graphs" / name)


def copy_of(name):
    return ModelDef.FromString(to_model(real(name)).SerializeToString())


@pytest.mark.parametrize("name", PLANNED + UNPLANNED)
def test_a_real_file_is_clean_or_said_to_have_no_plan(name):
    findings = graphlaw.check(real(name))
    # Two of NCF's all-gathers share their input with a lookup on another stream, and GE's own counter races.
    assert [each.rule for each in findings] == ["race", "perhaps_overwritten", "perhaps_overwritten"] * (name == NCF)
    assert ("no static memory plan" in findings.coverage.left_out) == (name in UNPLANNED)


@pytest.mark.parametrize("name", ["a3c_pong.om", "autoencoder.om"])
def test_the_arena_is_the_models(name):
    rows = graphlaw.query(real(name), 'arena_size(_, "feature maps", bytes)', policy="built.dl")
    assert list(rows) == [{"bytes": real(name).model_attrs["memory_size"].i}]


def test_collectives_on_one_stream_are_ordered():
    policy = "audits/unordered_collectives.dl"
    assert list(graphlaw.query(real(NCF), "unordered_collectives(_, a, b)", policy=policy)) == []


@pytest.mark.parametrize("policy", ["lean", "ge2020"])
def test_a_built_graph_can_be_optimized(policy):
    result = graphlaw.optimize(real(NCF), policy=policy)
    graphlaw.check(result.graph)
    assert policy == "ge2020" or graphlaw.verify(real(NCF), result.graph) == []


def test_a_part_of_a_built_graph_raises_no_alarm():
    part = graphlaw.load(SHARED / "graphs/autoencoder.om", keep=[real("autoencoder.om").names[-1]])
    findings = graphlaw.check(part)
    assert findings == []
    assert any("not all events" in why for why in findings.coverage.left_out)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("event_ordered_Build.txt", set()),
        ("event_orders_streams.graph", set()),
        ("overlap_Build.txt", {"live_overlap", "unsynchronised_edge"}),
        ("planner_overlap.txt", {"live_overlap"}),
        ("reuse_across_streams.txt", {"live_overlap", "unsynchronised_edge"}),
    ],
)
def test_the_small_cases(name, rules):
    assert {each.rule for each in graphlaw.check(graphlaw.load(SHARED / "cases/built" / name))} == rules


def move_a_tensor(model, rng):
    """Onto the start or into the middle of another, which is mostly one that is made close by."""
    plan = Plan(model)
    tensors = list(plan.feature_maps().items())
    index = rng.randrange(len(tensors))
    (name, out), _ = tensors[index]
    _, target = rng.choice([each for i, each in enumerate(tensors) if 0 < abs(i - index) <= 6])
    offset = rng.choice([target.start, (target.start + target.end) // 64 * 32])
    plan.ops[name].output_i[out] = offset
    for op in plan.ops.values():
        for i, entry in enumerate(entry for entry in op.input if entry and not entry.endswith(":-1")):
            if entry == f"{name}:{out}":
                op.input_i[i] = offset


def drop_an_event(model, rng):
    """Its Send, its Recv or both."""
    ops = model.graph[0].op
    event = rng.choice([op.attr["event_id"].i for op in ops if op.type == "Send"])
    types = rng.choice([["Send"], ["Recv"], ["Send", "Recv"]])
    for op in [op for op in ops if op.type in types and op.attr["event_id"].i == event]:
        ops.remove(op)
        for other in ops:
            other.input[:] = [entry for entry in other.input if entry != f"{op.name}:-1"]


def compare(model):
    """Says which kinds of fault the model has, once the rules and the brute force agree."""
    plan, graph = Plan(model), from_model(model)
    findings = graphlaw.check(graph, policy="built.dl")

    def found(rule, *columns):
        return {tuple(each.values[column] for column in columns) for each in findings if each.rule == rule}

    assert found("unsynchronised_edge", "src", "dst") == plan.unsynchronised()
    assert found("unanswered_wait", "receiver") == {(name,) for name in plan.unanswered()}
    assert not found("misplaced_input", "n")
    # A block is written like `buffer_of(relu, 0)`.
    blocks = found("live_overlap", "earlier", "later")
    pairs = {frozenset(block.partition("(")[2].rpartition(",")[0] for block in pair) for pair in blocks}
    expected = plan.overlaps()
    assert pairs <= expected
    assert bool(pairs) == bool(expected)
    return {each.rule for each in findings}


@pytest.mark.parametrize("name", PLANNED)
def test_moved_tensors_are_judged_as_by_brute_force(name):
    rng, seen = random.Random(name), Counter()
    for _ in range(5):
        move_a_tensor(model := copy_of(name), rng)
        seen.update(compare(model))
    assert seen["live_overlap"]


@pytest.mark.parametrize("name", WITH_EVENTS)
def test_dropped_events_are_judged_as_by_brute_force(name):
    rng, seen = random.Random(name), Counter()
    for _ in range(4):
        drop_an_event(model := copy_of(name), rng)
        seen.update(compare(model))
    assert seen["unsynchronised_edge"]
