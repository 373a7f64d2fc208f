"""Where the safe policy puts copies, and which it takes away."""

import pytest

import graphlaw
from support.oracle import violations


def rw(text, policy="safe"):
    return graphlaw.optimize(graphlaw.loads(text), policy, passes=["rw"])


def copies(result):
    """Each copy, with the nodes that it feeds."""
    graph = result.graph
    fed = {graph.names[n]: [] for n in graph.nodes if graph.types[n] in ("Identity", "ReadVariableOp")}
    for src, dst in zip(graph.edges.src, graph.edges.dst, strict=True):
        fed.get(graph.names[src], []).append(graph.names[dst])
    return {name: sorted(users) for name, users in fed.items()}


def awaited(result, name):
    graph = result.graph
    return {graph.names[src] for src, dst in zip(*graph.controls, strict=True) if graph.names[dst] == name}


FRESH = "d = Data(); x = Relu(d)\n"
PASS_ON = "{ a = Data(); r = NetOutput(a) }"
NEGATE = "{ b = Data(); n = Neg(b); r = NetOutput(n) }"

IN_THE_MODEL = {
    "an unordered reader needs a copy": (FRESH + "y = Neg(x); all = HcomAllReduce(x)", {"x_Identity": ["all"]}),
    "an earlier reader needs none": (FRESH + "y = Neg(x); all = HcomAllReduce(x) after y", {}),
    "of two ordered collectives the last needs none": (
        FRESH + "one = HcomAllReduce(x); two = HcomAllReduce(x) after one",
        {"x_Identity": ["one"]},
    ),
    "a repeated input needs one copy": (FRESH + "all = HcomAllReduce(x, x)", {"x_Identity": ["all"]}),
    "a view hides no variable": (
        "v = Variable(); s = Const(); w = Reshape(v, s); all = HcomAllReduce(w)",
        {"w_Identity": ["all"]},
    ),
    "a constant is copied for its first writer only": (
        "c = Const(); d = Data(); one = Assign(c, d); two = Assign(one, d)",
        {"c_Identity": ["one"]},
    ),
    "a loop body is protected": (
        FRESH
        + "w = While(x) { a = Data(); r = NetOutput(a) } { b = Data(); all = HcomAllReduce(b); r = NetOutput(all) }",
        {"b_Identity": ["all"]},
    ),
    "a reader in the other branch needs no copy": (
        FRESH + f"i = If(d, x) {NEGATE} {{ a = Data(); all = HcomAllReduce(a); r = NetOutput(all) }}",
        {},
    ),
    "a returned variable is copied if it is then assigned": (
        f"d = Data(); v = Variable(); i = If(d, v) {PASS_ON} {NEGATE}\n set = Assign(v, d) after i; y = Neg(i)",
        {"a_Identity": ["r"]},
    ),
    "a returned variable that is read before the assign is not": (
        f"d = Data(); v = Variable(); i = If(d, v) {PASS_ON} {NEGATE}\n y = Neg(i); set = Assign(v, y)",
        {},
    ),
    "a write to a result does not reach the variable": (
        f"d = Data(); v = Variable(); i = If(d, v) {PASS_ON} {NEGATE}\n set = Assign(i, d)",
        {"a_Identity": ["r"]},
    ),
    "a write to a result that nobody else needs is free": (
        FRESH + f"i = If(d, x) {PASS_ON} {NEGATE}\n set = Assign(i, d)",
        {},
    ),
    "a chain keeps only the snapshot": (
        "v = Variable(); d = Data(); a = Identity(v); b = Identity(a); c = Identity(b)\n"
        "set = Assign(v, d) after c; y = Neg(c)",
        {"a": ["y"]},
    ),
    "of two copies in a row one stays": (
        "v = Variable(); a = Identity(v); b = Identity(a); all = HcomAllReduce(b)",
        {"b": ["all"]},
    ),
    "of two copies side by side one stays": (
        FRESH + "a = Identity(x); b = Identity(x); all = HcomAllReduce(a) after b; y = Add(b, all)",
        {"a": ["all"]},
    ),
    "a broadcast is not handed the variable": (
        "v = Variable(); a = Identity(v); b = Identity(a); cast = HcomBroadcast(b)",
        {"b": ["cast"]},
    ),
}


@pytest.mark.parametrize(("text", "expected"), IN_THE_MODEL.values(), ids=IN_THE_MODEL)
def test_copies_stand_only_where_soundness_needs_them(text, expected):
    result = rw(text)
    assert copies(result) == expected
    assert violations(graphlaw.loads(text), result.graph) == []


@pytest.mark.parametrize(
    "rest",
    [
        "keep = Identity(x) with _cannot_be_deleted=true; y = Neg(keep)",
        "keep = Identity(x) with no_need_constant_folding=false; y = Neg(keep)",
        "keep = Identity(x); y = Add(keep, d) with continuous_input=true",
        "keep = Identity(x); y = Add(d, keep) with _input_memory_type=[2, 17]",
        "keep = Identity(x); y = Merge(keep, d)",
        f"keep = Identity(x); y = PartitionedCall(keep) {NEGATE}",
        f"y = PartitionedCall(x) {NEGATE}; keep = Identity(y); z = Neg(keep)",
        "s = Switch(x, d); go = Identity(s:1); keep = Identity(go); y = Const() after keep",
        "s = Switch(d, d); go = Neg(s:1); keep = Identity(x) after go; y = Merge(keep, s:0); z = Neg(keep)",
        "keep = Identity(x); return keep",
    ],
)
def test_a_copy_that_ge_needs_stays(rest):
    assert list(copies(rw(FRESH + rest))) == ["keep"]


