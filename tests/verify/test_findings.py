"""What `verify` says about small rewrites."""

import pytest

from graphlaw import verify
from graphlaw.formats import loads


def judge(before, after, **options):
    return verify(loads(before), loads(after), **options)


def messages(before, after, **options):
    return [finding.message for finding in judge(before, after, **options)]


def rules(before, after, **options):
    return {finding.rule for finding in judge(before, after, **options)}


def edited(text, *replacements):
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return text


SNAPSHOT = """
v = Variable(); c = Const()
old = Identity(v)
update = Assign(v, c) after old
diff = Sub(update, old)
out = NetOutput(diff)
"""
NO_SNAPSHOT = edited(SNAPSHOT, ("old = Identity(v)", ""), (" after old", ""), ("update, old", "update, v"))


@pytest.mark.parametrize("engine", ["numpy", "pydatalog"])
def test_a_lost_snapshot_names_the_input_the_value_and_the_order(engine):
    (finding,) = judge(SNAPSHOT, NO_SNAPSHOT, engine=engine)
    assert finding.message == "input 1 of diff may now be what update writes, in the order update, diff"
    assert (finding.severity, finding.nodes) == ("error", ("diff", "update"))


def test_a_snapshot_that_may_be_taken_late_shows_the_copy_in_the_order():
    assert messages(SNAPSHOT, edited(SNAPSHOT, (" after old", ""))) == [
        "input 1 of diff may now be what update writes, in the order update, old, diff"
    ]


def test_a_snapshot_may_be_renamed_and_doubled():
    assert not judge(
        SNAPSHOT,
        edited(
            SNAPSHOT,
            ("old = Identity(v)", "t = TensorMove(v); old2 = Identity(t)"),
            ("after old", "after t"),
            ("update, old", "update, old2"),
        ),
    )


READ_AFTER_WRITE = "v = Variable(); c = Const(); w = Assign(v, c); r = Relu(v) after w"


def test_a_new_copy_must_wait_for_the_write():
    early = edited(READ_AFTER_WRITE, ("r = Relu(v)", "t = Identity(v); r = Relu(t)"))
    assert messages(READ_AFTER_WRITE, early) == [
        "input 0 of r may now be the value from before w writes, in the order t, w, r"
    ]
    assert not judge(READ_AFTER_WRITE, edited(early, ("Identity(v)", "Identity(v) after w")))


def test_a_copy_in_front_of_a_write_hides_it():
    hidden = edited(READ_AFTER_WRITE, ("w = Assign(v, c)", "t = Identity(v); w = Assign(t, c)"))
    assert (
        "the final value of v may now be the value from before w writes, in the order w, the end of main"
        in messages(READ_AFTER_WRITE, hidden)
    )


def test_a_race_that_was_there_is_not_the_fault_of_the_rewrite():
    racy = "v = Variable(); c = Const(); a = Assign(v, c); b = Assign(v, c); t = Identity(v); r = Relu(t)"
    assert not judge(racy, racy)
    assert not judge(racy, edited(racy, ("t = Identity(v); r = Relu(t)", "r = Relu(v)")))
    assert not judge(racy, edited(racy, ("b = Assign(v, c)", "b = Assign(v, c) after a")))


# The device


def test_garbage_that_the_old_graph_had_must_be_mended_too():
    graph = "v = Variable(); sum = HcomAllReduce(v)"
    assert messages(graph, graph) == [
        "the final value of v may be garbage that sum leaves, in the order sum, the end of main"
    ]
    assert judge(graph, graph)[0].nodes == ("v", "sum")
    assert not judge(graph, "v = Variable(); t = Identity(v); sum = HcomAllReduce(t)")


def test_order_protects_a_reader_from_garbage():
    graph = "d = Data(); x = Relu(d); r = Neg(x); sum = HcomAllReduce(x)"
    assert rules(graph, graph) == {"garbage_value"}
    assert not judge(graph, graph + " after r")


def test_a_node_sees_the_garbage_of_its_other_inputs():
    graph = "d = Data(); x = Relu(d); all = HcomAllGather(x, x)"
    assert [finding.values["port"] for finding in judge(graph, graph)] == [0, 1]
    assert not judge(graph, edited(graph, ("all = HcomAllGather(x, x)", "t = Identity(x); all = HcomAllGather(x, t)")))


