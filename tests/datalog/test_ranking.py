"""`rank by`, `sum x by`, `first by` and `last by`, and sums that do not fit."""

import random

import pytest

from graphlaw.datalog.engines import ENGINES
from graphlaw.errors import GraphlawError
from support.datalog import compiled, database, evaluate, rows_of

LARGEST = (1 << 63) - 1
ROWS = ".decl r(g: number, s: symbol, x: number)\n.input r\n"
RANKINGS = f"""{ROWS}
.decl place, total, least, most(g: number, s: symbol, x: number, result: number)
place(g, s, x, p) :- p = rank by s desc, x asc per g : r(g, s, x).
total(g, s, x, t) :- t = sum x % 1000 by s per g % 2 : r(g, s, x).
least(g, s, x, 0) :- first by x desc, s per g : r(g, s, x).
most(g, s, x, 0) :- r(g, s, x), last by s, x : r(g, s, x).
"""


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("size", [0, 1, 12, 200])
def test_each_form_agrees_with_its_definition(engine, size):
    pick = random.Random(size).choice
    numbers = [-LARGEST - 1, LARGEST, 1 << 40, *range(-3, 9)]
    rows = {(pick(range(4)), pick(["b", "", "é", "ab", "a", "B"]), pick(numbers)) for _ in range(size)}
    db = database(compiled(RANKINGS), engine, {"r": rows})
    small = {x: abs(x) % 1000 * (-1 if x < 0 else 1) for x in numbers}
    assert rows_of(db, "place") == {
        (g, s, x, 1 + sum(h == g and (t > s or (t == s and y < x)) for h, t, y in rows)) for g, s, x in rows
    }
    assert rows_of(db, "total") == {
        (g, s, x, sum(small[y] for h, t, y in rows if h % 2 == g % 2 and t <= s)) for g, s, x in rows
    }
    assert rows_of(db, "least") == {
        (g, s, x, 0) for g, s, x in rows if (-x, s) == min((-y, t) for h, t, y in rows if h == g)
    }
    assert rows_of(db, "most") == {(*row, 0) for row in rows if row[1:] == max(each[1:] for each in rows)}


def test_a_variable_that_is_bound_outside_makes_no_group():
    text = ROWS + ".decl out(x: number, p: number)\nout(x, p) :- r(_, _, x), x > 1, p = rank by x : r(_, _, x)."
    assert evaluate(text, facts={"r": [(0, "a", 1), (0, "b", 1), (0, "a", 5)]}) == {(5, 3)}


def test_its_words_are_still_names():
    text = """.decl by, per, desc, asc, rank, first, last, out(x: number)
    by(1). per(2). desc(3). asc(4). rank(5). first(6). last(7).
    out(rank) :- by(by), per(per), rank = rank by by desc, desc per per : { by(by), desc(desc), per(per) }.
    out(sum by : by(by) + sum desc : desc(desc))."""
    assert evaluate(text) == {(1,), (4,)}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("padding", [0, 300])
@pytest.mark.parametrize("total", ["sum x : r(_, _, x)", "sum x by s : r(_, s, x)"])
def test_a_sum_is_exact_or_an_error(engine, padding, total):
    def add_up(*terms):
        rows = [(i, "a", x) for i, x in enumerate([*terms, *[0] * padding])]
        return evaluate(f"{ROWS}.decl out(t: number)\nout(t) :- t = {total}.", engine=engine, facts={"r": rows})

    assert add_up(LARGEST, LARGEST, -LARGEST) == {(LARGEST,)}
    assert add_up(-LARGEST, -1) == {(-LARGEST - 1,)}
    for terms in [(LARGEST, 1), (-LARGEST, -2), (1 << 62,) * 4]:
        with pytest.raises(GraphlawError, match="this rule for 'out' has a sum that does not fit in 64 bits"):
            add_up(*terms)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("p = place by x : r(_, _, x)", "'by' follows 'rank', 'first', 'last' or 'sum x'"),
        ("p = rank by (g, x) : r(g, _, x)", "keys are written without brackets"),
        ("r(g, _, _), p = rank by x : { r(_, _, x), x > g }", "'g' has no value here; with 'by', it must be bound"),
        ("p = first by x : r(_, _, x)", "expected a value, but this is a condition"),
        ("p = sum s by x : r(_, s, x)", "expected number, but s is symbol"),
        ("p = rank by n : thing(n)", "values of Thing have no order"),
        ("p = rank by x : out(x)", "depends on itself through a negation or an aggregate"),
    ],
)
def test_mistakes_are_named(body, message):
    with pytest.raises(GraphlawError) as error:
        compiled(f"{ROWS}.opaque Thing\n.decl thing(n: Thing)\n.decl out(p: number)\nout(p) :- {body}.")
    assert message in str(error.value)
