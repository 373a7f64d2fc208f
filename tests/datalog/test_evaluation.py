"""The meaning of rules in the corners, on both back ends, and what the evaluator promises besides answers."""

import gc
import random
import weakref

import pytest

from graphlaw.datalog import plan, small
from graphlaw.datalog.budget import Budget, Limits
from graphlaw.datalog.engines import database_class
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError
from graphlaw.language.cache import load_policy
from support.datalog import compiled, database, evaluate, rows_of

LARGEST, SMALLEST = 2**63 - 1, -(2**63)
PAIRS = ".decl pair(a: number, b: number) .input pair\n"


@pytest.fixture(params=["numpy", "pydatalog"])
def engine(request):
    return request.param


@pytest.mark.parametrize(
    "operator", ["+", "-", "*", "/", "%", "^", "band", "bor", "bxor", "bshl", "bshr", "bshru", "land", "lor", "lxor"]
)
def test_an_operator_gives_the_same_on_many_rows_as_on_few(operator):
    values = [SMALLEST, -(2**31) - 1, -(2**31), -7, -2, -1, 0, 1, 2, 7, 64, 2**31 - 1, 2**31, LARGEST]
    policy = compiled(f"{PAIRS}.decl out(a: number, b: number, c: number) out(a, b, a {operator} b) :- pair(a, b).")
    together = rows_of(database(policy, facts={"pair": [(a, b) for a in values for b in values]}), "out")
    apart = [rows_of(database(policy, facts={"pair": [(a, b) for b in values]}), "out") for a in values]
    assert together == set().union(*apart)
    assert len(together) > 150


def test_division_rounds_towards_zero_and_has_no_value_for_zero(engine):
    rules = f"{PAIRS}.decl out(q: number, r: number) out(a / b, a % b) :- pair(a, b)."
    assert evaluate(rules, engine=engine, facts={"pair": [(-7, 2), (7, -2), (1, 0)]}) == {(-3, -1), (-3, 1)}


@pytest.mark.parametrize("count", [3, 300])
def test_the_least_symbol_goes_by_text_and_keeps_its_witnesses(engine, count):
    rows = [(f"name{i}", i) for i in range(count, 0, -1)] + [("Zebra", 0), ("Zebra", -1)]
    rules = ".decl r(s: symbol, i: number) .input r .decl out(s: symbol, i: number) out(m, i) :- m = min s : r(s, i)."
    assert evaluate(rules, engine=engine, facts={"r": rows}) == {("Zebra", 0), ("Zebra", -1)}


def test_rows_too_wide_for_one_key_are_joined_and_counted_exactly():
    chance = random.Random(1)
    values = [chance.randrange(SMALLEST, LARGEST) for _ in range(5)] + [0, 2**30]
    left, right = ({tuple(chance.choices(values, k=4)) for _ in range(1500)} for _ in range(2))
    rules = """
        .decl left, right(a: number, b: number, c: number, d: number) .input left, right
        .decl out(a: number, b: number, c: number)
        out(a, b, c) :- left(a, b, c, d), right(d, c, b, a)."""
    assert evaluate(rules, facts={"left": left, "right": right}) == {row[:3] for row in left if row[::-1] in right}


def test_a_recursion_can_be_deep_and_then_wide():
    chain = [(i, i + 1) for i in range(5000)]
    fan = [(5000, 6000 + i) for i in range(3000)] + [(6000 + i, 10_000) for i in range(3000)] + [(10_000, 1)]
    rules = f"{PAIRS}.decl out(n: number) out(0). out(b) :- out(a), pair(a, b)."
    assert evaluate(rules, facts={"pair": chain + fan}) == {(n,) for pair in chain + fan for n in pair}


def test_a_long_chain_of_relations_needs_no_deep_stack():
    rules = "".join(f".decl r{i}(n: number) r{i}(n + 1) :- r{i - 1}(n), !none(n).\n" for i in range(1, 600))
    assert evaluate(f".decl r0, none(n: number) r0(0).\n{rules}", "r599") == {(599,)}


