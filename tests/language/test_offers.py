"""Private helpers, hooks, and the names that users' files may take."""

import json
from dataclasses import replace

import pytest

import graphlaw
from graphlaw.errors import RuleWarning
from graphlaw.language.cache import load_policy
from graphlaw.language.released import released_by, released_files
from graphlaw.language.source import Source
from graphlaw.tooling.lint import lint
from graphlaw.tooling.navigation import Navigator
from graphlaw.tooling.reference import reference
from graphlaw.tooling.rule_files import parse_whole
from support.shared import REPOSITORY

LIBRARY = """
.export total
.deprecated sum_of(n: number) "use total"
sum_of(n) :- total(n).
/// Add your own.
.hook part(n: number)
/// Twice each part.
.decl doubled(n: number)
doubled(2 * n) :- part(n).
/// Of all parts, doubled.
.decl total(n: number)
total(n) :- n = sum x : doubled(x).
"""
COPY = "d = Data(); c = Identity(d); r = Relu(c); out = NetOutput(r)"


def write(folder, name, text):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def codes(path):
    return [each.code or each.message for each in lint([Source.read(path)], {})]


@pytest.mark.parametrize(
    ("place", "name", "expected"),
    [
        ("other.dl", "total", []),
        ("other.dl", "part", []),
        ("other.dl", "doubled", ["private-name"]),
        ("other.dl", "sum_of", ["deprecated"]),
        ("lib.dl", "doubled", []),
        ("lib/sibling.dl", "doubled", []),
        ("lib/tests/sums.dl", "doubled", []),
    ],
)
def test_lint_tells_who_may_use_a_name(tmp_path, place, name, expected):
    library = write(tmp_path, "lib/sums.dl", LIBRARY)
    text = f'.import "{library.as_posix()}"\n.decl x(n: number)\n.output x\nx(n) :- {name}(n).'
    assert codes(write(tmp_path, place, text)) == expected


def test_only_what_a_file_declares_can_be_exported(tmp_path):
    path = write(tmp_path, "a.dl", ".export totl\n.decl total(n: number)")
    assert codes(path) == ["this file declares no relation 'totl'; did you mean 'total'?"]


def test_the_reference_and_completion_keep_to_what_is_offered(tmp_path):
    library = write(tmp_path, "lib/sums.dl", LIBRARY)
    page = reference({"sums": parse_whole(Source.read(library))})
    assert [line.split("`")[1] for line in page.splitlines() if line.startswith("| `")] == [
        ".hook part(n: number)",
        "total(n: number)",
    ]
    source = Source(str(tmp_path / "user.dl"), '.import "lib/sums.dl"\n')
    suggestions = Navigator(source, {}).completions(len(source.text))[1]
    assert [each.text for each in suggestions if each.kind == "relation"] == ["part", "total"]


def test_a_hint_prefers_an_offered_name():
    scope = load_policy(".export totals\n.decl totals, totale(n: number)").scope
    assert scope.hint("totalee") == "; did you mean 'totals'?"


@pytest.mark.parametrize(
    ("body", "warning", "copies"),
    [
        ("", "gets these rows too", ["c", "r"]),
        (':- !counts_as("r", Copy)', "gets none of these rows", ["c"]),
    ],
)
def test_a_hook_that_is_declared_again_gets_the_rows_unless_they_follow_from_it(body, warning, copies):
    policy = f'.import "ge2020/classes.dl"\n.decl ge_class(c: Class, t: symbol)\nge_class(Copy, "Relu") {body}.'
    with pytest.warns(RuleWarning, match=warning):
        rows = graphlaw.query(graphlaw.loads(COPY), "counts_as(n, Copy), ge_class(_, own)", policy)
    assert rows == [{"n": name, "own": "Relu"} for name in copies]


def test_a_hook_that_is_newer_than_the_release_gets_no_rows_from_a_namesake():
    policy = '.import "graph.dl"\n.decl runs_before(a: Node, b: Node)\nruns_before("r", "d").'
    with pytest.warns(RuleWarning, match="gets none of these rows"):
        assert graphlaw.query(graphlaw.loads(COPY), 'precedes("r", "d")', policy) == []


@pytest.mark.filterwarnings("ignore:.*hides the hook")
def test_a_user_may_declare_every_name_that_came_after_the_release():
    scope, released = load_policy("safe", "verify.dl", "verify/policy.dl").scope, released_by(set(released_files()))
    relations = {name for name in scope.relations if name.isidentifier()} - released.names
    assert {"option", "attr_digest", "claimed_effect"} <= relations
    policy = "\n".join(
        [
            '.import "safe.dl"',
            *(f'.decl {name}(own: symbol) {name}("mine").' for name in relations),
            *(f".type {name} <: number" for name in scope.types.declared - released.names),
        ]
    )
    graph = graphlaw.load(REPOSITORY / "examples" / "training.graph", options={"key": "value"})
    assert graphlaw.query(graph, "option(x), shipped_option(k, _)", policy) == [{"x": "mine", "k": "key"}]
    assert [each.nodes for each in graphlaw.check(graph, policy)] == [each.nodes for each in graphlaw.check(graph)]
    result = graphlaw.optimize(graph, policy)
    unhidden = [replace(each, kind=each.kind.removeprefix("shipped_")) for each in result.actions]
    assert unhidden == graphlaw.optimize(graph).actions
    assert graphlaw.verify(graph, result.graph, policy) == [] != graphlaw.verify(graph, graph, policy)


def test_a_users_input_with_a_new_name_gets_only_the_users_rows():
    policy = '.import "graph.dl"\n.decl option(key: symbol, value: symbol)\n.input option'
    graph = graphlaw.loads(COPY, options={"theirs": "1"})
    rows = graphlaw.query(graph, "option(a, _), shipped_option(b, _)", policy, facts={"option": [("mine", "2")]})
    assert rows == [{"a": "mine", "b": "theirs"}]


def test_the_engine_knows_the_released_names():
    recorded = json.loads((REPOSITORY / "tests" / "released" / "surface.json").read_text())["rules"]
    assert released_files().keys() == recorded.keys()
    for name, file in released_files().items():
        assert {name, *file["imports"]} == set(recorded[name]["imports"])
        phases = recorded[name]["phases"]
        assert released_by({name}).passes == {*phases, *(each.partition(".")[0] for each in phases)}
        assert {word for word in file["reserved"] + file["helpers"] if word.islower()} == set(
            recorded[name]["declares"]
        )
