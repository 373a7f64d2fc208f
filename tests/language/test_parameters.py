"""`.param`, from each place that can set one."""

import re

import pytest
from click.testing import CliRunner

import graphlaw
from graphlaw.cli import main
from graphlaw.datalog.engines import ENGINES
from graphlaw.errors import GraphlawError
from graphlaw.language.cache import load_policy
from support.datalog import compiled

GRAPH = "x = Data() -> float[8] with tag=1\nrelu = Relu(x) -> float[4] with mark=2"
POLICY = """.import "graph.dl"
.enum Mode = Strict | Lax
.param limit: number = 20
.param start: symbol = "x"
.param key: symbol = "tag"
.param mode: Mode = Strict
.finding warning large(n: Node) "{n} is large"
large(n) :- output_bytes(n, _, bytes), bytes > limit, mode != Lax.
"""


@pytest.mark.parametrize("engine", ENGINES)
def test_a_value_replaces_the_default_for_one_call(engine):
    graph = graphlaw.loads(GRAPH)

    def found(**params):
        return {each.message for each in graphlaw.check(graph, POLICY, engine=engine, params=params)}

    policy = load_policy(POLICY)
    assert found(limit=10) == {"x is large", "relu is large"}
    assert found() == {"x is large"}
    assert found(mode="Lax") == set()
    assert load_policy(POLICY) is policy


@pytest.mark.parametrize(
    ("question", "params"), [("node(n, _), n = start", {"start": "relu"}), ("attr_int(n, key, _)", {"key": "mark"})]
)
def test_a_symbol_can_name_a_node_or_a_key(question, params):
    graph = graphlaw.loads(GRAPH)
    assert graphlaw.query(graph, question, policy=POLICY) == [{"n": "x"}]
    assert graphlaw.query(graph, question, policy=POLICY, params=params) == [{"n": "relu"}]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"limt": 1}, "no parameter 'limt'.*'limit'"),
        ({"limit": "10"}, "'limit' is a whole number of 64 bits, unlike '10'"),
        ({"limit": 1.5}, "unlike 1.5"),
        ({"limit": 1 << 63}, "64 bits"),
        ({"start": 1}, "'start' is a string, unlike 1"),
        ({"mode": "lax"}, "one of Strict, Lax"),
        (["limit"], "params are a dict"),
    ],
)
def test_a_wrong_value_is_refused(params, message):
    with pytest.raises(GraphlawError, match=message):
        graphlaw.check(graphlaw.loads(GRAPH), POLICY, params=params)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('.param a: number = "1"', "test.dl:1:20: error: the parameter 'a' is a whole number"),
        (".param a: symbol = relu", "a string is written in quotes"),
        (".param a: number = 1\n.param a: number = 2", "already declared"),
        (".opaque T\n.param a: T = 1", "a parameter is a number, a symbol or an enum"),
        ('.param a: symbol = "1"\n.decl r(x: number)\nr(a).', "expected number, but a is symbol"),
        ('.enum E = A\n.param a: symbol = "A"\n.decl r(x: E)\nr(a).', "may not be a member of E"),
    ],
)
def test_a_wrong_declaration_is_refused(text, message):
    with pytest.raises(GraphlawError, match=message):
        compiled(text)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.dl").write_text(POLICY)
    (tmp_path / "g.graph").write_text(GRAPH)
    return lambda *arguments: CliRunner().invoke(main, arguments)


def test_commands_take_values_and_proofs_show_them(run):
    assert "relu is large" in run("check", "g.graph", "--policy", "p.dl", "--param", "limit=1_0").output
    assert "limit is 16" in run("why", "g.graph", 'large("x")', "--policy", "p.dl", "--param", "limit=0x10").output
    assert "unlike 'ten'" in run("check", "g.graph", "--policy", "p.dl", "--param", "limit=ten").output
    assert run("fmt", "--check", "p.dl").exit_code == 0


def test_lint_tells_unused_ones_and_the_reference_lists_all(run):
    assert re.findall(r"warning: (.*)", run("lint", "p.dl").output) == [
        f"nothing uses '{name}' [unused-parameter]" for name in ("start", "key")
    ]
    assert "`.param limit: number = 20`" in run("reference", "p.dl").output


def test_an_importer_changes_the_default_and_an_import_keeps_its_variables(run, tmp_path):
    (tmp_path / "free.dl").write_text(".decl n, out(x: number)\nn(1).\nout(limit) :- n(limit).")
    (tmp_path / "base.dl").write_text('.import "free.dl"\n.param limit: number = 2\nout(limit).')
    (tmp_path / "top.dl").write_text('.import "base.dl"\n.param limit: number = -3\n.output out')
    assert "\n-3\n1\n" in run("run", "top.dl", "-D", "-").output
    assert "\n1\n7\n" in run("run", "top.dl", "-D", "-", "--param", "limit=7").output


def test_a_rule_test_sets_one(run, tmp_path):
    steps = 'check finds large("x").\nparam limit = 10.\ncheck finds large("x"), large("relu").'
    (tmp_path / "t.dl").write_text(f'.import "p.dl"\n.test "t" {{\ngraph "g.graph"\n{steps}\n}}')
    assert "1 passed" in run("test", "t.dl").output