def test_a_constant_may_be_written_only_through_a_copy():
    graph = "c = Const(); d = Data(); w = Assign(c, d); out = NetOutput(w)"
    assert rules(graph, graph) == {"leaked_value"}
    assert not judge(graph, edited(graph, ("w = Assign(c, d)", "t = Identity(c); w = Assign(t, d)")))


def test_a_policy_adds_its_own_scope_writer(tmp_path):
    policy = tmp_path / "mine.dl"
    policy.write_text('.import "safe.dl"\nscope_writer("MyFusedAllReduce").\n')
    graph = "v = Variable(); sum = MyFusedAllReduce(v)"
    assert not judge(graph, graph)
    assert rules(graph, graph, policy=policy) == {"garbage_value"}


@pytest.mark.parametrize("policy", ["ge2020", "ge2026"])
def test_no_shipped_policy_talks_verify_out_of_a_scope_writer(policy):
    graph = "v = Variable(); sum = HcomAllReduce(v)"
    assert rules(graph, graph, policy=policy) == {"garbage_value"}


# Branches

RETURNS_VARIABLE = """
p = Data(); v = Variable(); c = Const()
pick = If(p, v) { a = Data(); o = NetOutput(a) } { b = Data(); n = Neg(b); o = NetOutput(n) }
w = Assign(v, c) after pick
r = Relu(pick) after w
"""


def test_a_result_of_a_branch_is_meant_as_a_snapshot():
    assert messages(RETURNS_VARIABLE, RETURNS_VARIABLE) == ["input 0 of r may be what w writes, in the order w, r"]
    copied = edited(RETURNS_VARIABLE, ("o = NetOutput(a)", "t = Identity(a); o = NetOutput(t)"))
    assert not judge(RETURNS_VARIABLE, copied)


def test_two_results_share_memory_only_if_one_branch_returns_it_twice():
    graph = """
    p = Data(); x = Relu(p)
    pick = If(p, x) { a = Data(); n = Neg(a); o = NetOutput(a, n) } { b = Data(); m = Neg(b); o = NetOutput(m, b) }
    sum = HcomAllReduce(pick:0)
    r = Relu(pick:1)
    """
    assert not judge(graph, graph)
    twice = edited(graph, ("NetOutput(a, n)", "NetOutput(a, a)"))
    assert rules(twice, twice) == {"garbage_value"}


def test_different_branches_do_not_see_each_other():
    graph = """
    p = Data(); x = Relu(p)
    pick = If(p, x) { a = Data(); s = HcomAllReduce(a); o = NetOutput(s) } { b = Data(); n = Neg(b); o = NetOutput(n) }
    """
    assert not judge(graph, graph)


MAY_ASSIGN = "pick = If(p, v) { a = Data(); k = Assign(a, a); o = NetOutput() } { b = Data(); o = NetOutput() }"


def test_a_write_that_a_branch_may_skip_hides_nothing():
    before = f"""
    p = Data(); v = Variable(); t = Identity(v); w = Assign(v, p) after t
    {edited(MAY_ASSIGN, ("If(p, v)", "If(p, v) after t_free"))}
    t_free = NoOp()
    r = Relu(t) after pick, w
    """
    after = edited(before, ("Relu(t)", "Relu(v)"), ("after t_free", "after t_free, w"))
    assert "input 0 of r may now be what w writes, in the order w, r" in messages(before, after)


def test_a_copy_must_wait_for_a_write_that_a_branch_may_make():
    before = f"p = Data(); v = Variable(); {MAY_ASSIGN}\nr = Relu(v) after pick"
    early = edited(before, ("r = Relu(v)", "t = Identity(v); r = Relu(t)"))
    assert rules(before, early) == {"stale_value"}
    assert not judge(before, edited(early, ("Identity(v)", "Identity(v) after pick")))


def test_a_loop_body_is_judged_like_a_root():
    graph = """
    d = Data(); x = Relu(d)
    loop = While(x) { a = Data(); o = NetOutput(a) } body { b = Data(); s = HcomAllReduce(b); o = NetOutput(s) }
    """
    assert messages(graph, graph) == [
        "the final value of b may be garbage that s leaves, in the order s, the end of body"
    ]


