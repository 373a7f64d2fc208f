"""The safe policy on the reference cases, judged by the brute-force checker."""

import json

import pytest

import graphlaw
from support.oracle import violations
from support.plain_graph import COPIES
from support.shared import SHARED, STRIDE, cases, needs_shared, tool

pytestmark = needs_shared

COPIES_IN_ALL, COPIES_WHERE_GE_IS_SOUND = {1: (2247, 801), 3: (761, 312)}[STRIDE]
"""On all cases, the figures of docs/safe.md, which also says why they lie above those of a greedy search."""


@pytest.fixture(scope="module")
def rewrites():
    """The well-formed rw cases by name, before and after."""
    chosen = [case for case in cases("seed/rw.jsonl.gz") if not case["name"].startswith("malformed")]
    assert len(chosen) == 596
    graphs = {case["name"]: graphlaw.loads(case["input"]) for case in chosen[::STRIDE]}
    return {name: (graph, graphlaw.optimize(graph, passes=["rw"]).graph) for name, graph in graphs.items()}


def test_rw_is_sound_on_the_well_formed_cases(rewrites):
    assert {name: found for name, pair in rewrites.items() if (found := violations(*pair))} == {}


def test_rw_leaves_no_more_copies_than_the_manual_says(rewrites):
    ge_faults = json.loads((SHARED / "cases/seed/rw-soundness.json").read_text())
    copies = {name: sum(after.types[n] in COPIES for n in after.nodes) for name, (_, after) in rewrites.items()}
    assert sum(copies.values()) <= COPIES_IN_ALL
    assert sum(count for name, count in copies.items() if not ge_faults[name]) <= COPIES_WHERE_GE_IS_SOUND


@pytest.mark.parametrize("case", cases("field/cases.jsonl"), ids=lambda case: case["name"])
def test_a_reported_bug_does_not_occur(case):
    assert tool("check_expect").evaluate(case["expect"], **outcome(case)) == []


def outcome(case):
    try:
        graph = graphlaw.loads(case["input"])
    except graphlaw.GraphlawError:
        return {"failed": True}
    if case["pass"] == "check":
        return {"has_conflict": any(each.severity == "error" for each in graphlaw.check(graph))}
    return {"output": graphlaw.dumps(graphlaw.optimize(graph).graph)}
