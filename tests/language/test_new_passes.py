"""A pass or phase that came after the release takes no name from a user."""

import pytest

import graphlaw
from graphlaw.language.cache import load_policy

RW = ["rw.separate", "rw.protect", "rw.tidy"]


def compiled(tmp_path, text):
    (path := tmp_path / "mine.dl").write_text(f'.import "safe.dl"\n{text}')
    policy = load_policy(path)
    phases = [f"{name}.{phase.name}" for name, each in policy.passes.items() for phase in each.phases]
    return policy, [each for each in phases if "rw." in each or "settle." in each]


def test_a_users_pass_and_phase_stay_the_users(tmp_path):
    text = ".pass settle before rw { .phase again {} }\n.pass rw { .phase mark before protect {} }"
    policy, phases = compiled(tmp_path, text)
    assert phases == ["settle.again", RW[0], "rw.mark", *RW[1:], "rw.shipped_mark", "shipped_settle.again"]
    assert not policy.passes["settle"].when
    assert not policy.passes["settle"].phases[0].repeat
    assert ["call it shipped_" in each.message for each in policy.warnings] == [True, True]


def test_the_shipped_ones_can_be_added_to_and_replaced(tmp_path):
    text = """
    .pass shipped_settle { .phase first before again {} }
    .override phase rw.mark
    .pass rw { .phase mark repeat {} .phase last after shipped_mark {} }"""
    policy, phases = compiled(tmp_path, text)
    assert phases == [*RW, "rw.mark", "rw.last", "settle.first", "settle.again"]
    assert not policy.warnings


@pytest.mark.parametrize(("name", "left"), [("settle", "shipped_settle.again"), ("shipped_settle", "settle.own")])
def test_an_override_means_the_users_pass_where_there_is_one(tmp_path, name, left):
    (tmp_path / "base.dl").write_text('.import "safe.dl"\n.pass settle { .phase own {} }')
    assert compiled(tmp_path, f'.import "base.dl"\n.override pass {name}')[1] == [*RW, "rw.mark", left]


def test_settle_does_not_bring_back_what_a_policy_took_from_a_pass():
    graph = graphlaw.loads("""
        x = Data(); gate = NoOp(); sum = HcomAllReduce(x) with _hccl_fused_node=true
        head = TransData(sum); use = Neg(head) after gate""")
    policy = '.import "safe.dl"\n.override pass tailing\n.pass group { .phase label { .veto set_str(_, _, _). } }'
    both = {"set_str", "add_control"}
    assert both <= {each.kind for each in graphlaw.optimize(graph).actions}
    assert both.isdisjoint(each.kind for each in graphlaw.optimize(graph, policy).actions)
