"""A user's names never collide with the helpers of the shipped policies."""

import pytest

import graphlaw
from graphlaw.language.cache import load_policy
from support.shared import REPOSITORY


def policy(tmp_path, text):
    (path := tmp_path / "mine.dl").write_text(f'.import "safe.dl"\n{text}')
    return path


def test_hiding_every_helper_changes_no_result(tmp_path):
    relations = load_policy("safe", "verify.dl", "audits/copies.dl").program.relations.values()
    helpers = [
        each.name
        for each in relations
        if each.role in ("relation", "table", "computed", "constructor") and each.input is None
        if "/" in each.span.source.name and each.name != "copies"
    ]
    assert {"reader", "writer", "needed", "verdict"} <= set(helpers)
    mine = policy(tmp_path, "".join(f'.decl {name}(own: symbol) {name}("mine").\n' for name in helpers))
    graph = graphlaw.load(REPOSITORY / "examples" / "training.graph")

    assert graphlaw.query(graph, "reader(x)", mine) == [{"x": "mine"}]
    assert graphlaw.query(graph, "shipped_reader(_, n)", mine) == graphlaw.query(graph, "reader(_, n)")
    assert graphlaw.query(graph, "copies", mine) == graphlaw.query(graph, "copies")
    assert [each.nodes for each in graphlaw.check(graph, mine)] == [each.nodes for each in graphlaw.check(graph)]
    result = graphlaw.optimize(graph, mine)
    assert result.actions == graphlaw.optimize(graph).actions
    assert graphlaw.verify(graph, result.graph, mine) == [] != graphlaw.verify(graph, graph, mine)


def test_a_name_that_verify_needs_too_is_blamed_in_the_users_file(tmp_path):
    (path := tmp_path / "mine.dl").write_text('.import "graph.dl"\n.decl scope_writer(type: symbol)')
    with pytest.raises(graphlaw.GraphlawError, match=r'mine.dl:2:7: .* use that by .import "ops.dl"'):
        load_policy(path, "verify.dl")


def test_hiding_a_relation_with_the_same_columns_is_warned_of(tmp_path):
    (warning,) = load_policy(policy(tmp_path, ".decl plain_copy(n: Node)")).warnings
    assert "to add to that one, leave out the declaration" in warning.message


@pytest.mark.parametrize("name", ["scope_writer", "edge", "race", "insert_copy"])
def test_the_fixed_vocabulary_cannot_be_hidden(tmp_path, name):
    with pytest.raises(graphlaw.GraphlawError, match=f"'{name}' is already declared"):
        load_policy(policy(tmp_path, f".decl {name}(x: symbol)"))