def test_a_new_copy_waits_only_for_the_predecessors_that_bring_a_write():
    result = rw("""
        v = Variable(); d = Data(); set = Assign(v, d); gate = NoOp() after set; other = NoOp()
        all = HcomAllReduce(v) after gate, other
    """)
    assert awaited(result, "v_Identity") == {"gate"}


def test_the_copy_of_a_result_waits_for_a_write_that_nothing_else_waits_for():
    result = rw(f"""
        v = Variable(); d = Data()
        i = If(d, v) {{ a = Data(); c = Const(); inner = Assign(a, c); r = NetOutput(a) }} {NEGATE}
        set = Assign(v, d) after i; out = NetOutput(i)
    """)
    assert awaited(result, "a_Identity") == {"inner"}


def test_a_long_chain_of_copies_takes_a_few_rounds():
    links = "\n".join(f"c{i + 1} = Identity(c{i})" for i in range(200))
    result = rw(f"c0 = Variable()\n{links}\nall = HcomAllReduce(c200); set = Assign(c0, all)")
    assert len(copies(result)) == 1
    assert len(result.stages) <= 6


TENSORFLOW = {
    "a snapshot behind a forwarded handle stays": (
        "h = VarHandleOp(); d = Data(); g = Identity(h); old = ReadVariableOp(g)\n"
        "set = AssignVariableOp(h, d) after old; y = Neg(old)",
        {"old": ["y"]},
    ),
    "a read stays where an Identity would hand on the handle": (
        "h = VarHandleOp(); read = ReadVariableOp(h); all = HcomAllReduce(read); y = Neg(read)",
        {"read": ["read_Identity", "y"], "read_Identity": ["all"]},
    ),
    "a handle enters a While as it is": (
        f"h = VarHandleOp(); w = While(h) {PASS_ON} "
        "{ b = Data(); c = Const(); set = AssignAddVariableOp(b, c); r = NetOutput(b) after set }",
        {},
    ),
    "handles with one shared name are one variable": (
        "h = VarHandleOp() with shared_name=w; g = VarHandleOp() with shared_name=w; d = Data()\n"
        "old = ReadVariableOp(g); set = AssignVariableOp(h, d) after old; y = Neg(old)",
        {"old": ["y"]},
    ),
    "a snapshot from before a loop outlasts the loop's writes": (
        "v = Variable(); d = Data(); old = Identity(v); each = Enter(old); ref = RefEnter(v); start = Enter(d)\n"
        "m = Merge(start, next); y = Add(m, each); set = Assign(ref, y); next = NextIteration(set)",
        {"old": ["each"]},
    ),
    "a handle is copied by reading it": ("h = VarHandleOp(); all = HcomAllReduce(h)", {"h_Identity": ["all"]}),
    "a value from outside a loop is needed by the next iteration": (
        FRESH + "start = Enter(d); each = Enter(x); m = Merge(start, next); all = HcomAllReduce(each) after m\n"
        "next = NextIteration(all)",
        {"each_Identity": ["all"]},
    ),
}


@pytest.mark.parametrize(("text", "expected"), TENSORFLOW.values(), ids=TENSORFLOW)
def test_handles_and_loops_of_tensorflow(text, expected):
    result = rw(text)
    assert copies(result) == expected
    assert result.unrepaired == []


@pytest.mark.parametrize(
    "text",
    [
        "i = Identity(_); y = Neg(i)",
        "all = HcomAllReduce(_)",
        "d = Data(); c = PartitionedCall(d) { r = NetOutput(_) }",
    ],
)
def test_an_input_that_must_be_connected_stops_the_pass(text):
    with pytest.raises(graphlaw.GraphlawError, match="is not connected"):
        rw(text)


@pytest.mark.parametrize(
    ("rules", "text", "expected"),
    [
        ('scope_writer("Fused").', "v = Variable(); f = Fused(v)", {"v_Identity": ["f"]}),
        (
            '.decide input_rw(n, slot) { ScopeWriteable if node(n, "Fused"), slot = 1. }',
            "v = Variable(); w = Variable(); f = Fused(v, w)",
            {"w_Identity": ["f"]},
        ),
        (
            '.decide input_rw(n, slot) { ReadOnly if node(n, "HcomAllGather"). }',
            "v = Variable(); f = HcomAllGather(v)",
            {},
        ),
        (".override verdict(SoftRead, ScopeWriteable) = Copy", FRESH + "f = HcomAllReduce(x)", {"x_Identity": ["f"]}),
        (
            'outlives(buffer, n) :- node(n, "Relu"), output_buffer(n, 0, buffer).',
            FRESH + "f = HcomAllReduce(x)",
            {"x_Identity": ["f"]},
        ),
        (".override verdict(Writeable, ScopeWriteable) = Fine", "v = Variable(); f = HcomAllReduce(v)", {}),
        ('.veto insert_copy("f", _) :- node(_, _).', "v = Variable(); f = HcomAllReduce(v)", {}),
        ('.veto remove_copy(n) :- name(n, "b").', FRESH + "a = Identity(x); b = Identity(a); y = Neg(b)", {"b": ["y"]}),
    ],
)
def test_a_users_policy_changes_the_decisions(tmp_path, rules, text, expected):
    policy = tmp_path / "mine.dl"
    policy.write_text(f'.import "safe.dl"\n{rules}\n')
    result = rw(text, policy)
    assert copies(result) == expected
    assert graphlaw.optimize(result.graph, policy, passes=["rw"]).actions == []