# The broadcast's write-back

BROADCAST = "v = Variable(); cast = HcomBroadcast(v); r = Relu(v) after cast"
WRITTEN_BACK = """
v = Variable(); t = Identity(v); cast = HcomBroadcast(t)
back = Assign(v, cast)
r = Relu(v) after back
"""


def test_a_write_back_stands_for_the_write_of_a_broadcast():
    assert not judge(BROADCAST, WRITTEN_BACK)


def test_a_broadcast_behind_a_copy_loses_its_write():
    assert rules(BROADCAST, edited(WRITTEN_BACK, ("back = Assign(v, cast)", ""), ("back", "cast"))) == {"lost_write"}


def test_an_assign_that_was_there_can_be_the_write_back():
    before = edited(WRITTEN_BACK, ("t = Identity(v); cast = HcomBroadcast(t)", "cast = HcomBroadcast(v)"))
    assert not judge(before, WRITTEN_BACK)


def test_one_write_back_is_enough_for_a_variable_that_is_broadcast_twice():
    assert not judge(edited(BROADCAST, ("cast(v)", "cast(v, v)")), edited(WRITTEN_BACK, ("cast(t)", "cast(t, t)")))


def test_readers_must_wait_for_the_write_back():
    assert rules(BROADCAST, edited(WRITTEN_BACK, ("after back", "after cast"))) == {"stale_value"}


@pytest.mark.parametrize(
    ("wrong", "rule"), [("AssignAdd(v, cast)", "added_write"), ("Assign(v, t) after cast", "wrong_value")]
)
def test_only_an_assign_of_the_result_stands_for_the_broadcast(wrong, rule):
    assert {"lost_write", rule} <= rules(BROADCAST, edited(WRITTEN_BACK, ("Assign(v, cast)", wrong)))


def test_removing_the_copy_before_a_broadcast_adds_a_write():
    assert "added_write" in rules(
        "v = Variable(); t = Identity(v); cast = HcomBroadcast(t); r = Relu(v) after cast", BROADCAST
    )


# Nodes, edges and order

PLAIN = """
a = Data(); b = Data(); gate = NoOp()
t = Identity(a) after gate
diff = Sub(t, b)
call = PartitionedCall(a, b) -> _, _ one { x = Data(@0); y = Data(@1); o = NetOutput(x @0, y @1) }
return diff
"""


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("Sub(t, b)", "Sub(b, t)", "rewired_input"),
        ("Identity(a)", "Identity(b) after a, gate; u = Identity(a)", "rewired_input"),
        ("Identity(a)", "Relu(a)", "rewired_input"),
        ("Sub(t, b)", "Sub(t, _) after b", "disconnected_input"),
        ("Sub(t, b)", "Add(t, b)", "retyped_node"),
        ("Sub(t, b)", "Sub(ref=t, other=b) -> ref", "changed_ref_pair"),
        ("gate", "door", "removed_node"),
        (" after gate", "", "lost_order"),
        ("return diff", "", "lost_result"),
        ("one {", "two {", "changed_subgraph"),
        ("x = Data(@0); y = Data(@1)", "x = Data(@1); y = Data(@0)", "rewired_argument"),
        ("x @0, y @1", "x @1, y @0", "rewired_result"),
        ("gate = NoOp()", "gate = NoOp(); v = Variable(); w = Assign(v, a)", "added_write"),
    ],
)
def test_no_other_change_passes_silently(old, new, rule):
    assert rule in rules(PLAIN, edited(PLAIN, (old, new)))


def test_order_through_a_removed_copy_must_be_kept():
    removed = edited(PLAIN, ("t = Identity(a) after gate", ""), ("Sub(t, b)", "Sub(a, b)"))
    assert messages(PLAIN, removed) == ["diff no longer waits for gate, and may run before it"]
    assert not judge(PLAIN, edited(removed, ("Sub(a, b)", "Sub(a, b) after hub; hub = NoOp() after gate")))


def test_order_against_a_copy_is_no_promise():
    assert not judge(PLAIN, edited(PLAIN, (" after gate", ""), ("Sub(t, b)", "Sub(t, b) after gate")))


def test_root_graphs_match_whatever_their_names():
    assert not judge(PLAIN, "graph renamed" + PLAIN)
