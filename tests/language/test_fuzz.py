"""Random rule text never gives a traceback, and the tools leave the meaning of what compiles alone."""

import os
import random
import re
from collections import defaultdict

import pytest

from graphlaw.datalog.budget import Budget
from graphlaw.datalog.engines import ENGINES
from graphlaw.errors import GraphlawError
from graphlaw.language.comments import comments
from graphlaw.language.parser import lark_parser, parse
from graphlaw.language.program import Role
from graphlaw.language.source import RuleError, Source
from graphlaw.tooling.formatter import format_rules
from graphlaw.tooling.lint import lint
from graphlaw.tooling.navigation import Navigator
from graphlaw.tooling.reference import reference
from support.datalog import compiled, database, rows_of

SEEDS = range(int(os.environ.get("GRAPHLAW_FUZZ_SEEDS", "70")))
PRELUDE = """
.enum E = A | B
.opaque T = label
.new make(x: number) -> T
.decl label(t: T, s: symbol)
.decl n(x: number)
.decl e(x: number, y: number)
.decl w(s: symbol, k: E)
.decl out(x: number, y: number)
.action act(x: number) "{x}"
.table t(k: E) -> number { A 1
B 2 }
n({0, 1, 2}). e(0, 1). e(1, 2). w("a", A). w("é", B). label(make(1), "a").
"""
NAMES = ["n", "e", "w", "t", "out", "act", "make", "label", "E", "T", "A", "B", "x", "y", "_", "number", "symbol"]
WORDS = {
    "NAME": [*NAMES, "true", "as", "cat", "match", "error", "new"],
    "NUMBER": ["0", "1", "0x7", "9223372036854775808"],
    "STRING": ['"a"', '""', '"{x} {n()} {"', '"\\""', '"// 名"'],
    "TEXT": ['"""\n  a = Data()\n"""'],
    "END": ["."],
    "QUALIFIER": ["btree"],
}
SPACES = [" "] * 30 + ["\n", "\n", "\n\n\n", "   ", "\t", " // c\n", " /* c */ ", "\n/// {x}\n", " /* a\n b */ "]
NOISE = ["{", "}", "(", ")", ".", ",", '"', '"""', "/*", ".pass p {", ".phase q {", ".decl", ":-", "\0", "#", "\ufeff"]


def from_grammar(rng):
    """The tokens of a few statements, derived from the grammar itself."""
    expansions = defaultdict(list)
    for rule in lark_parser().rules:
        if all(symbol.name != "_unknown" for symbol in rule.expansion):
            expansions[rule.origin.name].append(rule.expansion)

    def derive(name, depth):
        if name not in expansions:
            pattern = lark_parser().get_terminal(name).pattern
            spelt = pattern.value if pattern.type == "str" else name.strip("_").lower().replace("_", " ")
            return [rng.choice(WORDS.get(name, [spelt]))]
        options = expansions[name]
        if name == "primary" and depth > 25:
            return derive(rng.choice(["word", "number"]), depth)
        if name == "condition" and rng.random() < 0.6:
            return derive("call", depth + 1)
        passes_on = [each for each in options if len(each) == 1]
        if passes_on and (depth > 25 or rng.random() < 0.9):
            options = passes_on
        return [token for symbol in rng.choice(options) for token in derive(symbol.name, depth + 1)]

    return [token for _ in range(rng.randint(1, 3)) for token in derive("_statement", 0)]