def test_only_what_is_asked_for_is_evaluated():
    rules = """
        .decl endless(n: number) endless(0). endless(n + 1) :- endless(n).
        .decl missing(n: number) .input missing
        .decl empty, out(n: number)
        out(1).
        out(n) :- empty(n), endless(n), missing(n)."""
    assert evaluate(rules, budget=Budget(rounds=10)) == {(1,)}


@pytest.mark.parametrize(
    ("rule", "budget", "complaint"),
    [
        ("out(n + 1) :- out(n).", Budget(rounds=50), "still deriving after 50 rounds"),
        ("out(2 * n + i) :- out(n), i = {0, 1}.", Budget(rows=500), "more than 500 rows"),
    ],
)
def test_a_rule_that_never_stops_is_cut_off_by_name(engine, rule, budget, complaint):
    with pytest.raises(GraphlawError, match=f"test.dl:2:1: error: this rule for 'out' .*{complaint}"):
        evaluate(f".decl out(n: number) out(1).\n{rule}", engine=engine, budget=budget)


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ("out(2 * n + i) :- out(n), i = {0, 1}.", "needs more than 1,000 rows"),
        ("out(n + 1) :- out(n), out(m), m <= n.", "is still deriving after working through 3,000 rows"),
    ],
)
def test_a_rule_that_invents_values_has_limits_of_its_own(monkeypatch, engine, rule, complaint):
    monkeypatch.setattr(database_class(engine), "BASE_LIMITS", Limits(*[10**6] * 3, invented_rows=1000, work=3000))
    with pytest.raises(GraphlawError, match=f"this rule for 'out' {complaint}"):
        evaluate(f".decl out(n: number) out(1).\n{rule}", engine=engine)


def test_a_rule_that_invents_nothing_is_not_held_to_those_limits(monkeypatch, engine):
    monkeypatch.setattr(database_class(engine), "BASE_LIMITS", Limits(*[10**6] * 3, invented_rows=1, work=1))
    chain = "".join(f"out({n}, {n + 1}). " for n in range(9))
    rules = f".decl out(a: number, b: number) {chain} out(a, c) :- out(a, b), out(b, c)."
    assert len(evaluate(rules, engine=engine)) == 45


def test_a_join_too_large_to_hold_is_done_in_slices(monkeypatch):
    for module in ("joins", "numpy_backend"):
        monkeypatch.setattr(f"graphlaw.datalog.{module}.SLICE", 1000)
    monkeypatch.setattr(database_class("numpy"), "BASE_LIMITS", Limits(2000, *[10**6] * 4))
    numbers = ".decl n(x: number) n(2). n(x + 1) :- n(x), x < 299. .decl out(x: number, y: number)\n"
    squares = {(x, x * x) for x in range(2, 18)}
    assert evaluate(f"{numbers}out(x, y) :- n(x), n(y), y / x = x, y % x = 0.") == squares
    with pytest.raises(GraphlawError, match="this rule for 'out' needs more than 2,000 rows"):
        evaluate(f"{numbers}out(x, y) :- n(x), n(y).")


def test_a_huge_cross_product_is_refused_before_it_is_made(engine):
    rules = f"{PAIRS}.decl out(a: number, b: number) out(a, b) :- pair(a, _), pair(_, b)."
    with pytest.raises(GraphlawError, match="this rule for 'out' needs more than"):
        evaluate(rules, engine=engine, facts={"pair": [(n, n) for n in range(30_000)]})


def test_text_that_keeps_growing_is_cut_off(monkeypatch):
    monkeypatch.setattr("graphlaw.datalog.values.TEXT_BYTES", 1 << 20)
    with pytest.raises(GraphlawError, match="more than 1 MiB of text"):
        evaluate('.decl out(s: symbol) out("a"). out(cat(s, s)) :- out(s).')


