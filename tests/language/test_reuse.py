"""What is kept from an earlier compile gives the same policy as compiling afresh."""

import random
from dataclasses import fields, is_dataclass

import pytest

from graphlaw import caches
from graphlaw.language import parser, reuse
from graphlaw.language.compiler import examine
from graphlaw.language.shipped import RULES
from graphlaw.language.source import Diagnostics, Source
from graphlaw.language.stored_syntax import parsed_once

LIBRARY = """
.decl out(x: T)
.decl pick(x: T, y: number)
out(x) :- base(x, Low), !base(x, High).
out(as(y, T)) :- base(y, _), 1 = count : { base(_, _) }.
out("a").
.decide pick(x) for base(x, _) {
    1 if base(x, Low).
    2 otherwise.
}
"""
MEANINGS = [
    [".type T <: symbol", ".type T <: number", ".opaque T = label\n.decl label(t: T, s: symbol)", ""],
    [".decl base(x: T, y: E)", ".decl base(x: T, y: number)", ".decl base(x: T)", ".decl base(x: T, y: symbol)", ""],
    [".enum E = Low | High", ".enum E = Up | Down", ".type E <: symbol"],
    ["", ".veto out(x) :- base(x, _).", ".decl other(x: T)"],
]


def plain(value):
    if isinstance(value, Source):
        return value.path
    if is_dataclass(value):
        return type(value), [plain(getattr(value, each.name)) for each in fields(value)]
    if isinstance(value, dict):
        return plain([*value.items()])
    return [*map(plain, value)] if isinstance(value, tuple | list) else value


def compiled(roots):
    diagnostics = Diagnostics()
    return examine(roots, diagnostics, {}).rules, [*map(str, diagnostics.sorted())]


def test_a_clause_is_lowered_again_if_one_of_its_names_means_something_else(monkeypatch):
    rng, last, shared, sound = random.Random(0), [], 0, 0
    for _ in range(50):
        text = "\n".join(rng.choice(choices[:1] * 4 + choices) for choices in MEANINGS)
        roots = [Source("<names>", text), Source("<library>", LIBRARY)]
        rules, said = compiled(roots)
        with monkeypatch.context() as patch:
            patch.setattr(reuse, "_slot", lambda *_: [])
            assert plain((rules, said)) == plain(compiled(roots))
        shared, sound, last = shared + len({*rules} & {*last}), sound + (not said), rules
    assert shared > 20
    assert sound > 3


@pytest.mark.parametrize("name", ["ops.dl", "safe/rw.dl"])
def test_stored_syntax_is_that_of_the_text_and_stands_in_the_source_at_hand(name, tmp_path, monkeypatch):
    monkeypatch.setattr(caches, "user_cache_path", lambda name: tmp_path / name)
    first = Source.read(RULES / name)
    parsed_once(first, parser._file)
    moved, edited = Source("moved.dl", first.text), Source(first.path, f"\n{first.text}")
    assert parsed_once(moved, lambda _: pytest.fail("parsed again")) == parser._file(moved)
    assert parsed_once(edited, parser._file) == parser._file(edited)
