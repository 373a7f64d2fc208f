"""Orders and algorithms as rule files use them."""

import random
from itertools import product

import pytest

import graphlaw
from graphlaw.analysis.algorithms import ALGORITHMS
from graphlaw.language.algorithms import algorithms
from graphlaw.language.cache import load_policy
from graphlaw.language.shipped import ALGORITHMS as DECLARED
from support.algorithms import computed

FACTS = '.import "facts.dl"\n'
APART = "b = Op(); a = Op(); c = Op(a)"
NESTED = "p = If() { a = Op(); b = Op(a) } { other = Op() }; x = Op(); y = Op()"
B_FIRST = FACTS + 'runs_before("b", "a").\n'
ALL = ".decl all(key: number, n: Node) all(0, n) :- node(n, _).\n"
UNROLLED = f"""{FACTS}
.new again(n: Node, level: number) -> Node
.decl twice(first: Node, second: Node)
twice(a, b), twice(again(a, 1), again(b, 1)) :- runs_before(a, b).
twice(last, again(first, 1)) :- name(last, "c"), name(first, "a").
.builtin reaches(a: Node, b: Node) follows twice
.decl runs(key: number, n: Node)
runs(0, n) :- twice(n, _) ; twice(_, n).
"""


@pytest.fixture
def ask(tmp_path):
    def rows(graph, rules, question, **options):
        (path := tmp_path / "rules.dl").write_text(rules)
        return [tuple(row.values()) for row in graphlaw.query(graphlaw.loads(graph), question, policy=path, **options)]

    return rows


@pytest.mark.parametrize("engine", ["numpy", "pydatalog"])
def test_an_added_step_changes_precedes_rank_and_the_algorithms(ask, engine):
    rules = B_FIRST + ALL + ".decl near(key: number, n: Node, m: Node) = nearest_before(all, all)"
    assert ask(APART, rules, 'node(n, _), precedes("b", n)', engine=engine) == [("a",), ("c",)]
    assert ask(APART, rules, "rank(n, i)", engine=engine) == [("a", 1), ("b", 0), ("c", 2)]
    assert ask(APART, rules, "near(_, n, m)", engine=engine) == [("a", "b"), ("c", "a")]


def test_a_phase_has_its_own_order_and_leaves_the_others_alone(tmp_path):
    (path := tmp_path / "rules.dl").write_text(f"""{FACTS}
        .finding note first(n: Node, phase: number) "{{n}} {{phase}}"
        .pass p {{
            .phase one {{ first(n, 1) :- rank(n, 0), !precedes("b", "c"). }}
            .phase two {{ runs_before("b", "a"). first(n, 2) :- rank(n, 0), precedes("b", "c"). }}
            .phase three {{ first(n, 3) :- rank(n, 0), !precedes("b", "c"). }}
        }}""")
    assert [each.message for each in graphlaw.optimize(graphlaw.loads(APART), path).findings] == ["a 1", "b 2", "a 3"]


def test_a_step_across_a_border_keeps_the_inner_nodes_inside_their_owner(ask):
    rules = FACTS + 'runs_before("x", "a"). runs_before("b", "y"). runs_before("w", "p"). runs_before("p", "z").'
    graph = NESTED + "; w = Op(); z = Op()"
    assert ask(graph, rules, 'node(n, _), precedes(n, "y")') == [("a",), ("b",), ("w",), ("x",)]
    assert ask(graph, rules, 'node(n, _), precedes("x", n)') == [("a",), ("b",), ("y",), ("z",)]


@pytest.mark.parametrize(
    ("graph", "step", "cycle"),
    [
        (APART, '"c", "a"', "'a' -> 'c' -> 'a'"),
        (APART, '"b", "b"', "'b' -> 'b'"),
        (NESTED, '"other", "p"', "'p' -> '.*other' -> 'p'"),
    ],
)
def test_a_cycle_is_named(ask, graph, step, cycle):
    with pytest.raises(graphlaw.GraphlawError, match=f"'runs_before' is no order, since it has the cycle {cycle}"):
        ask(graph, f"{FACTS}runs_before({step}).", "rank(n, 0)")


