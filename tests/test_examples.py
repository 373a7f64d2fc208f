"""The policies in examples/."""

import random

import pytest

import graphlaw
from graphlaw.testing.cases import collect
from graphlaw.testing.outcome import Status
from graphlaw.testing.runner import run_case
from support.shared import REPOSITORY, SHARED, needs_shared

EXAMPLES = REPOSITORY / "examples"
CSE = EXAMPLES / "cse.dl"


@pytest.mark.parametrize("case", collect([EXAMPLES]).cases, ids=lambda case: f"{case.path.name}: {case.name}")
def test_an_example_passes_its_own_tests(case):
    outcome = run_case(case)
    assert outcome.status is Status.PASSED, "\n".join(outcome.report)


def expressions(graph):
    """What each node computes, written out in terms of inputs and draws."""
    inputs = {}
    for row in graphlaw.query(graph, "edge(src, _, dst, slot)", CSE):
        inputs.setdefault(row["dst"], {})[row["slot"]] = row["src"]
    tags = {row["n"]: row["k"] for row in graphlaw.query(graph, 'attr_float(n, "k", k, _)', CSE)}
    types = {row["n"]: row["type"] for row in graphlaw.query(graph, "node(n, type)", CSE)}

    def spell(node):
        if types[node] in ("Data", "RandomUniform"):
            return node
        return types[node], tags.get(node), *(spell(src) for _, src in sorted(inputs[node].items()))

    return {node: spell(node) for node in types}


@pytest.mark.parametrize("seed", range(3))
def test_merging_keeps_every_result_and_leaves_no_expression_twice(seed):
    chance, lines = random.Random(seed), ["n0 = Data()"]
    for i in range(1, 60):
        a, b = (f"n{chance.randrange(1 + i // 5)}" for _ in "ab")
        forms = [f"Neg({a})", f"Sub({a}, {b})", f"Muls({a}) with k=0.{chance.randrange(2)}", f"RandomUniform({a})"]
        lines.append(f"n{i} = {chance.choice(forms)}")
    graph = graphlaw.loads("\n".join([*lines, f"out = NetOutput({', '.join(f'n{i}' for i in range(60))})"]))
    before, after = expressions(graph), expressions(graphlaw.optimize(graph, CSE, ["cse"]).graph)
    assert after["out"] == before["out"]
    assert len(after) == len(set(before.values())) < len(before)


@needs_shared
def test_merging_in_a_real_graph_passes_verify():
    graph = graphlaw.load(SHARED / "graphs/vqvae_mnist_train.meta")
    result = graphlaw.optimize(graph, CSE)
    assert any(action.kind == "replace_node" for action in result.actions)
    assert graphlaw.verify(graph, result.graph, CSE) == []
