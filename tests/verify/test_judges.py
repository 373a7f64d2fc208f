"""The brute-force check and the executor themselves: on the cases, on graphs made to tell, and against each other."""

import re
from collections import Counter
from pathlib import Path

import pytest

import graphlaw
from support.executor import differences, execute
from support.identity_pass import deleted_by_ge
from support.mutations import edited
from support.needless import OWN_CONSTANT, SELF_ASSIGN, kind_of, needless
from support.oracle import faults, hazards, races, violations
from support.plain_graph import read_plain
from support.rich_graphs import rich_graph
from support.sketch import bypassed

CASES = Path(__file__).parents[1] / "cases"
SEEN_IN_NO_DATA = {"placed_copy_dropped"}
"""What it loses is a mark."""
UNKNOWN_OPERATORS = {"foreach_in_place", "list_of_refs", "op_without_outputs", "unknown_op_on_handle"}
"""These are about graphlaw's tables of operators, which the judges do not repeat."""


def load(path):
    text = path.read_text()
    return read_plain(graphlaw.loads(text, options=dict(re.findall(r"^// option: (.*?)=(.*)$", text, re.MULTILINE))))


def claims(*words):
    """(path, word, names) for each such claim of a case that the judges can know."""
    return [
        pytest.param(path, word, names.split(), id=f"{path.stem}-{word}")
        for folder in ("verdicts", "in-place")
        for path in sorted((CASES / folder).glob("*.graph"))
        for word, names in re.findall(r"^// expect: (\w+)(.*)$", path.read_text(), re.MULTILINE)
        if word in words and path.stem not in UNKNOWN_OPERATORS
    ]


def plain(text):
    return read_plain(graphlaw.loads(text))


def without(model, *names):
    sketch = model.sketch
    for name in names:
        node = next(node for node in read_plain(sketch).nodes.values() if node.name == name)
        sketch = sketch.having(node.graph, bypassed(sketch.graphs[node.graph], node.op))
    return read_plain(sketch)


@pytest.mark.parametrize(("path", "word", "_"), claims("accepts", "rejects"))
def test_both_give_the_verdict_of_a_case(path, word, _):
    before, after = load(path), load(path.with_suffix(".after.graph"))
    assert bool(violations(before, after)) == (word == "rejects")
    assert bool(differences(before, after, 30)) == (word == "rejects" and path.stem not in SEEN_IN_NO_DATA)


@pytest.mark.parametrize(("path", "word", "_"), claims("error", "clean", "warns"))
def test_brute_force_finds_what_check_should(path, word, _):
    model = load(path)
    assert bool(faults(model) or races(model)) == (word == "error")
    assert bool(hazards(model)) == (word == "warns")


@pytest.mark.parametrize(("path", "word", "names"), claims("keeps", "pins", "removes"))
def test_brute_force_knows_which_copies_of_a_case_are_needed(path, word, names):
    model = load(path)
    if word != "removes":
        assert not {key.partition("/")[2] for key in needless(model, model)} & set(names)
    elif "// policy: lean" not in path.read_text():
        assert needless(model, model)
        assert not violations(model, without(model, *names))
        assert not differences(model, without(model, *names))


