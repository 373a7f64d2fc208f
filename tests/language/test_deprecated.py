"""Deprecated names come on demand. These tests add two of their own to deprecated.dl."""

import copy

import pytest
from click.testing import CliRunner

import graphlaw
from graphlaw.cli import main
from graphlaw.errors import RuleWarning
from graphlaw.language import released
from graphlaw.language.cache import load_policy
from graphlaw.language.shipped import DEPRECATED
from graphlaw.language.source import Source
from graphlaw.tooling.lint import lint

TEXT = "v = Variable(); r = Relu(v)"
GRAPH = graphlaw.loads(TEXT)
OLD = """
.import "structure.dl"
.deprecated old_variable(n: Node) "use is_a(n, Variable)"
old_variable(n) :- is_a(n, Variable), !nested_in(n, _).
.deprecated old_reader(n: Node) "use edge"
old_reader(n) :- old_variable(v), edge(v, _, n, _).
"""
POLICY = '.import "ops.dl" // with the deprecated names of a test\n'


@pytest.fixture(autouse=True)
def two_more_names(monkeypatch):
    files, read = copy.deepcopy(released.released_files()), Source.read
    files["ops.dl"]["helpers"] += ["old_variable", "old_reader"]
    monkeypatch.setattr(released, "released_files", lambda: files)
    monkeypatch.setattr(Source, "read", lambda path: Source(str(path), OLD) if path == DEPRECATED else read(path))


def test_a_file_gets_what_it_names_and_what_that_needs_and_no_more():
    plain = load_policy(POLICY)
    assert "deprecated.dl" not in [source.name for source in plain.sources]
    asking = load_policy(POLICY + ".output old_reader")
    assert asking.scope.relations.keys() - plain.scope.relations.keys() == {"old_reader", "old_variable", "nested_in"}


def test_a_name_needs_the_import_that_it_needed():
    with pytest.raises(graphlaw.GraphlawError, match="unknown relation 'old_reader'"):
        load_policy('.import "facts.dl"\n.output old_reader')


def test_a_question_gets_it():
    assert graphlaw.query(GRAPH, "old_reader(n)", POLICY) == [{"n": "r"}]
    assert graphlaw.why(GRAPH, 'old_reader("r")', POLICY).holds


def test_a_users_namesake_does_not_reach_the_deprecated_rules():
    policy = POLICY + ".decl old_variable(x: number) old_variable(1)."
    rows = graphlaw.query(GRAPH, "old_variable(x), shipped_old_variable(v), old_reader(n)", policy)
    assert rows == [{"x": 1, "v": "v", "n": "r"}]


def test_the_commands_get_it(tmp_path):
    (graph := tmp_path / "g.graph").write_text(TEXT)
    (policy := tmp_path / "mine.dl").write_text(POLICY)
    (tests := tmp_path / "tests.dl").write_text(f'{POLICY}.test "t" {{ graph """{TEXT}""" expect old_reader("r"). }}')
    given = [str(graph), "--policy", str(policy)]
    exported = CliRunner().invoke(main, ["facts", *given, "--relation", "old_reader", "-o", str(tmp_path / "out")])
    assert "1 row in 1 relation" in exported.stdout
    said = CliRunner().invoke(main, ["repl", *given], "old_reader\nhelp old_reader\n").stdout
    assert "(1 row of old_reader)" in said and "deprecated; use edge" in said
    assert "1 passed" in CliRunner().invoke(main, ["test", str(tests)]).stdout


def test_lint_says_what_replaces_it():
    (warning,) = lint([Source("mine.dl", POLICY + ".output old_reader")], {})
    assert warning.message == "'old_reader' is deprecated; use edge"


@pytest.mark.parametrize("change", ['old_variable("r").', ".override old_variable", ".veto old_variable(_)."])
def test_a_change_to_it_is_warned_of_in_every_run(change):
    with pytest.warns(RuleWarning, match="no longer changes what the shipped rules do: 'old_variable' is deprecated"):
        graphlaw.check(GRAPH, POLICY + change)
