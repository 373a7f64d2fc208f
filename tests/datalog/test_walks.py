"""A recursion that is finished as a graph search gives what its rounds would have given."""

import random

import pytest

from graphlaw.datalog import fixpoint, walks
from support.datalog import compiled, database, rows_of

SCHEMA = """
    .decl edge, start, out(a: number, b: number) .decl blocked(a: number)
    .decl link(a: number, b: number, c: number, d: number)
    .input edge, start, blocked, link
    out(a, b) :- start(a, b).
"""


@pytest.mark.parametrize("spread", [1, 10**15])
@pytest.mark.parametrize(
    ("rules", "is_search"),
    [
        ("out(b, x) :- out(a, x), edge(a, b).", True),
        ("out(x, b) :- out(x, a), edge(a, b), !blocked(b), edge(b, _), a != b.", True),
        ("out(b, x) :- out(a, x), (edge(a, b) ; link(a, _, b, _)).", True),
        ("out(c, d) :- out(a, b), link(a, b, c, d).", True),
        ("out(b, 0) :- out(a, 0), edge(a, b).", True),
        ("out(b, b) :- out(a, a), edge(a, b).", True),
        ("out(b, x) :- out(a, x), edge(a, b), b != x.", False),
        ("out(x, b) :- out(a, x), edge(a, b).", False),
        ("out(c, x) :- out(a, x), edge(a, b), edge(b, c).", False),
        ("out(a, b) :- out(a, _), edge(a, b). out(b, x) :- out(a, x), edge(a, b).", False),
        ("out(b, x) :- out(a, x), edge(a, b), out(_, a).", False),
    ],
)
def test_a_search_gives_the_rows_that_rounds_give(monkeypatch, rules, is_search, spread):
    chance = random.Random(rules)

    def rows(count, width, values):
        return {tuple(spread * chance.randrange(-1, values) for _ in range(width)) for _ in range(count)}

    chain = {(spread * i, spread * (i + 1)) for i in range(20)}
    facts = {"edge": chain | rows(6, 2, 20), "start": {(0, 0), *rows(3, 2, 4)}, "link": rows(90, 4, 4)}
    facts["blocked"] = {(spread * 15,)}
    policy = compiled(SCHEMA + rules)
    expected = rows_of(database(policy, facts=facts), "out")

    searches, search = [], walks._search
    monkeypatch.setattr(walks, "_search", lambda *arguments: searches.append(1) or search(*arguments))
    monkeypatch.setattr(fixpoint, "DEEP", 1)
    monkeypatch.setattr(walks, "ROWS_PER_ROUND", 1000)
    assert rows_of(database(policy, facts=facts), "out") == expected
    assert bool(searches) == is_search