LOOP = """
v = Variable(); i = Const(); x = Data()
ve = RefEnter(v) with is_constant=true
enter = Enter(i); merge = Merge(enter, next); less = Less(merge) after ve; cond = LoopCond(less)
sw = Switch(merge, cond) -> f, t; exit = Exit(sw:0); pivot = Identity(sw:1)
"""
ARMS = """
v = Variable(); x = Data(); p = Data()
sw = Switch(p, p) -> f, t; no = Identity(sw:0); yes = Identity(sw:1)
"""
HALVES = """
x = Data() -> float[8, 4]; a = Relu(x); y = Data() -> float[4, 4]
p = PhonySplit(a) -> float[4, 4], float[4, 4] with _output_reuse_input=true, _no_padding_continuous_output=true
"""
NEEDED = {
    "an invariant that each round destroys": LOOP
    + "c = Identity(ve) after pivot; sum = HcomAllReduce(c); next = NextIteration(sum)",
    "a snapshot from before a loop": LOOP.replace("RefEnter(v)", "RefEnter(v) after c")
    + "c = Identity(v); acc = AssignAdd(ve, pivot); next = NextIteration(pivot) after acc; d = Sub(c, exit)",
    "a write-back on one arm": ARMS
    + "m = TensorMove(v); put = AssignAdd(m, x); c = Assign(v, put) after yes; out = NetOutput(x)",
    "the half that is written": HALVES + "c = Identity(p:1); w = AssignAdd(a, x) after c; d = Sub(c, y) after w",
    "a half that is destroyed": HALVES + "c = Identity(p:0); sum = HcomAllReduce(c); d = Square(a) after sum",
    "a handle that a third round writes": """
    f = VarHandleOp(); g = VarHandleOp(); h = VarHandleOp(); i = Const(); n = Neg(i); c = ReadVariableOp(h)
    loop = While(n, f, g, h) after c {
        i = Data(); f = Data(); g = Data(); h = Data(); go = Less(i); o = NetOutput(go)
    } {
        i = Data(); f = Data(); g = Data(); h = Data(); w = AssignAddVariableOp(f, i) -> (); o = NetOutput(i, g, h, f)
    }
    d = Sub(c, loop)""",
}
SPARE = {
    "a copy that only the other half would need": HALVES
    + "c = Identity(p:0); sum = HcomAllReduce(c); d = Square(p:1) after sum",
    "a copy of the same value": "v = Variable(); c = Identity(v); w = Assign(v, c); d = Square(c) after w",
    "a copy after the loop's last write": LOOP
    + "acc = AssignAdd(ve, pivot); next = NextIteration(pivot) after acc; c = Identity(v) after exit; d = Neg(c)",
    "a copy for Shape": "v = Variable(); x = Data(); c = Identity(v); w = Assign(v, x) after c; s = Shape(c) after w",
}


@pytest.mark.parametrize("text", NEEDED.values(), ids=NEEDED)
def test_both_miss_a_needed_node(text):
    before = plain(text)
    after = without(before, "c", "m") if "main/m" in before.nodes else without(before, "c")
    assert not races(before) + violations(before, before) + differences(before, before)
    assert violations(before, after)
    assert differences(before, after, 30)


@pytest.mark.parametrize("text", SPARE.values(), ids=SPARE)
def test_neither_misses_a_needless_copy(text):
    before = plain(text)
    assert "main/c" in needless(before, before)
    assert not differences(before, without(before, "c"), 30)


def test_both_reject_a_copy_that_reaches_a_merge_on_either_arm():
    text = ARMS + "a = Identity(v) after no; b = Neg(x) after yes; m = Merge(a, b)"
    before, after = plain(text), plain(text.replace(" after no", ""))
    assert violations(before, after) == ["arm: an input of main/m arrives on other arms"]
    assert not differences(before, before)
    assert differences(before, after)


def test_both_let_a_trigger_wait_for_a_write_on_an_arm_without_joining_it():
    text = ARMS + "w = Assign(v, x) after yes; t = ControlTrigger() after w; r = Neg(v) after t"
    before = plain(text)
    copied = plain(text.replace("r = Neg(v) after t", "c = Identity(v) after t; r = Neg(c)"))
    assert not races(before) + violations(before, copied) + differences(before, copied)
    assert violations(before, plain(text.replace("Neg(v) after t", "Neg(v)")))
    on_the_arm = plain(text.replace("Neg(v) after t", "Neg(v) after t, w"))
    assert violations(before, on_the_arm) == ["arm: main/r runs on other arms"]
    assert "main/r running" in differences(before, on_the_arm)


KINDS = {
    SELF_ASSIGN: "v = Variable(); c = Assign(v, v)",
    "write-back": "v = Variable(); m = Identity(v); c = Assign(v, m)",
    OWN_CONSTANT: "k = Const(); c = Identity(k); w = Assign(c, k)",
    "old private copy": "x = Data(); t = Neg(x); c = Identity(t); w = AssignAdd(c, x)",
    "old snapshot": "x = Data(); c = Identity(x); r = Neg(c)",
}


