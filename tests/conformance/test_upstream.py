"""`ge2026` against GE's own unit tests, restated as data."""

import pytest

import graphlaw
from support.shared import cases, needs_shared, tool

pytestmark = needs_shared

CASES = [case for name in ("mutable", "group", "continuous", "rw", "check") for case in cases(f"upstream/{name}.jsonl")]


def outcome(case):
    graph = graphlaw.loads(case["input"])
    if case["pass"] == "check":
        return {"has_conflict": any(each.severity == "error" for each in graphlaw.check(graph, "ge2026"))}
    try:
        return {"output": graphlaw.dumps(graphlaw.optimize(graph, "ge2026", [case["pass"]]).graph)}
    except graphlaw.GraphlawError:
        return {"failed": True}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_ge2026_meets_the_expectations_of_ges_test(case):
    assert tool("check_expect").evaluate(case["expect"], **outcome(case)) == []


@pytest.mark.parametrize("name", ["mutable_copy_waits_for_assign", "sibling_reads_after_collective"])
def test_both_back_ends_give_the_same_graph_after_mutable(name):
    [graph] = (graphlaw.loads(case["input"]) for case in CASES if case["name"] == name)
    first, second = (graphlaw.optimize(graph, "ge2026", ["mutable"], engine=each) for each in ("numpy", "pydatalog"))
    assert first.actions
    assert graphlaw.dumps(first.graph) == graphlaw.dumps(second.graph)
