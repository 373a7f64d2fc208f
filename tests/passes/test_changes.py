"""What `ge2026` and `safe` change in the passes of `ge2020`, each as a graph before and after."""

import pytest

import graphlaw
from graphlaw.testing.graph_differences import differences

FUSED = "with _hccl_fused_node=true"
MUTABLE = "with _input_mutable=true"
CONTINUOUS = "with continuous_input=true"
STAGED = "with no_need_constant_folding=false"
WRITTEN_BACK = "with _node_need_compile=true"


def assert_rewrites(policy, name, common, before, after):
    graph = graphlaw.loads(f"{common}\n{before}")
    result = graphlaw.optimize(graph, policy, [name])
    assert differences(graphlaw.loads(f"{common}\n{after}"), result.graph, graph) == []
    return result


def test_2026_spares_the_last_edge_into_one_collective():
    assert_rewrites(
        "ge2026",
        "rw",
        "d = Data(); x = Relu(d)",
        f"r = HcomAllReduce(x, x) {MUTABLE}",
        "c = Identity(x); r = HcomAllReduce(c, x)",
    )


def test_2026_keeps_a_read_that_is_ordered_before_an_assignment():
    assert_rewrites(
        "ge2026",
        "rw",
        "v = Variable(); d = Data(); set = Assign(v, d) after old with reference=true; use = Relu(old)",
        "read = Identity(v); old = Identity(read)",
        "old = Identity(v)",
    )


def test_2026_keeps_a_split_copy_to_feed_two_writers_and_moves_their_control_inputs():
    assert_rewrites(
        "ge2026",
        "rw",
        "v = Variable(); gate = NoOp(); early = NoOp()",
        f"""first = Identity(v) after early; read = Identity(first); use = Relu(read)
        a = HcomAllReduce(read) after gate {MUTABLE}, _user_stream_label=fast; b = HcomAllReduce(read) {MUTABLE}""",
        """read = Identity(v) after early; use = Relu(v) after early
        for_a = Identity(read) after gate with _user_stream_label=fast; a = HcomAllReduce(for_a)
        for_b = Identity(read); b = HcomAllReduce(for_b)""",
    )


def test_2026_leaves_a_control_edge_that_a_split_both_moves_and_hands_on():
    assert_rewrites(
        "ge2026",
        "rw",
        "v = Variable()",
        "read = Identity(v) after v; set = Assign(read, read) after v with reference=true",
        "c = Identity(v) after v; set = Assign(c, v) after v",
    )


def test_2026_copies_a_reference_out_of_a_branch_when_the_other_returns_shared_memory():
    other = "{ a = Data(); x = Relu(a); y = Neg(x); out = NetOutput(x) }"
    assert_rewrites(
        "ge2026",
        "rw",
        "p = Data(); v = Variable()",
        f"pick = If(p, v) {{ a = Data() with _batch_label=b; n = NoOp() after a; out = NetOutput(a) }} {other}",
        f"""pick = If(p, v) {{
            a = Data(); c = Identity(a) with _batch_label=b; n = NoOp() after c; out = NetOutput(c)
        }} {other}""",
    )


def test_2026_makes_the_results_wait_for_the_last_allreduce_beside_a_switch():
    assert_rewrites(
        "ge2026",
        "group",
        f"d = Data(); s = Switch(d, d); a = HcomAllReduce(d) {FUSED}; b = HcomAllReduce(d) after a {FUSED}",
        "out = NetOutput(s)",
        "out = NetOutput(s) after b",
    )


@pytest.mark.parametrize("roots", ["ab", "ba"])
def test_safe_gives_a_join_to_the_least_name_and_stops_only_at_the_next_collective(roots):
    assert_rewrites(
        "safe",
        "group",
        "d = Data();" + "".join(f"{root} = HcomAllReduce(d) {FUSED};" for root in roots) + "next = HcomAllReduce(a)",
        "join = Add(a, b)",
        "join = Add(a, b) with _hccl_fused_group=a",
    )


def test_safe_lets_a_group_absorb_a_root_that_the_file_lists_earlier():
    assert_rewrites(
        "safe",
        "group",
        "d = Data()",
        f"use = Relu(a); a = HcomBroadcast(z) {FUSED}; z = HcomAllReduce(d) {FUSED}",
        "use = Relu(a) with _hccl_fused_group=z; a = HcomBroadcast(z) with _hccl_fused_group=z; z = HcomAllReduce(d)",
    )