@pytest.mark.parametrize(("kind", "text"), KINDS.items(), ids=KINDS)
def test_needless_nodes_are_told_apart(kind, text):
    model = plain(text)
    assert "main/c" in needless(model, model)
    assert kind_of("main/c", model, model) == kind


RACES = {
    "opposite arms": (ARMS + "w = Assign(v, x) after yes; r = Neg(v) after no", []),
    "one arm": (ARMS + "w = Assign(v, x) after yes; r = Neg(v) after yes", [("main/w", "main/r")]),
    "rounds that the counter orders": (LOOP + "w = AssignAdd(ve, pivot); next = NextIteration(pivot) after w", []),
    "rounds that overlap": (LOOP + "w = AssignAdd(ve, pivot); next = NextIteration(pivot)", [("main/w", "main/w")]),
    "copies that nobody reads": (ARMS + "w = Assign(v, x); c = Identity(v); d = Identity(c); s = Shape(d)", []),
    "a copy that is read": (
        ARMS + "w = Assign(v, x); c = Identity(v); d = Identity(c); r = Neg(d)",
        [("main/w", "main/c")],
    ),
    "other halves": (HALVES + "w = AssignAdd(p:0, y); r = Neg(p:1)", []),
    "a half and the whole": (HALVES + "w = AssignAdd(p:0, y); r = Neg(a)", [("main/w", "main/r")]),
}


@pytest.mark.parametrize(("text", "expected"), RACES.values(), ids=RACES)
def test_a_race_is_found_exactly_where_the_order_changes_data(text, expected):
    model = plain(text)
    assert races(model) == expected
    runs = [[execute(model, on_device=False, branches=b, schedule=s) for s in range(12)] for b in range(4)]
    assert any(other != first for first, *others in runs for other in others) == bool(expected)


DELETIONS = {
    "a plain one": ("x = Data(); c = Identity(x); r = Relu(c)", True),
    "a mark, even if false": ("x = Data(); c = Identity(x) with no_need_constant_folding=false", False),
    "the other mark alone": ("x = Data(); c = Identity(x) with _cannot_be_deleted=true", True),
    "a move": ("x = Data(); c = TensorMove(x)", False),
    "a pivot": ("p = Data(); s = Switch(p, p) -> f, t; c = Identity(s:1); n = NoOp() after c", False),
    "before a call": ("x = Data(); c = Identity(x); f = PartitionedCall(c) { a = Data(); o = NetOutput(a) }", False),
    "before a call that is not the first consumer": (
        "x = Data(); c = Identity(x); r = Relu(c); f = PartitionedCall(c) { a = Data(); o = NetOutput(a) }",
        True,
    ),
    "a variable's cache": (
        "h = VarHandleOp(); c = ReadVariableOp(h); w = AssignAddVariableOp(h, h) -> () after c; r = Relu(c) after w",
        False,
    ),
}


@pytest.mark.parametrize(("text", "is_deleted"), DELETIONS.values(), ids=DELETIONS)
def test_which_copies_ge_deletes(text, is_deleted):
    assert ("main/c" in deleted_by_ge(plain(text))) == is_deleted


def test_both_see_the_loss_of_a_copy_that_ge_deletes():
    model = load(CASES / "verdicts/snapshot_survives.graph")
    assert not violations(model, model) + differences(model, model)
    assert violations(model, model, identity_pass=True)
    assert differences(model, model, identity_pass=True) == ["main/diff input 1", "main/out input 0"]


def test_the_two_agree_on_random_graphs_and_their_edits():
    """The executor tries only some orders, so it may overlook a little. The brute-force check may not."""
    verdicts = Counter()
    for seed in range(120):
        before = read_plain(rich_graph(seed, size=5))
        assert not races(before), seed
        for after in [before] if faults(before) else [edited(before.sketch, 3 * seed + i) for i in range(3)]:
            found, changed = violations(before, after), differences(before, after, 8)
            assert found or not changed, seed
            verdicts[any(line.startswith(("value", "clobber", "hazard")) for line in found), bool(changed)] += 1
    assert min(verdicts[True, True], verdicts[False, False]) >= 50
    assert verdicts[True, False] <= verdicts[True, True] // 10
