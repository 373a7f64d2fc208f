"""A string stands for a node in a comparison, as it does in an atom."""

import pytest

import graphlaw
from graphlaw.errors import GraphlawError

GRAPH = graphlaw.loads("x = Data()\nrelu = Relu(x)\nneg = Neg(relu)")


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ('node(n, _), n = "relu"', {"relu"}),
        ('"relu" = n, node(n, _)', {"relu"}),
        ('node(n, _), n != "relu"', {"x", "neg"}),
        ('node(n, _), n = {"x", "neg"}', {"x", "neg"}),
        ('node(n, _), n != {"x", "neg"}', {"relu"}),
        ('node(n, _), !(edge(m, _, n, _), m != "x")', {"x", "relu"}),
        ('node(n, _), 1 = count : { edge(n, _, m, _), m = "neg" }', {"relu"}),
        ('first by i : position(n, i), n = "x"', {"x"}),
        ('node(n, _), n = "absent"', set()),
        ('node(n, _), n != "absent"', {"x", "relu", "neg"}),
    ],
)
def test_a_name_in_a_comparison(question, names):
    assert {row["n"] for row in graphlaw.query(GRAPH, question)} == names


def test_names_give_nodes_no_order():
    with pytest.raises(GraphlawError, match="values of Node have no order"):
        graphlaw.query(GRAPH, 'node(n, _), n < "relu"')
