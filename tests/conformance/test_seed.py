"""`ge2020` against the results that GE's own C++ gave on generated graphs."""

import pytest

import graphlaw
from graphlaw.graph.cycles import find_cycle
from support.recorded import DEPARTURES, has_cycle, optimized
from support.shared import STRIDE, cases, needs_shared, tool

pytestmark = needs_shared

LEAST_SHARE_EQUAL = 0.97


def equals_ge(case, result):
    if result is None or case["status"] == "failed":
        return result is None and case["status"] == "failed"
    differences = tool("same_graph").differences(case["input"], case["expected"], graphlaw.dumps(result.graph))
    return not differences and result.compile_batches == case.get("compiled", {})


@pytest.mark.parametrize("name", DEPARTURES)
def test_results_equal_ges_but_for_the_listed_cases(name):
    seed = cases(f"seed/{name}.jsonl.gz")
    chosen = [case for i, case in enumerate(seed) if i % STRIDE == 0 or case["name"] in DEPARTURES[name]]
    different = {case["name"] for case in chosen if not equals_ge(case, optimized(case))}
    assert different == DEPARTURES[name].keys()
    assert 1 - len(different) / len(seed) >= LEAST_SHARE_EQUAL


def test_tailing_differs_from_ge_exactly_where_ge_makes_a_cycle_and_says_so():
    cyclic = 0
    for case in cases("seed/tailing.jsonl.gz"):
        result = optimized(case)
        assert find_cycle(result.graph) == [], case["name"]
        if result.findings:
            assert has_cycle(case["expected"]), case["name"]
            cyclic += 1
        else:
            assert equals_ge(case, result), case["name"]
    assert cyclic == 34


def test_check_finds_every_conflict_that_ge_finds_and_what_ge_refuses():
    faulty = [case for case in cases("seed/check.jsonl.gz") if case["has_conflict"] or case["status"] == "failed"]
    found = {
        case["name"]: {each.rule for each in graphlaw.check(graphlaw.loads(case["input"]), "ge2020")} for case in faulty
    }
    assert "unconnected_result" in found.pop("malformed_open_subgraph_output")
    assert found
    assert all(rules == {"wrong_edge"} for rules in found.values())


@pytest.mark.parametrize(
    ("name", "conflict"),
    [
        ("conflict_after_sink", True),
        ("conflict_after_while", True),
        ("conflict_after_call", True),
        ("const_into_assign_no_subgraph", True),
        ("variable_into_assign", False),
        ("const_into_allreduce", False),
        ("if_returning_variable", False),
    ],
)
def test_check_examines_the_whole_graph_where_ge_stops_early(name, conflict):
    [case] = (case for case in cases("seed/check.jsonl.gz") if case["name"] == name)
    assert not case["has_conflict"]
    assert bool(graphlaw.check(graphlaw.loads(case["input"]), "ge2020")) == conflict


@pytest.mark.parametrize(
    ("policy", "name"),
    [
        *(("ge2020", name) for name in ("group", "tailing", "continuous", "kernels", "rw")),
        *(("ge2026", name) for name in ("group", "continuous", "rw")),
    ],
)
def test_both_back_ends_give_the_same_graph(policy, name):
    results = ((case, optimized(case, policy)) for case in reversed(cases(f"seed/{name}.jsonl.gz")))
    case, expected = next((case, result) for case, result in results if result and len(result.actions) > 2)
    actual = optimized(case, policy, "pydatalog")
    assert graphlaw.dumps(actual.graph) == graphlaw.dumps(expected.graph)
    assert actual.compile_batches == expected.compile_batches
