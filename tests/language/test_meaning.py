"""What rules mean, on both back ends. The core follows Soufflé's manual."""

import pytest

from graphlaw.datalog.engines import ENGINES
from support.datalog import compiled, database, evaluate, rows_of

LEAST = -(1 << 63)
VALUES = {
    "1 - 2 - 3": -4,
    "2 + 3 * 4": 14,
    "2 ^ 3 ^ 2": 512,
    "-2 ^ 2": -4,
    "2 ^ 4 % 13": 3,
    "2 ^ -1": 0,
    "0 ^ 0": 1,
    "--2": 2,
    "-7 / 2": -3,
    "-7 % 2": -1,
    "7 % -2": 1,
    "0xff + 0b101": 260,
    "-0x10": -16,
    "010": 10,
    "1_000_000 + 0xff_ff + 0b1_0": 1_065_537,
    "0xffffffffffffffff": -1,
    "-9223372036854775808": LEAST,
    "9223372036854775807 + 1": LEAST,
    "-9223372036854775808 / -1": LEAST,
    "-9223372036854775808 % -1": 0,
    "1 bor 2 band 6": 3,
    "1 bshl 2 + 1": 8,
    "-8 bshr 1": -4,
    "-1 bshru 60": 15,
    "bnot 0": -1,
    "(2 land 3) + (0 lor 5) + (1 lxor 1) + lnot 0": 3,
    "min(3, 1, 2) + max(3, 4)": 5,
    'strlen(cat("ab", "c", "é"))': 4,
    'strlen("a\\"\\n")': 3,
    'to_number(substr("x-12y", 1, 3))': -12,
    'strlen(substr("abc", 5, 1))': 0,
    "strlen(to_string(-10))": 3,
    'strlen(max("b", "abc", "aa")) + 10 * strlen(min("b", cat("a", "bc")))': 31,
    "as(2, number) + true": 3,
    "1 / 0": None,
    "1 % 0": None,
    'to_number("x")': None,
    'to_number("12abc")': 12,
    'to_number(" +1.5")': 1,
    'to_number("-0x1fg")': -31,
    'to_number("0b102")': 2,
    'to_number("0b2")': None,
    'to_number("0xg")': 0,
    'to_number("0000000000000000000000007")': 7,
    'to_number("100000000000000000000000")': None,
    'count : { match("[[:alpha:]_]+[^[:digit:][:space:]][[:punct:]]", "a_b-]") }': 1,
    'count : { match("[[:upper:]]", "u]") }': 0,
    'count : { match("\\[[:a:]]", "[a]") }': 1,
}