def test_why_gives_the_rule_of_an_added_step_alone(tmp_path):
    (path := tmp_path / "rules.dl").write_text(FACTS + 'runs_before(x, y) :- name(x, "b"), name(y, "a").')
    told = str(graphlaw.why(graphlaw.loads(APART), 'precedes("b", "c")', policy=path))
    assert "b -> a -> c" in told
    assert 'runs_before("b", "a")' in told
    assert 'name(x, "b"), name(y, "a")' in told
    assert 'runs_before("a", "c")' not in told


@pytest.mark.parametrize("graph", [APART, "c = Op(a); b = Op(); a = Op()"])
def test_constructed_nodes_are_vertices_like_any_other(ask, graph):
    rules = f"""{UNROLLED}
        .decl place(n: Node, i: number) = topological_rank() follows twice
        .decl near(key: number, n: Node, m: Node) = nearest_after(runs, runs) follows twice
        .decl late(key: number, n: Node, m: Node) = straggler(runs, runs) follows twice"""
    line = ["a", "c", "again(a, 1)", "again(c, 1)"]
    assert ask(graph, rules, 'runs(_, n), reaches("c", n)') == [(line[2],), (line[3],)]
    assert not ask(graph, rules, 'runs(_, n), precedes("c", n)')
    assert dict(ask(graph, rules, "place(n, i)")) == {n: i for i, n in enumerate(["a", "b", *line[1:]])}
    assert set(ask(graph, rules, "near(_, n, m)")) == {(line[i], line[i + 1]) for i in range(3)}
    assert set(ask(graph, rules, "late(_, n, m)")) == {(n, line[3]) for n in line[:3]}


@pytest.mark.parametrize("algorithm", ["straggler", "one_unordered"])
def test_rules_say_which_nodes_exclude_each_other(ask, algorithm):
    def rivals(operands):
        rules = f"""{FACTS}
            .decl set, asked(key: number, n: Node)
            set(0, "other"). set(0, "p"). asked(0, "a").
            .decl arm(n: Node, choice: symbol, side: number)
            arm("a", "if", 0). arm("other", "if", 1).
            .decl flat(n: Node, owner: Node, part: number)
            .decl twice(n: Node, owner: Node, part: number)
            twice("a", "p", 0). twice("a", "p", 1).
            .decl round(n: Node, owner: Node, part: number)
            round("x", "y", 0). round("y", "x", 0).
            .decl found(key: number, n: Node, m: Node) = {algorithm}(set, asked{operands})"""
        return ask(NESTED, rules, "found(_, _, m)")

    assert rivals("") == rivals(", no_sides") == []
    assert rivals(", no_sides, flat") == [("other",)]
    assert rivals(", arm, flat") == [("p",)]
    for inside in ("twice", "round"):
        with pytest.raises(graphlaw.GraphlawError, match="lies directly in two places, or inside itself"):
            rivals(f", no_sides, {inside}")


def test_a_program_with_its_own_declarations_follows_the_edges(ask):
    rules = f"""
        .opaque Node
        .decl node(n: Node, type: symbol) .decl rank(n: Node, i: number) .input node, rank
        .builtin precedes(a: Node, b: Node)
        {ALL} .decl late(key: number, n: Node, m: Node) = straggler(all, all)"""
    assert ask(NESTED, rules, "rank(a, _), node(b, _), precedes(a, b)") == [("a", "b")]
    assert ask("p = If() { a = Op() }", rules, "late(_, n, m)") == []


