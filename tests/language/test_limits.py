"""Text past a limit is refused by name, and text just within it runs."""

import pytest

from graphlaw.errors import GraphlawError
from graphlaw.language.cache import load_policy
from graphlaw.language.source import MAX_FILE_BYTES, RuleError, Source
from support.datalog import compiled, evaluate

START = ".decl n(x: number) n(1). .decl out(x: number)\n"


def numbers(count):
    return "{" + ", ".join(map(str, range(count))) + "}"


def negated(depth):
    return "out(x) :- n(x), " + "!(n(x), " * depth + "x = 1" + ")" * depth + "."


PAST = {
    "1,024 alternatives": "out(1) :- " + ", ".join(["(n(1) ; n(2))"] * 60) + ".",
    "256 conditions": "out(1) :- " + ", ".join(["n(1)"] * 257) + ".",
    "500 conditions and computed arguments": "out(1) :- " + ", ".join(["n(1 + 1)"] * 251) + ".",
    "100,000 atoms and values": "out(1) :- " + ", ".join([f"(n(1) ; n({numbers(200)}))"] * 10) + ".",
    "10 levels of negation": negated(11),
    "nested more than 100 deep": "out(" + "(" * 2000 + "1" + ")" * 2000 + ").",
    "50,000 cells": f".table t(a: number, b: number) -> number {{\n{numbers(999)}\n{numbers(999)} 0\n}}",
    "200 rows": ".decide out() for n(1) {" + " 1 if n(1)." * 201 + "}",
    "100 columns": ".decl wide(" + ", ".join(f"c{i}: number" for i in range(101)) + ")",
    "2,000 types": "".join(f".opaque T{i}\n" for i in range(2001)),
}
WITHIN = {
    "alternatives": "out(1) :- " + ", ".join(["(n(1) ; n(2))"] * 8) + ".",
    "conditions": "out(x0) :- n(x0), " + ", ".join(f"x{i + 1} = x{i}" for i in range(255)) + ".",
    "negations": negated(10),
    "aggregates": "out(x) :- x = " + "count : { n(y), y = " * 10 + "1" + " }" * 10 + ".",
    "brackets": "out(" + "0 + (" * 45 + "1" + ")" * 45 + ").",
    "a long chain of relations": "".join(
        f".decl r{i}(x: number) r{i}(x) :- n(x), !(n(x), !(n(x), {f'r{i - 1}' if i else 'n'}(x))).\n"
        for i in range(150)
    )
    + "out(x) :- r149(x).",
}


@pytest.mark.parametrize("limit", PAST)
def test_text_past_a_limit_is_refused_once(limit):
    with pytest.raises(RuleError, match=limit) as caught:
        compiled(START + PAST[limit])
    assert len(caught.value.diagnostics) == 1


@pytest.mark.parametrize("name", WITHIN)
def test_text_within_the_limits_runs(name):
    assert evaluate(START + WITHIN[name]) == {(1,)}


def test_a_flood_of_errors_is_cut_short():
    with pytest.raises(RuleError) as caught:
        compiled(START + "missing(1).\n" * 150)
    assert str(caught.value).endswith("\nand 50 more")
    with pytest.raises(RuleError) as caught:
        compiled(START + "n(1 2).\n" * 150)
    assert caught.value.diagnostics[-1].message == "too many syntax errors; the rest was not read"


def test_a_huge_file_is_refused(tmp_path):
    (tmp_path / "huge.dl").write_bytes(b" " * (MAX_FILE_BYTES + 1))
    with pytest.raises(GraphlawError, match="at most 16 MiB"):
        Source.read(tmp_path / "huge.dl")


def test_imports_nest_only_so_deep(tmp_path):
    for i in range(102):
        (tmp_path / f"{i}.dl").write_text(f'.import "{i + 1}.dl"')
    with pytest.raises(RuleError, match="nested more than 100 deep"):
        load_policy(tmp_path / "0.dl")
