"""The examples of subsumption and ranking, on graphs small enough to work out by hand, and their proofs."""

from pathlib import Path

import pytest

import graphlaw
from graphlaw.datalog.engines import ENGINES
from graphlaw.language.source import Source
from graphlaw.tooling.formatter import format_rules
from graphlaw.tooling.lint import lint
from support.explain import timeline, told

EXAMPLES = Path(__file__).parents[1] / "examples"
GRAPH = """
x = Data() -> uint8[1]
a = Relu(x) -> uint8[100]
b = Split(a) -> uint8[20], uint8[300]
c = Relu(b) -> uint8[400]
d = Add(x, c) -> uint8[20]
"""


def ask(example, question, **options):
    rows = graphlaw.query(graphlaw.loads(GRAPH), question, policy=EXAMPLES / f"{example}.dl", **options)
    return {tuple(row.values()) for row in rows}


def why(example, fact):
    return told(timeline((EXAMPLES / f"{example}.dl").read_text(), GRAPH), fact)


@pytest.mark.parametrize("example", ["longest_path", "top_ten", "peak_bytes"])
def test_each_is_short_and_clean(example):
    source = Source.read(EXAMPLES / f"{example}.dl")
    assert len(source.text.splitlines()) < 10
    assert format_rules(source) == source.text
    assert lint([source], {}) == []


@pytest.mark.parametrize("engine", ENGINES)
def test_their_answers(engine):
    assert ask("longest_path", "depth(n, d)", engine=engine) == {("x", 0), ("a", 1), ("b", 2), ("c", 3), ("d", 4)}
    top = {(1, "c", 0), (2, "b", 1), (3, "a", 0), (4, "b", 0)}
    assert ask("top_ten", "top(p, n, out, _)", engine=engine, params={"places": 4}) == top
    # At c, nothing needs a any more, nor the output of b that has no reader.
    assert ask("peak_bytes", "peak(n, bytes)", engine=engine) == {("b", 421)}


def test_why_follows_the_longest_path_and_why_not_names_the_better_row():
    assert 'depth("c", 3)' in why("longest_path", 'depth("d", 4)')
    refusal = why("longest_path", 'depth("d", 1)')
    assert 'depth("d", 1) is subsumed' in refusal
    assert 'depth("d", 4)' in refusal
    assert "subsumed" not in why("longest_path", 'depth("d", 5)')
    assert 'depth("d", 0) is subsumed' in why("longest_path", 'depth("d", 0)')


def test_why_gives_the_keys_of_a_ranking_and_why_not_the_winner():
    assert "(bytes is 300, i is 2, out is 1, among 6)" in why("top_ten", 'top(2, "b", _, _)')
    assert "places is 10" in why("top_ten", 'top(2, "b", _, _)')
    assert "holds instead: live is 421" in why("peak_bytes", 'peak("x", 1)')