TYPED = {
    "RULE": [
        "out ( NUM , NUM ) :- e ( x , y ) , BODY .",
        "out ( z , NUM ) :- e ( x , y ) , _ = EXTREME NUM : { n ( z ) , TEST } .",
        ".decide out ( x ) for e ( x , y ) { NUM if BODY . NUM if TEST . NUM otherwise . }",
        ".veto out ( x , y ) :- BODY . out ( x , y ) :- n ( x ) , n ( y ) .",
        ".pass p { .phase q { act ( NUM ) , out ( x , x ) :- e ( x , y ) , BODY . } }",
    ],
    "BODY": ["TEST", "TEST , TEST", "( TEST ; BODY )", "out ( NUM , _ ) , TEST"],
    "TEST": [
        *("n ( NUM )", "! e ( NUM , _ )", "NUM < NUM", "NUM = NUM", "w ( SYM , { A , B } )", "match ( SYM , SYM )"),
        *("! ( n ( z ) , z > NUM , TEST )", "SYM <= SYM", 'label ( "a" , _ )', "make ( NUM ) != make ( x )"),
    ],
    "NUM": [
        *("x", "y", "1", "x", "y", "- 2", "x", "{ 0 , 2 }", "( NUM OP NUM )", "strlen ( SYM )", "as ( NUM , number )"),
        *("count : { e ( _ , z ) , TEST }", "EXTREME z : t ( _ , z )", "sum NUM + z : { n ( z ) }", "min ( x , NUM )"),
    ],
    "SYM": ['"a"', '"("', "to_string ( NUM )", 'cat ( SYM , "é" )', "substr ( SYM , NUM , 1 )", "max s : w ( s , _ )"],
    "OP": ["+", "-", "*", "/", "%", "^", "bshl", "lxor"],
    "EXTREME": ["min", "max"],
}


def well_typed(rng, word="RULE", depth=0):
    """The tokens of a rule that is likely to compile."""
    if word not in TYPED:
        return [word]
    chosen = TYPED[word][0] if depth > 4 else rng.choice(TYPED[word])
    return [token for each in chosen.split() for token in well_typed(rng, each, depth + 1)]


def damaged(rng):
    tokens = rng.choice([from_grammar, well_typed])(rng)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens) + 1)
        tokens[at : at + rng.randint(0, 2)] = rng.choice([[], [rng.choice(NOISE)], [rng.choice(NAMES)]])
    return tokens


def results(policy, engine):
    """The rows of every relation in every phase. Constructed values are left out, since their codes are arbitrary."""
    phases = [policy, *(phase for each in policy.passes.values() for phase in each.phases)]
    found = []
    for db in (database(phase, engine, budget=Budget(rows=2000, rounds=20)) for phase in phases):
        for name, relation in db.program.relations.items():
            if relation.role is not Role.INTERNAL and not any(each.type.is_opaque for each in relation.columns):
                try:
                    found.append((name, rows_of(db, name)))
                except GraphlawError:
                    found.append((name, None))
    return found


def exercise(text):
    """Whether it compiled."""
    source = Source("test.dl", text)
    assert all(str(each) for each in lint([source], {}))
    navigator = Navigator(source, {})
    for offset in (len(text) - 9, len(text)):
        navigator.hover(offset)
        navigator.completions(offset)
    if parse(source).errors:
        return False
    reference({"test": parse(source)})
    formatted = Source("test.dl", format_rules(source))
    assert format_rules(formatted) == formatted.text
    assert re.sub(r"\s", "", formatted.text) == re.sub(r"\s", "", text)
    assert [each.text.rstrip() for each in comments(source)] == [each.text for each in comments(formatted)]
    try:
        policy = compiled(text)
    except RuleError:
        return False
    assert results(policy, ENGINES[0]) == results(compiled(formatted.text), ENGINES[1])
    return True


@pytest.mark.parametrize(("generate", "least_compiled"), [(from_grammar, 0.01), (well_typed, 0.4), (damaged, 0)])
def test_random_text_is_refused_or_runs_the_same_when_formatted(generate, least_compiled):
    compiled_count = 0
    for seed in SEEDS:
        rng = random.Random(seed)
        text = PRELUDE + "".join(token + rng.choice(SPACES) for token in generate(rng))
        try:
            compiled_count += exercise(text)
        except Exception as error:
            error.add_note(f"seed {seed}:\n{text.removeprefix(PRELUDE)}")
            raise
    assert compiled_count >= least_compiled * len(SEEDS)
