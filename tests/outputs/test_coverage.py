"""Every verdict says what it rests on."""

import json
import pickle

import pytest

from graphlaw import check, check_files, load, loads, optimize, verify
from support.outputs import CLEAN, CONFLICT, graphlaw, graphlaw_json, write_graph
from support.shared import SHARED, needs_shared

STEP = "w = Variable(); x = Data(); step = AssignAdd(w, x); odd = MyStore(x) -> (); idle = Neg(x)"
SKIPPING = '.import "safe.dl" left_out(n, "on the host") :- node(n, {"Neg", "Data"}).'


def test_the_findings_are_a_list_that_says_what_was_checked():
    findings = pickle.loads(pickle.dumps(check(loads(STEP), SKIPPING)))
    coverage = findings.coverage
    assert isinstance(findings, list)
    assert (coverage.analysed_nodes, coverage.file_nodes, coverage.writers, coverage.caveat) == (5, 5, 1, "")
    assert (coverage.may_write, coverage.left_out) == ({"MyStore": 1}, {"on the host": 2})
    assert coverage.checks["race"] == "safe/races.dl"


def test_what_was_not_loaded_is_left_out():
    coverage = check(loads(STEP, keep="step")).coverage
    assert (coverage.analysed_nodes, coverage.file_nodes, coverage.left_out) == (3, 5, {"not loaded": 2})


@pytest.mark.parametrize(
    ("notation", "policy", "caveat"),
    [
        (CLEAN, "safe", "no node is known to write"),
        (CLEAN, "ge2020", "no node is known to write"),
        (CONFLICT, "graph.dl", "the policy has no checks"),
        (CONFLICT, "memory.dl", "no check of the policy looks at writes"),
    ],
)
def test_finding_nothing_is_not_always_a_clean_step(tmp_path, notation, policy, caveat):
    path = write_graph(tmp_path / "g.graph", notation)
    assert f"no findings, but {caveat}\n" in graphlaw("check", path, "--policy", policy).stderr
    assert graphlaw("check", tmp_path, "--policy", policy).stdout.endswith(f"no findings, but {caveat}\n")
    [run] = json.loads(graphlaw("check", path, "--policy", policy, "--format", "sarif").stdout)["runs"]
    assert run["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"] == caveat


def test_every_output_has_the_same_coverage(tmp_path):
    path = write_graph(tmp_path / "g.graph", STEP)
    lines = "    analysed: 5 of 5 nodes, with 1 known writer\n    may write: MyStore (1)\n"
    assert lines in graphlaw("check", tmp_path).stdout
    for command in (["check"], ["check", "--format", "json"], ["verify", path], ["optimize", "--dry-run"]):
        assert lines in graphlaw(*command, path).stderr
    assert isinstance(graphlaw_json("check", path), list)
    [run] = json.loads(graphlaw("check", path, "--format", "sarif").stdout)["runs"]
    assert run["properties"]["coverage"] == [
        {"file": str(path), **graphlaw_json("optimize", path, "--dry-run")["coverage"]}
    ]
    assert check_files(path)[0].coverage == check(load(path)).coverage


def test_a_rewrite_is_counted_by_the_nodes_of_its_input():
    graph = loads(f"{CONFLICT}\nx = Data(); spare = Identity(x); y = Relu(spare)")
    result = optimize(graph)
    assert {action.kind for action in result.actions} == {"insert_copy", "remove_copy"}
    for coverage in (result.unrepaired.coverage, verify(graph, result.graph).coverage):
        assert (coverage.analysed_nodes, coverage.file_nodes, coverage.writers, coverage.left_out) == (7, 7, 1, {})


@needs_shared
def test_a_metagraph_names_its_steps_and_what_they_leave_out():
    pytest.importorskip("tensorboard")
    coverage = check(load(SHARED / "graphs/tensorflow/tf1_ema_ordered.meta")).coverage
    assert coverage.steps
    assert 0 < coverage.analysed_nodes == coverage.file_nodes - sum(coverage.left_out.values()) < coverage.file_nodes
