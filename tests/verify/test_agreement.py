"""`verify` against the brute-force reference, and both against the recorded results of GE's own pass."""

import json
from collections import Counter
from itertools import combinations

import pytest

import graphlaw
from graphlaw import verify
from graphlaw.formats.build import from_model
from support.mutations import mutated
from support.oracle import meaning, violations
from support.random_graphs import random_graph
from support.shared import SHARED, STRIDE, cases, needs_shared

RACES = (0, 0.3, 1)
SOUND_BY_VALUE = {
    *(f"random_{number:04}" for number in (4, 20, 66, 103, 120, 171, 183, 278, 284, 398)),
    "random_0420_shared_names",
}
"""Recorded as unsound because a reader sees another write, which holds the same value."""


@needs_shared
def test_both_give_the_recorded_verdict_on_the_results_of_ge():
    recorded = json.loads((SHARED / "cases/seed/rw-soundness.json").read_text())
    judged = [case for case in cases("seed/rw.jsonl.gz") if case["name"] in recorded]
    assert Counter(bool(recorded[case["name"]]) for case in judged) == {True: 294, False: 302}
    for case in judged[::STRIDE]:
        before, after = graphlaw.loads(case["input"]), graphlaw.loads(case["expected"])
        reasons = recorded[case["name"]]
        unsound = bool(reasons) and case["name"] not in SOUND_BY_VALUE
        assert (bool(violations(before, after)), bool(verify(before, after))) == (unsound, unsound), case["name"]


@pytest.mark.parametrize("seed", range(15))
def test_agrees_on_what_the_policies_make(seed):
    graph = graphlaw.loads(random_graph(seed, RACES[seed % 3], size=5))
    for policy in ("ge2020", "ge2026", "safe"):
        after = graphlaw.optimize(graph, policy, ["rw"]).graph
        assert bool(verify(graph, after)) == bool(violations(graph, after)), policy
    assert not verify(graph, graphlaw.optimize(graph).graph)


def order_is_possible(finding, model):
    """No node in the order that the message gives has to wait for a later one."""
    starts, ends = {}, {}
    for event in meaning(model).unrolled.events:
        for label in (event.node.name, f"{event.node.graph}::{event.node.name}"):
            starts.setdefault(label, event)
            ends[label] = event if event.path == starts[label].path else ends[label]
    steps = [step for step in finding.message.partition("in the order ")[2].split(", ") if step in starts]
    return not any(starts[first].before & ends[second].bit for first, second in combinations(steps, 2))


@pytest.mark.parametrize("races", RACES)
def test_rejects_every_unsound_mutant_and_hardly_any_other(rewritten, races):
    verdicts = Counter()
    for seed in range(10):
        before, after = rewritten(seed, races)
        for number in range(8):
            mutant = mutated(after, 10 * seed + number, edits=1 + number % 2)
            findings = verify(before, from_model(mutant))
            unsound, rejected = bool(violations(before, mutant)), bool(findings)
            assert all(order_is_possible(finding, mutant) for finding in findings), (seed, number)
            assert rejected or not unsound, (seed, number)
            verdicts[unsound, rejected] += 1
            after = after if rejected else mutant
    assert min(verdicts[True, True], verdicts[False, False]) >= 20
    assert verdicts[False, True] <= 2


@needs_shared
@pytest.mark.parametrize("name", ["field/cases.jsonl", "seed/continuous.jsonl.gz"])
def test_accepts_the_write_backs_of_safe(name):
    chosen = [case for case in cases(name) if "Broadcast" in case["input"] and not case["name"].startswith("malformed")]
    assert chosen
    for case in chosen[:12]:
        graph = graphlaw.loads(case["input"])
        assert not verify(graph, graphlaw.optimize(graph).graph), case["name"]