def test_a_group_ends_on_a_loop():
    loop = "merge = Merge(a, back) {0}; back = NextIteration(merge) {0}"
    common = f"d = Data(); a = HcomAllReduce(d) {FUSED}"
    assert_rewrites("safe", "group", common, loop.format(""), loop.format("with _hccl_fused_group=a"))


def test_of_two_hoisted_edges_that_close_a_cycle_together_one_is_left_out():
    result = assert_rewrites(
        "safe",
        "tailing",
        """d = Data(); r = HcomAllReduce(d, d) -> _, _; b = Cast(r:1)
        p = Relu(a); q = Relu(b); use_a = Neg(a) after q; use_b = Neg(b) after p""",
        "a = Cast(r)",
        "a = Cast(r) after q",
    )
    assert [(each.rule, each.nodes) for each in result.findings] == [("hoist_closes_cycle", ("b", "p"))]


def test_safe_writes_a_variable_back_between_its_other_uses():
    assert_rewrites(
        "safe",
        "continuous",
        "v = Variable(); d = Data(); x = Relu(d); init = Assign(v, d); other = Neg(share:1)",
        f"share = HcomBroadcast(v, x) -> _, _ after init {CONTINUOUS}; use = Add(v, other)",
        f"""c = Identity(v) after init {STAGED}; share = HcomBroadcast(c, x) -> _, _ after init
        back = Assign(v, share) {WRITTEN_BACK}; use = Add(v, other) after back""",
    )


def test_safe_recognises_a_write_back_that_is_there():
    assert_rewrites(
        "safe",
        "continuous",
        "v = Variable(); back = Assign(v, share); use = Relu(back)",
        "share = HcomBroadcast(v) with _input_memory_type=[17]",
        f"c = Identity(v) {STAGED}; share = HcomBroadcast(c)",
    )


def test_safe_warns_instead_of_hiding_a_write_behind_a_copy():
    result = assert_rewrites(
        "safe",
        "continuous",
        "v = Variable(); d = Data()",
        f"set = Assign(v, d) {CONTINUOUS}",
        f"c = Identity(d) {STAGED}; set = Assign(v, c)",
    )
    assert [each.rule for each in result.findings] == ["unstaged_input"]


@pytest.mark.parametrize("policy", ["ge2020", "ge2026", "safe"])
@pytest.mark.parametrize(
    ("body", "finding"),
    [
        ("a = Data(@_); out = NetOutput(a)", "missing_input_index"),
        ("a = Data(@3); out = NetOutput(a)", "wrong_input_index"),
        ("a = Data(@0); b = Data(@0); out = NetOutput(a)", "repeated_input_index"),
        ("a = Data(); out = NetOutput(a, a @_)", "missing_result_index"),
        ("a = Data(); out = NetOutput(a, a @7)", "wrong_result_index"),
        ("a = Data(); out = NetOutput(a @0, a @0)", "repeated_result_index"),
        ("a = Data(); out = NetOutput(a, _)", "unconnected_result"),
    ],
)
def test_every_policy_reports_a_subgraph_that_does_not_fit_its_owner(policy, body, finding):
    graph = graphlaw.loads(f"d = Data(); call = PartitionedCall(d) -> _, _ {{ {body} }}")
    errors = {each.rule for each in graphlaw.check(graph, policy) if each.severity == "error"}
    assert errors - {"wrong_edge"} == {finding}


@pytest.mark.parametrize(
    ("outputs", "type_"), [("", "Writeable"), ("-> ref", "Writeable"), ("-> __output0", "ReadOnly")]
)
def test_ge_sees_no_ref_pair_where_the_output_has_a_placeholder_for_a_name(outputs, type_):
    graph = graphlaw.loads(f"c = Const(); set = Assign(ref=c, value=c) {outputs}")
    assert graphlaw.query(graph, 'input_rw("set", 0, type)', "ge2026") == [{"type": type_}]
    assert graphlaw.query(graph, 'input_rw("set", 0, type)', "safe") == [{"type": "Writeable"}]


@pytest.mark.parametrize(("policy", "type_"), [("ge2020", "ReadOnly"), ("safe", "ScopeWriteable")])
def test_only_safe_takes_horovods_allreduce_for_a_scope_writer(policy, type_):
    graph = graphlaw.loads("w = Variable(); mean = HorovodAllreduce(w)")
    assert graphlaw.query(graph, 'input_rw("mean", 0, type)', policy) == [{"type": type_}]