GIVEN = """
.decl n(x: number)
n(1). n(2). n(3).
.decl none(x: number)
.decl age(who: symbol, years: number)
age("ann", 10). age("bo", 10). age("cy", 46).
"""
RULES = {
    "an empty count or sum is 0": ("out(a, b) :- a = count : none(_), b = sum x : none(x).", {(0, 0)}),
    "an empty min has no result": ("out(0, a) :- a = min x : none(x).", set()),
    "a group without rows counts 0": ("out(x, c) :- n(x), c = count : { n(y), y < x }.", {(1, 0), (2, 1), (3, 2)}),
    "wildcards tell solutions apart": ("out(a, b) :- a = sum y : age(_, y), b = count : { n(_), n(_) }.", {(66, 9)}),
    "an aggregate is a value": ("out(1 + count : n(_), x) :- n(x), n(max y : { n(y), y < x }).", {(4, 2), (4, 3)}),
    "aggregates nest": ("out(0, s) :- s = sum y : { n(x), y = sum z : { n(z), z < x }, y < 10 }.", {(0, 4)}),
    "a witness takes every winner": ("out(strlen(who), y) :- y = min x : age(who, x).", {(3, 10), (2, 10)}),
    "the target can be the witness": ("out(x, least) :- least = min x : n(x).", {(1, 1)}),
    "a witness feeds the next min": (
        "out(y, k) :- _ = min x : { age(_, y), x = y }, k = max l : { age(who, y), l = strlen(who) }.",
        {(10, 3)},
    ),
    "a variable bound outside is no witness": ("out(x, m) :- m = min y : { n(x), y = x }, n(x), x > 2.", {(3, 3)}),
    "a target hides its namesake": ("out(x, s) :- n(x), x < 2, s = sum x * 2 : n(x).", {(1, 12)}),
    "a target may use an outer variable": ("out(x, s) :- n(x), x > 2, s = sum x * y : n(y).", {(3, 18)}),
    "two aggregates keep their variables apart": ("out(a, b) :- a = min x : n(x), b = max x : n(x).", {(1, 3)}),
    "a result can be compared": ("out(x, x) :- n(x), x = count : n(_).", {(3, 3)}),
    "a rule needs no positive atom": ("out(x, y) :- y = x + 1, 1 = x, !none(y). out(0, 0) :- false.", {(1, 2)}),
    "arguments can be computed": ("out(x, x * x) :- n(x), n(x + 1), !n(x - 1).", {(1, 1)}),
    "heads share a body": ("out(x, 0), out(0, x) :- n(x), (x < 2 ; x > 9).", {(1, 0), (0, 1)}),
    "brackets make variables local": ("out(x, x) :- n(x), !(n(y), y > x).", {(3, 3)}),
    "no alternative of a negation holds": ("out(x, x) :- n(x), !(x = 1 ; x = 3).", {(2, 2)}),
    "a set is any of its members": ("out({1, 2}, x) :- n(x), x != {1, 2}, !none({1, 2}).", {(1, 3), (2, 3)}),
    "a nullary relation is a flag": (".decl on() .decl off() on() :- n(_). out(1, 1) :- on(), !off().", {(1, 1)}),
    "text is tested and ordered": (
        'out(y, strlen(w)) :- age(w, y), (contains("n", w) ; match("c.", w)), w < "d", !match("c", w).',
        {(10, 3), (46, 2)},
    ),
    "a cast crosses subtypes": (
        ".type A <: number .type B <: number .decl a(x: A) .decl b(x: B) a(1). b(as(x, B)) :- a(x). out(x, 0) :- b(x).",
        {(1, 0)},
    ),
    "a negation crosses subtypes": (
        ".type A <: number .type B <: number .decl a(x: A) .decl b(x: B) a({1, 2}). b(1). out(x, 0) :- a(x), !b(x).",
        {(2, 0)},
    ),
    "our keywords are ordinary names": (
        ".decl pass(if: number) .decl bytes(for: number) pass(1). bytes(2).\n"
        "out(if, otherwise) :- pass(before), bytes(after), if = before, for = after, when = for, repeat = when,\n"
        "    phase = repeat, remedy = phase, graph = remedy, run = graph, expect = run, otherwise = expect.",
        {(1, 2)},
    ),
    "a name may start like an operator": ("out(minimum, ?x) :- minimum = 1, border = 2, ?x = border.", {(1, 2)}),
    "no space is needed after a dot": ("out(x,1):-x=1.out(x,2):-n(y),y>2,x=y.out(0,0).", {(1, 1), (3, 2), (0, 0)}),
    "hints are ignored": (".decl m(x: number) btree inline m(1). out(x, x) :- m(x).", {(1, 1)}),
    "the first matching row decides": (
        ".decide out(x) for n(x) { 10 if x = 1. y if n(y), y >= x, x < 3. 0 otherwise. }",
        {(1, 10), (2, 2), (2, 3), (3, 0)},
    ),
    "a case that no row matches has no value": (".decide out(x) for n(x) { 7 if x > 2. }", {(3, 7)}),
    "a grid lists facts": (".facts out {\n 1 -2\n {3, 4} true\n}", {(1, -2), (3, 1), (4, 1)}),
    "a veto stops matching rows": ("out(x, y) :- n(x), n(y), x < y. .veto out(x, _) :- n(x + 2).", {(2, 3)}),
    "equal arguments construct equal values": (
        ".opaque T .new made(x: number) -> T out(x, y) :- n(x), n(y), made(x) = made(y * 2).",
        {(2, 1)},
    ),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("expression", VALUES)
def test_an_expression_has_its_value(expression, engine):
    expected = set() if VALUES[expression] is None else {(VALUES[expression],)}
    assert evaluate(f".decl out(x: number) out({expression}).", engine=engine) == expected


@pytest.mark.parametrize("operator", ["+", "-", "*", "/", "%", "^", "band", "bshl", "bshru"])
def test_arithmetic_on_many_rows_agrees_with_that_on_one(operator):
    numbers = [LEAST, LEAST + 1, -(1 << 31), -7, -2, -1, 0, 1, 2, 7, 64, (1 << 31) - 1, (1 << 63) - 1]
    policy = compiled(
        ".decl pair(a: number, b: number) .input pair .decl out(a: number, b: number, c: number)\n"
        f"out(a, b, a {operator} b) :- pair(a, b)."
    )
    pairs = [(a, b) for a in numbers for b in numbers]
    one_by_one = {row for pair in pairs for row in rows_of(database(policy, facts={"pair": [pair]}), "out")}
    assert rows_of(database(policy, facts={"pair": pairs}), "out") == one_by_one


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", RULES)
def test_rules_derive(name, engine):
    rules, expected = RULES[name]
    assert evaluate(f"{GIVEN}.decl out(a: number, b: number)\n{rules}", engine=engine) == expected


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("body", "members"),
    [
        ("x = A, x != {B, C}", "A"),
        ("x = A, x != B", "A"),
        ("x = {A, B}, x != {B, C}", "A"),
        ("any(x), x = A, !(x = C)", "A"),
        ("(x = A ; x = B), x = {B, C}", "B"),
    ],
)
def test_a_known_member_can_be_compared_with_the_rest_of_its_enum(body, members, engine):
    text = f".enum E = A | B | C\n.decl any(x: E)\nany({{A, B, C}}).\n.decl r(x: E)\nr(x) :- {body}."
    assert evaluate(text, "r", engine=engine) == {(members,)}
