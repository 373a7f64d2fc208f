"""A damaged cache entry is made again, whichever bit of it has changed."""

import os
import pickle
import random

import pytest

from graphlaw import caches
from graphlaw.language import cache
from graphlaw.language.compiler import compile_policy
from graphlaw.language.outlines import outline_of
from graphlaw.language.source import Source
from graphlaw.language.stored_policies import pickled
from graphlaw.language.variants import differences
from graphlaw.parser_tables import cached_parser

PHASED = """
.decl a(x: number) .decl b(x: number) .decl c(x: number)
a(1). b(x) :- a(x). c(2).
.pass p { .phase more { a(3). } .phase fewer { .veto c(2). } }
"""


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
        return cache.load_policy('.decl r(x: symbol)\nr("\\tsound").').program.rules["r"][0].head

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


def test_a_stored_policy_has_the_same_rules_and_unpickles_only_those_that_are_read():
    policy = compile_policy([Source("<policy>", PHASED)])
    stored = pickle.loads(pickled(policy))
    [rule] = stored.program.rules["b"]
    assert outline_of(rule) == ("b", False, None, (("a", ()),))
    assert [*stored.program.rules._shelf._loaded] == ["b"]
    with pytest.raises(AttributeError):
        object.__getattribute__(rule, "body")
    assert [literal.relation for literal in rule.body] == ["a"]

    def written(program):
        return {name: [(rule.span.text, len(rule.body)) for rule in rules] for name, rules in program.rules.items()}

    for plain, lazy in zip(policy.programs, stored.programs, strict=True):
        assert written(lazy) == written(plain)
        assert (lazy.needs, lazy.strata, [*lazy.users_rules]) == (plain.needs, plain.strata, [*plain.users_rules])
        assert differences(lazy, stored.program) == differences(plain, policy.program)
    assert len(stored.rules) == len(policy.rules)
    assert len({rule.span.source for rule in stored.rules}) == 1


def test_stored_policies_share_equal_rules_and_keep_them_within_their_sources():
    stored = pickled(compile_policy([Source("<policy>", PHASED)]))
    first, second = pickle.loads(stored), pickle.loads(stored)
    assert first.rules == second.rules
    assert {rule.span.source for rule in second.rules} == {*second.sources}


@pytest.mark.parametrize(
    "phases",
    [
        ".phase one { a(x) :- b(x). } .phase two { c(x) :- a(x). }",
        ".phase one { a(x) :- b(x). } .phase two { b(x) :- a(x). }",
        ".phase one { a(x) :- b(x). b(x) :- a(x). }",
    ],
)
def test_a_stored_phase_lists_each_relation_after_those_that_it_needs(phases):
    policy = compile_policy([Source("<policy>", f".decl c, a, b(x: number)\n.pass p {{ {phases} }}")])
    for plain, stored in zip(policy.programs, pickle.loads(pickled(policy)).programs, strict=True):
        assert {name: {*each} for name, each in stored.strata.items()} == {
            name: {*each} for name, each in plain.strata.items()
        }
        seen = set()
        for name, stratum in stored.strata.items():
            seen.update(stratum)
            assert seen.issuperset(plain.needs[name])


def test_a_stored_policy_can_be_sent_to_a_worker_whichever_rules_were_read():
    stored = pickle.loads(pickled(compile_policy([Source("<sent>", PHASED)])))
    assert stored.program.rules["a"] and stored.program.rules["b"][0].body
    sent = pickle.loads(pickle.dumps(stored))
    assert [rule.span.text for rule in sent.rules] == [rule.span.text for rule in stored.rules]


def test_a_policy_that_is_cut_to_a_relation_keeps_just_what_bears_on_it(folder):
    source = Source("<cut>", PHASED)
    cut, whole = cache.load_roots([source], only=("b",)), cache.load_roots([source])
    assert ([*cut.program.rules], cut.passes) == (["a", "b"], {})
    assert {"c"} < {*whole.program.rules} and [*whole.passes] == ["p"]


def test_a_cut_policy_inherits_only_what_its_last_root_leaves_alone(folder):
    roots = [Source("<first>", PHASED), Source("<last>", ".decl d(x: number)\na(7). d(x) :- b(x), c(x).")]
    assert cache.load_roots(roots, only=("d",)).inherited == {"c"}
    assert not cache.load_roots(roots[:1], only=("b",)).inherited


def test_a_shipped_file_is_read_again_only_once_it_was_touched(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("graphlaw.language.source.is_shipped", lambda path: True)
    (path := tmp_path / "rules.dl").write_text("// é\n", encoding="utf-8")
    stored = pickle.loads(pickle.dumps(Source.read(path)))
    assert cache._is_unchanged(stored) and "text" not in vars(stored)
    os.utime(path, ns=(0, 0))
    assert cache._is_unchanged(stored) and stored.text == "// é\n"
    earlier = Source.read(path)
    path.write_text("// è\n", encoding="utf-8")
    assert not cache._is_unchanged(stored)
    assert not cache._is_unchanged(pickle.loads(pickle.dumps(earlier)))
