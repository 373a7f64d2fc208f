"""The policies, judged by running their results on shared arrays."""

import pytest

import graphlaw
from support.executor import differences, execute
from support.mutations import mutated
from support.oracle import violations
from support.random_graphs import random_graph

# ge2020 does next to nothing in a graph without subgraphs.
A_CALL = "\nspare = Const(); unrelated = PartitionedCall(spare) { a = Data(); n = Neg(a); o = NetOutput(n) }"

FAULTS = {
    "no copy in a flat graph": ("v = Variable(); sum = HcomAllReduce(v)", "main/v at the end"),
    "the caller's input is clobbered": ("x = Data(); sum = HcomAllReduce(x)" + A_CALL, "main/x at the end"),
    "a constant is assigned": ("c = Const(); x = Data(); w = Assign(c, x)" + A_CALL, "main/c at the end"),
    "types do not follow views": (
        "v = Variable(); flat = Squeeze(v); sum = HcomAllReduce(flat)" + A_CALL,
        "main/v at the end",
    ),
    "a snapshot is removed": (
        "v = Variable(); x = Data(); old = Identity(v); w = Assign(v, x) after old; diff = Sub(w, old)" + A_CALL,
        "main/diff input 1",
    ),
    "a split loses control inputs": (
        """v = Variable(); x = Data(); w = Assign(v, x); read = Identity(v) after w
        sum = HcomAllReduce(read); all = HcomAllGather(read)"""
        + A_CALL,
        "main/sum input 0",
    ),
    "a call that assigns and reduces gets no copy": (
        """v = Variable()
        call = PartitionedCall(v) body { a = Data(); w = Assign(a, a); s = HcomAllReduce(a) after w; o = NetOutput(s) }
        """,
        "main/v at the end",
    ),
    "a subgraph's shared input is reduced": (
        """x = Data(); y = Relu(x)
        call = PartitionedCall(y) body { a = Data(); s = HcomAllReduce(a); r = Add(s, a); o = NetOutput(r) }""",
        "body/r input 1",
    ),
    "a constant leaves a branch": (
        """p = Data()
        pick = If(p) yes { c = Const(); o = NetOutput(c) } no { d = Const(); o = NetOutput(d) }
        sum = HcomAllReduce(pick)""",
        "yes/c at the end",
    ),
    "a loop body gets no copies": (
        """x = Data(); y = Relu(x)
        loop = While(y) test { a = Data(); o = NetOutput(a) } body {
            b = Data(); c = Const(); s = HcomAllReduce(c); o = NetOutput(s)
        }""",
        "body/s input 0",
    ),
    "a stateless loop gets no copy": (
        """v = Variable()
        loop = StatelessWhile(v) test { a = Data(); o = NetOutput(a) } body { b = Data(); o = NetOutput(b) }""",
        "main/v at the end",
    ),
}


@pytest.mark.parametrize(("text", "victim"), FAULTS.values(), ids=FAULTS)
def test_a_known_fault_of_ge2020_changes_data_and_safe_does_not(text, victim):
    graph = graphlaw.loads(text)
    assert victim in differences(graph, graphlaw.optimize(graph, "ge2020", ["rw"]).graph, schedules=40)
    assert not differences(graph, graphlaw.optimize(graph, "safe", ["rw"]).graph, schedules=40)


@pytest.mark.parametrize("seed", range(40))
def test_safe_never_changes_data(seed):
    graph = graphlaw.loads(random_graph(seed))
    assert not differences(graph, graphlaw.optimize(graph).graph)


@pytest.mark.parametrize("seed", range(15))
def test_a_random_graph_means_the_same_under_every_schedule(seed):
    graph = graphlaw.loads(random_graph(seed))
    first, *others = (execute(graph, on_device=False, branches=seed, schedule=schedule) for schedule in range(5))
    assert all(other == first for other in others)


def test_the_reference_rejects_every_mutant_that_changes_data(rewritten):
    caught = 0
    for seed in range(20):
        before, after = rewritten(seed, races=0)
        for mutant in (mutated(after, 10 * seed + number) for number in range(3)):
            if differences(before, mutant):
                caught += 1
                assert violations(before, mutant), seed
    assert caught >= 10
