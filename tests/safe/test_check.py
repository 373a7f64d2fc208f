"""What `check` reports under the safe policy."""

import pytest

import graphlaw

FRESH = "d = Data(); x = Relu(d)\n"
VARIABLE = "d = Data(); v = Variable()\n"


def check(text, policy="safe"):
    return graphlaw.check(graphlaw.loads(text), policy)


def test_garbage_names_the_writer_the_victim_both_chains_and_a_clone():
    [finding] = check(FRESH + "a = Squeeze(x); all = HcomAllReduce(a); b = Flatten(x); y = Neg(b)")
    assert (finding.rule, finding.severity, finding.nodes[:2]) == ("overwritten_while_needed", "error", ("all", "y"))
    assert "x, a, all" in finding.message
    assert "x, b, y" in finding.message
    assert "clone" in finding.remedy


@pytest.mark.parametrize("writer", ["Assign(view, d)", "HcomAllReduce(view)"])
def test_a_write_to_a_constant_is_found_through_a_view(writer):
    [finding] = check(f"d = Data(); c = Const(); view = Squeeze(c); w = {writer}")
    assert (finding.rule, finding.nodes[:2]) == ("constant_overwritten", ("w", "c"))
    assert "c, view, w" in finding.message


def test_a_result_that_both_branches_share_is_one_finding():
    branch = "{ a = Data(); r = NetOutput(a) }"
    [finding] = check(VARIABLE + f"i = If(d, v) {branch} {branch}\nset = Assign(v, d) after i; y = Neg(i)")
    assert (finding.rule, finding.nodes[:3]) == ("branch_result_overwritten", ("set", "y", "i"))


def test_a_long_chain_still_starts_at_its_origin():
    views = "\n".join(f"v{i + 1} = Squeeze(v{i})" for i in range(30))
    [finding] = check(f"v0 = Const()\n{views}\nall = HcomAllReduce(v30)")
    assert "chain: v0, " in finding.message
    assert "v30, all" in finding.message


@pytest.mark.parametrize("writer", ["Assign(v, d)", "HcomAllReduce(v)"])
def test_many_victims_of_one_writer_are_one_finding(writer):
    readers = "\n".join(f"{name}{i} = Neg(v)" for name in "az" for i in range(20))
    assert len(check(f"{VARIABLE}{readers}\nm = {writer}")) == 1


@pytest.mark.parametrize("reader", ["a", "z"])
def test_one_reader_beside_a_chain_of_writes_is_one_race(reader):
    writes = "\n".join(f"s{i + 1} = Assign(s{i}, d)" for i in range(20))
    assert len(check(f"d = Data(); s0 = Variable(); {reader} = Neg(s0)\n{writes}")) == 1


def test_one_tensor_in_many_inputs_is_one_finding():
    [finding] = check(FRESH + "all = HcomAllReduce(x, x, x)")
    assert "copy input 1, 2 of all" in finding.remedy


def test_two_unordered_writers_are_one_race():
    [finding] = check(VARIABLE + "one = Assign(v, d); two = Assign(v, d)")
    assert (finding.rule, set(finding.nodes[:2])) == ("race", {"one", "two"})


def test_the_control_edge_that_a_race_suggests_stays_in_one_graph_and_settles_it():
    text = VARIABLE + "y = Neg(v); call = PartitionedCall(v) %s { a = Data(); c = Const(); set = Assign(a, c) }"
    [finding] = check(text % "")
    assert "control dependency) from y to call" in finding.remedy
    assert check(text % "after y") == []


@pytest.mark.parametrize(
    "rest",
    [
        "i = If(d, v) { a = Data(); c = Const(); set = Assign(a, c) } { b = Data(); y = Neg(b) }",
        "s = RefSwitch(v, d); set = Assign(s:1, d); y = Neg(s:0)",
        "s = RefSwitch(v, d); set = Assign(s:1, d); p = Identity(d); t = Switch(v, p); y = Neg(t:0)",
        "s = Switch(d, d); no = Identity(s:0); yes = Identity(s:1); set = Assign(v, d) after yes; y = Neg(v) after no",
        "set = Assign(v, d); out = NetOutput(v)",
        "x = Relu(d); set = Assign(x, d)",
        "call = PartitionedCall(v) { a = Data(); c = Const(); set = Assign(a, c) }",
    ],
)
def test_what_cannot_do_harm_is_not_reported(rest):
    assert check(VARIABLE + rest) == []


@pytest.mark.parametrize(
    "rest",
    [
        "s = RefSwitch(v, d); set = Assign(s:1, d); y = Neg(s:1)",
        "e = Data(); s = RefSwitch(v, d); set = Assign(s:1, d); t = Switch(v, e); y = Neg(t:0)",
        "s = Switch(d, d); set = Assign(v, s:1); m = Merge(s:0, s:1); y = Add(v, m)",
        "i = If(d, v) { a = Data(); r = NetOutput(a) } { r = NetOutput() }; y = Neg(i); set = Assign(v, d)",
    ],
)
def test_accesses_that_can_both_run_race(rest):
    assert [finding.rule for finding in check(VARIABLE + rest)] == ["race"]


def test_a_finding_can_be_waived(tmp_path):
    policy = tmp_path / "mine.dl"
    policy.write_text('.import "safe.dl"\n.waive race(_, victim) :- node(victim, "Print").\n')
    text = VARIABLE + "w = Variable(); p = Print(v); one = Assign(v, d); y = Neg(w); two = Assign(w, d)"
    assert len(check(text)) == 2
    assert [finding.nodes[:2] for finding in check(text, policy)] == [("two", "y")]


def test_the_library_can_be_imported_beside_another_policy(tmp_path):
    policy = tmp_path / "mine.dl"
    policy.write_text('.import "ge2026.dl"\n.import "memory.dl"\n')
    graph = graphlaw.loads(VARIABLE + "view = Squeeze(v); set = Assign(view, d)")
    rows = graphlaw.query(graph, 'origin(buffer, "v", 0), writer(buffer, n)', policy)
    assert [row["n"] for row in rows] == ["set"]
