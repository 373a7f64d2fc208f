"""A damaged cache entry is made again, whichever bit of it has changed."""

import random

import pytest

from graphlaw import caches
from graphlaw.language import cache
from graphlaw.parser_tables import cached_parser


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(caches, "user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "graphlaw"


def flipped(content, bit):
    return (int.from_bytes(content) ^ 1 << bit).to_bytes(len(content))


def test_no_flipped_bit_and_no_cut_goes_unnoticed(folder):
    caches.store("entry", b"content", b"1")
    assert (caches.recall("entry", b"1"), caches.recall("entry", b"2")) == (b"content", None)
    whole = (folder / "entry").read_bytes()
    for damaged in [*(flipped(whole, bit) for bit in range(8 * len(whole))), *(whole[:n] for n in range(len(whole)))]:
        (folder / "entry").write_bytes(damaged)
        assert caches.recall("entry", b"1") is None


def test_a_damaged_policy_is_compiled_again(folder):
    def fact():
        cache._slot.cache_clear()
        return cache.load_policy('.decl r(x: symbol)\nr(cat("\\tsound")).').program.rules["r"][0].body[0].right

    assert fact().arguments[0].value == "\tsound"
    [entry] = folder.glob("*.pickle")
    entry.write_bytes(damaged := entry.read_bytes().replace(b"\tsound", b"\tround"))
    assert fact().arguments[0].value == "\tsound"
    assert entry.read_bytes() != damaged


def test_damaged_parser_tables_are_built_again(folder, caplog):
    def parsed():
        return cached_parser("words", 'start: WORD+\nWORD: /[a-z]+/\n%ignore " "').parse("a bc").children

    assert parsed() == ["a", "bc"]
    entry = folder / "words.tables"
    whole, first = entry.read_bytes(), entry.stat().st_ino
    assert parsed() == ["a", "bc"]
    assert entry.stat().st_ino == first
    for bit in random.Random(0).sample(range(8 * len(whole)), 20):
        entry.write_bytes(flipped(whole, bit))
        assert parsed() == ["a", "bc"]
        assert entry.read_bytes() != flipped(whole, bit)
    assert not caplog.records