def test_names_of_ones_own_do_not_change_the_order_or_the_defaults(ask):
    rules = f"""{FACTS}{ALL}
        .decl runs_before(x: number) .decl directly_inside(x: number) .decl no_sides(x: number)
        .decl late(key: number, n: Node, m: Node) = straggler(all, all)"""
    assert ask("p = If() { a = Op() }; q = Op(p)", rules, "late(_, n, m)") == [("a", "q"), ("p", "q")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (".decl z(a: Node, b: Node) = component(p)", "there is no algorithm 'component'.*'components'"),
        (".decl z(a: Node, b: Node) = straggler(p)", "'straggler' takes 2 to 8 relations, not 1"),
        (".decl z(a: Node, b: Node) = straggler(p, p)", "gives .*, but 'z' has 2 columns"),
        (".decl z(a: Node, b: Node) = components(edge)", "takes edges.*, but 'edge' has 4 columns"),
        (".decl z(k: Node, a: Node, b: Node) = concurrent(p, all)", "K is Node in 'p', but 'all' has key: number"),
        (".decl z(k: Node, a: Node, b: Node) = concurrent(p, node)", "but 'node' has type: symbol"),
        (".decl z(a: Node, b: Node) = components(precedes)", "'precedes' has no rows"),
        (".decl z(a: Node, b: Node) = components(p) follows p", "'components' follows no order"),
        (".builtin z(a: Node, b: Node) follows all", "to be an order, 'all' needs"),
        (".builtin z(a: Node) follows p", "to test an order, 'z' needs"),
        (".builtin z(a: Node, b: Node) follows q", "unknown relation 'q'"),
        (".decl z(a: Node, b: Node) follows p", "only a .builtin, or"),
        (".algorithm z() -> (a: Node)", "only graphlaw can declare an algorithm"),
        ("runs_before(a, b) :- p(a, b), precedes(b, a).", "the order 'runs_before' cannot depend on 'precedes'"),
        ("runs_before(a, b) :- rank(a, 0), rank(b, 1).", "the order 'runs_before' cannot depend on 'rank'"),
    ],
)
def test_a_misuse_does_not_compile(tmp_path, text, message):
    (path := tmp_path / "rules.dl").write_text(f"{FACTS}{ALL}.decl p(a: Node, b: Node)\n{text}")
    with pytest.raises(graphlaw.GraphlawError, match=f"(?s)rules.dl:4:.*{message}"):
        load_policy(path)


def test_a_relation_may_be_called_follows(ask):
    assert ask(APART, ".decl follows(x: number)\nfollows(1).", "follows(x)") == [(1,)]


def test_an_unknown_builtin_is_refused(ask):
    with pytest.raises(graphlaw.GraphlawError, match="did you mean 'precedes'"):
        ask(APART, FACTS + ".builtin preceeds(a: Node, b: Node)", 'preceeds("a", "c")')


def test_every_algorithm_is_declared_and_defined():
    assert {name for name, each in algorithms().items() if each.doc} == ALGORITHMS.keys()
    assert not load_policy(DECLARED).warnings


def closure(edges):
    pairs = set(edges)
    for via, a, b in product(range(12), repeat=3):
        if (a, via) in pairs and (via, b) in pairs:
            pairs.add((a, b))
    return pairs


@pytest.mark.parametrize("seed", range(30))
def test_cycles_and_components_agree_with_the_closure(seed):
    rng = random.Random(seed)
    edges = {(rng.randrange(12), rng.randrange(12)) for _ in range(seed)}
    leads, joined = closure(edges), closure(edges | {edge[::-1] for edge in edges})
    assert computed("edges_on_cycles", None, edges) == sorted((a, b) for a, b in edges if (b, a) in leads)
    assert dict(computed("components", None, edges)) == {a: min(y for x, y in joined if x == a) for a, _ in joined}


def test_a_leader_is_the_least_as_written(ask):
    rules = FACTS + ".decl leader(n: Node, of: Node) = components(runs_before)"
    assert ask("z = Op(); a = Op(z); m = Op(z)", rules, "leader(_, n)") == [("a",)]


@pytest.mark.parametrize("seed", range(5))
def test_the_closest_order_is_filled_from_the_end(seed):
    rng = random.Random(seed)
    edges, turns = [(a, b) for b in range(12) for a in range(b) if rng.random() < 0.2], rng.sample(range(12), 12)
    graph = ";".join(f"n{b} = Op({', '.join(f'n{a}' for a, to in edges if to == b)})" for b in range(12))
    wishes = "".join(f'wish("n{n}", {turn}).' for n, turn in enumerate(turns))
    policy = f"{FACTS}.decl wish(n: Node, turn: number) {wishes} .decl place(n: Node, i: number) = closest_order(wish)"
    left, expected = set(range(12)), {}
    while left:
        last = max((n for n in left if not any(a == n and b in left for a, b in edges)), key=turns.__getitem__)
        left.remove(last)
        expected[f"n{last}"] = len(left)
    assert {row["n"]: row["i"] for row in graphlaw.query(graphlaw.loads(graph), "place(n, i)", policy)} == expected
