"""Subsumption, against an evaluation that derives every row and drops the subsumed ones afterwards."""

import random

import pytest

from graphlaw.datalog.engines import ENGINES
from graphlaw.datalog.profile import Profile
from graphlaw.datalog.proofs.prover import Prover
from graphlaw.datalog.proofs.search import Fact, Search
from graphlaw.errors import GraphlawError
from support.datalog import compiled, database, evaluate, rows_of

LINK = ".decl link(a: number, b: number, w: number)\n.input link\n.decl out, mid(n: number, x: number, y: number)\n"
LEAST = "out(n, a, y) <= out(n, b, y) :- a > b."
GREATEST = "out(n, a, y) <= out(n, b, y) :- a <= b."


def least(row, other):
    return row[::2] == other[::2] and other[1] < row[1]


def greatest(row, other):
    return least(other, row)


CASES = {
    "shortest": ("out(b, d + w, s) :- out(a, d, s), link(a, b, w), d + w < 12.", LEAST, least),
    "longest": ("out(b, 2 * d + w, s) :- out(a, d, s), link(a, b, w), a < b.", GREATEST, greatest),
    "capped": ("out(b, min(d + w, 5), s) :- out(a, d, s), link(a, b, w).", GREATEST, greatest),
    "two_atoms": ("out(c, d + e, a) :- out(b, d, a), out(c, e, b), d + e < 7.", LEAST, least),
    "two_relations": (
        "mid(a, -d, s) :- out(a, d, s).\nout(b, w - d, s) :- mid(a, d, s), link(a, b, w), d > -9.",
        f"{LEAST}\nmid(n, a, y) <= mid(n, b, y) :- b > a.",
        least,
    ),
    "carried": (
        "out(b, d + w, s) :- out(a, d, s), link(a, b, w), a < b.",
        "out(n, a, _) <= out(n, b, _) :- a < b.",
        lambda row, other: row[0] == other[0] and row[1] < other[1],
    ),
    "pareto": (
        "out(b, d + w, s + 1) :- out(a, d, s), link(a, b, w), d < 9, s < 9.",
        "out(n, a, x) <= out(n, b, y) :- b <= a, y <= x.",
        lambda row, other: row != other and row[0] == other[0] and other[1] <= row[1] and other[2] <= row[2],
    ),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("case", CASES)
def test_it_keeps_what_nothing_subsumes_and_proves_it(engine, case):
    step, subsumption, subsumes = CASES[case]
    rules = f"{LINK}out(b, w, a) :- link(a, b, w), a < 3.\n{step}\n"
    plain, policy = compiled(rules), compiled(rules + subsumption)
    assert [each.code for each in policy.warnings] == ["slow-subsumption"] * (case == "pareto")
    dropped = 0
    for seed in range(12 if engine == "numpy" else 2):
        pick = random.Random(seed).randrange
        facts = {"link": {(pick(7), pick(7), pick(4)) for _ in range(20)}}
        every, db = rows_of(database(plain, facts=facts), "out"), database(policy, engine, facts)
        kept = rows_of(db, "out")
        assert kept == {row for row in every if not any(subsumes(row, other) for other in every)}
        prover = Prover(Search(db))
        assert all(prover.derivation(fact) for row in kept for fact in prover.descent(Fact("out", row)))
        dropped += len(every - kept)
    assert dropped


def rows_derived(rules, links):
    db = database(compiled(LINK + rules), facts={"link": links}, profile=(profile := Profile()))
    return rows_of(db, "out"), sum(cost.rows for cost in profile.costs.values())


def test_edges_that_skip_ahead_cause_no_second_visit():
    links = [(n, n + step, 1) for n in range(1000) for step in (1, 2, 7)]
    rules = f"out(n, 0, 0) :- link(n, _, _).\nout(b, d + w, 0) :- out(a, d, 0), link(a, b, w).\n{GREATEST}"
    rows, work = rows_derived(rules, links)
    assert (1000, 1000, 0) in rows
    assert work < 5 * len(links)


def test_round_a_cycle_the_best_value_goes_first():
    links = [link for n in range(1000) for link in ((n, n + 1, 0), (n + 1, n, 0))]
    rows, work = rows_derived(
        f"out(n, n, 0) :- link(n, _, _).\nout(b, x, 0) :- out(a, x, 0), link(a, b, _).\n{LEAST}", links
    )
    assert rows == {(n, 0, 0) for n in range(1001)}
    assert work < 5 * len(links)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('.decl out(s: symbol) btree_delete\nout({"b", "ba", "a"}).\nout(a) <= out(b) :- a < b.', {("ba",)}),
        ('.decl out(s: symbol)\nout("b").\nout({"", "ba", "a"}) :- out(_).\nout(a) <= out(b) :- a < b.', {("ba",)}),
        ('.decl out(s: symbol)\nout("b").\nout({"ba", "a"}) :- out(_).\nout(a) <= out(b) :- a > b.', {("a",)}),
        (".decl out(x: number)\nout({1, 2, 3}).\nout(1) <= out(3).", {(2,), (3,)}),
        (".decl out, big(x: number)\nbig(3).\nout({1, 2, 3}).\nout(a) <= out(b) :- big(b), a > 1.", {(1,), (3,)}),
        (".decl out(x: number)\nout(5).\nout(x - 1) :- out(x), x > 0.\nout(a) <= out(b) :- b < a.", {(0,)}),
    ],
)
def test_other_forms(engine, text, rows):
    assert evaluate(text, engine=engine) == rows


@pytest.mark.parametrize(
    ("step", "blamed"),
    [
        ("out(b, d + w, s) :- out(a, d, s), link(a, b, w), d < 9.", "d < 9"),
        ("out(b, w - d, s) :- out(a, d, s), link(a, b, w).", "w - d"),
        ("out(b, d * w, s) :- out(a, d, s), link(a, b, w).", "d * w"),
        ("out(b, d, s) :- out(a, d, s), link(a, b, d).", "link(a, b, d)"),
        ("out(d, 0, s) :- out(_, d, s).", "d"),
        ("out(b, 1, s) :- out(a, 0, s), link(a, b, _).", "0"),
        ("out(a, d, s) :- mid(a, d, s).\nmid(a, d, s) :- out(a, d, s).", "mid"),
    ],
)
def test_a_recursion_whose_order_may_matter_gets_a_warning(step, blamed):
    [warning] = compiled(f"{LINK}{step}\n{GREATEST}").warnings
    assert (warning.code, warning.span.text) == ("slow-subsumption", blamed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("out(n, a, y) <= mid(n, b, y) :- a < b.", "only by another row of 'out'"),
        ("out(n, x + 1, 0) :- link(n, _, _), x = max y : out(_, y, _).", "write a subsumption"),
        ("out(n, a, _) <= out(n, b, _) :- a <= b.", "rows that tie would subsume each other; write '<'"),
        ("out(n, a, y) <= out(n, b, y) :- a < c.", "'c' has no value here"),
        ("mid(a, b, c) :- out(a, b, c).\nout(n, a, y) <= out(n, b, y) :- mid(a, b, _).", "itself: out -> mid -> out"),
        (f".pass p {{ .phase q {{\n{LEAST}\n}} }}", "stands outside any pass"),
        ('.finding note f(x: number) "f"\nf(a) <= f(b) :- a < b.', "not declared by a plain .decl"),
        ("out(1, {1, 2}, 1).\nout(n, a, y) <= out(n, b, y) :- a != b.", "rows of 'out' subsume each other"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(GraphlawError, match=message):
        evaluate(LINK + text)
