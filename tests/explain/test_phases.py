"""Questions about actions, and about the graphs that later phases see."""

import re

import pytest

import graphlaw
from graphlaw.errors import GraphlawError
from graphlaw.explain.answers import explain
from graphlaw.explain.timeline import Timeline
from support.explain import every_reason, timeline, told
from support.shared import REPOSITORY

RULES = """
.decl doomed(n: Node)
.finding fatal poison(n: Node) "{n} is poison"
.pass shield {
    .phase copy {
        /// {n} writes.
        insert_copy(n, slot) :- node(n, "Write"), input(n, slot).
        set_int(n, "mark", 7) :- node(n, "Write").
        add_control(a, b) :- node(a, "Read"), node(b, "Write").
        poison(n) :- node(n, "Poison").
    }
    .phase peel repeat {
        doomed(n) :- node(n, "Skin"), edge(src, _, n, _), !node(src, "Skin").
        remove_node(n) :- doomed(n).
    }
}
.veto insert_copy("spared", _).
"""
GRAPH = """
x = Data(); y = Data(); read = Read(x); write = Write(x, x, y); spared = Write(y)
outer = Skin(x); inner = Skin(outer); core = Core(inner)
"""


@pytest.fixture(scope="module", params=["numpy", "pydatalog"])
def example(request):
    return timeline(RULES, GRAPH, request.param)


def test_no_pass_runs_for_a_fact_that_no_phase_bears_on():
    where = timeline(RULES, f"{GRAPH}\nbad = Poison()")
    assert explain(where, 'node("x", "Data")').holds and not explain(where, 'node("x", "Relu")').holds
    assert not where.refusal
    assert explain(where, "poison").holds and "bad is poison" in where.refusal


def test_an_action_is_proved_in_its_phase_with_its_reason(example):
    assert told(example, 'insert_copy("write", 2)').splitlines()[1:4] == [
        "In phase shield.copy:",
        'insert_copy("write", 2) holds  (write writes.)  [test.dl:6]',
        '│  insert_copy(n, slot) :- node(n, "Write"), input(n, slot).',
    ]


def test_a_veto_is_named(example):
    assert 'stopped by .veto insert_copy("spared", _).  [test.dl:16]' in told(example, 'insert_copy("spared", 0)')


def test_a_later_run_sees_the_edge_that_an_earlier_one_made(example):
    assert (
        told(example, 'doomed("inner")')
        == """
In phase shield.peel, run 2:
doomed("inner") holds  [test.dl:12]
│  doomed(n) :- node(n, "Skin"), edge(src, _, n, _), !node(src, "Skin").
├─ node("inner", "Skin")
├─ edge("x", 0, "inner", 0)  (made in phase shield.peel, run 1)
│  └─ remove_node("outer")  (remove outer)  [test.dl:13]
│     │  remove_node(n) :- doomed(n).
│     └─ doomed("outer")  [test.dl:12]
│        ├─ node("outer", "Skin")
│        ├─ edge("x", 0, "outer", 0)
│        └─ !node("x", "Skin")
└─ !node("x", "Skin")
"""
    )


def test_an_action_is_looked_for_in_every_run(example):
    found = [(each.text, each.phase) for each in explain(example, "remove_node").reasons]
    assert found == [('remove_node("outer")', "shield.peel, run 1"), ('remove_node("inner")', "shield.peel, run 2")]


def test_a_failure_is_told_once_for_each_phase_that_could_have_derived_it(example):
    assert [each.phase for each in explain(example, 'remove_node("core")').reasons] == ["shield.peel, run 1"]


@pytest.mark.parametrize(
    ("fact", "action"),
    [
        *((f'edge(_, 0, "write", {slot})', f'insert_copy("write", {slot})') for slot in range(3)),
        ('edge("y", 0, "y_Identity", 0)', 'insert_copy("write", 2)'),
        ('node("y_Identity", _)', 'insert_copy("write", 2)'),
        ('attr_int("write", "mark", _)', 'set_int("write", "mark", 7)'),
        ('control("read", "spared")', 'add_control("read", "spared")'),
        ('edge("x", 0, "core", 0)', 'remove_node("inner")'),
    ],
)
def test_what_a_phase_made_is_traced_to_its_action(example, fact, action):
    [reason] = explain(example, fact, at="end").reasons
    assert [each.text for each in reason.children] == [action]


def test_a_node_that_a_pass_adds_is_found_on_the_rewritten_graph(example):
    assert told(example, 'name("y_Identity", _)').startswith("\nOn the rewritten graph:\n")


def test_a_node_that_a_phase_has_lost_is_the_reason(example):
    [reason] = explain(example, 'node("outer", _)', at="end").reasons
    assert reason.note.startswith('there is no node named "outer"')


def test_an_unknown_phase_or_pass_gets_a_hint(example):
    with pytest.raises(GraphlawError, match=re.escape("did you mean 'shield.peel'")):
        explain(example, "doomed", at="shield.pel")
    with pytest.raises(GraphlawError, match="did you mean 'shield'"):
        Timeline(example.analysis, ["sheild"])


def test_a_phase_that_was_never_reached_is_owned_up_to():
    account = explain(timeline(RULES, f"{GRAPH}\nbad = Poison()"), 'doomed("outer")')
    assert not account.holds
    assert (
        "did not run: shield.peel; the passes stopped early" in account.notes[0] and "bad is poison" in account.notes[0]
    )


@pytest.mark.parametrize("policy", ["safe", "ge2020", "ge2026"])
def test_all_that_a_shipped_policy_does_is_explained_in_the_words_of_its_rules(policy):
    graph = graphlaw.load(REPOSITORY / "examples" / "training.graph")
    actions = graphlaw.optimize(graph, policy).actions
    assert actions
    for action in actions:
        values = (f'"{value}"' if isinstance(value, str) else str(value) for value in action.values.values())
        explanation = graphlaw.why(graph, f"{action.kind}({', '.join(values)})", policy, depth=64)
        [proof] = explanation.reasons
        assert (proof.source, proof.phase.partition(",")[0]) == (action.source, action.phase)
        assert all(each.holds and each.omitted != "depth" for each in every_reason([proof]))
        assert not re.search(r"_\w+/(\d|for)|column\d|#", str(explanation))