def test_the_planner_avoids_a_quadratic_order_that_is_written_first():
    """Each of the 4,000 readers and writers shares one buffer, so the written order needs 16 million rows."""
    rules = """
        .decl reads, writes, next(a: number, b: number) .input reads, writes, next
        .decl out(r: number, w: number)
        out(r, w) :- reads(r, buffer), writes(w, buffer), next(r, w)."""
    pairs = {(i, i + 1) for i in range(5000)}
    facts = {"reads": [(i, 0) for i in range(4000)], "writes": [(i, 0) for i in range(4000)], "next": pairs}
    assert evaluate(rules, facts=facts, budget=Budget(rows=20_000)) == {(i, i + 1) for i in range(3999)}


def test_the_planner_starts_with_the_arguments_of_a_function():
    """From the smaller table, nothing leads back through `a + b`, so that order needs 12 million rows."""
    rules = f"{PAIRS}.decl sums(n: number) .input sums .decl out(a: number) out(a) :- sums(a + b), pair(a, b)."
    facts = {"pair": [(i, i) for i in range(4000)], "sums": [(i,) for i in range(3000)]}
    assert evaluate(rules, facts=facts, budget=Budget(rows=20_000)) == {(i,) for i in range(1500)}


def test_a_database_is_freed_without_the_cycle_collector():
    rules = f"{PAIRS}.decl out(n: number) out(0). out(b) :- out(a), pair(a, b), count : pair(b, _) < 9, !pair(b, b)."
    db = database(compiled(rules), facts={"pair": [(i, i + 1) for i in range(900)]})
    assert db.table("out").size == 901
    alive = weakref.ref(db)
    gc.disable()
    try:
        del db
        assert alive() is None
    finally:
        gc.enable()


def test_indexes_are_dropped_when_they_outgrow_their_tables(monkeypatch):
    monkeypatch.setattr("graphlaw.datalog.index_memory.CHUNK", 0)
    monkeypatch.setattr("graphlaw.datalog.index_memory.ALWAYS_KEPT_BYTES", 0)
    forgotten = []
    monkeypatch.setattr(Table, "forget", lambda table: forgotten.append(table.size))
    rules = f"{PAIRS}.decl out(a: number) out(a) :- pair(a, b), pair(b, c), pair(_, c), pair(c, _)."
    assert len(evaluate(rules, facts={"pair": [(3 * i, 3 * i + 3) for i in range(2000)]})) == 1998
    assert 2000 in forgotten


@pytest.mark.parametrize("guard", ["k != 2", "wanted(k)", "!unwanted(k)"])
@pytest.mark.parametrize("others", [0, 300])
def test_a_test_guards_an_aggregation_that_is_written_before_it(guard, others):
    rules = f"""{PAIRS}.decl wanted, unwanted, key(k: number) .decl out(k: number, total: number)
    wanted(k) :- key(k), k != 2. unwanted(2). key(k) :- pair(k, _).
    out(k, total) :- key(k), total = sum x : pair(k, x), {guard}."""
    fitting = {(k, 5) for k in (1, *range(3, 3 + others))}
    assert evaluate(rules, facts={"pair": [*fitting, (2, LARGEST), (2, 1)]}) == fitting


def test_small_tables_are_joined_in_the_order_of_the_planner_without_estimates():
    for task in (plan.rule_task(rule) for rule in load_policy("safe", "verify.dl").rules if rule.body):
        assert [move.literal for move in small._moves(task)] == [step.literal for step in plan.plan_as_written(task)]


def test_of_two_tiny_tables_the_one_that_narrows_a_chain_of_joins_starts_it():
    rules = """.decl a, b(x: number, y: number, z: number) .decl c(x: number, y: number) .input a, b, c
    .decl kind, picked(x: number) kind(0). picked({-1, -2}). .decl out(x: number, y: number)
    out(x, y) :- picked(z), c(h, z), b(g, y, h), a(k, x, g), kind(k)."""
    middle = [(0, i, 0) for i in range(2000)]
    db = database(
        compiled(rules), facts={"a": middle, "b": middle, "c": [(0, i) for i in range(2000)]}, budget=Budget(10**5)
    )
    assert rows_of(db, "out") == set()
