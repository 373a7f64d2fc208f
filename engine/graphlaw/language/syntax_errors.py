"""Puts a syntax error into words."""

from __future__ import annotations

import re
from collections.abc import Set

from lark import Lark, UnexpectedCharacters, UnexpectedToken

from graphlaw.errors import did_you_mean
from graphlaw.language.source import Diagnostic, Source, Span

Unexpected = UnexpectedToken | UnexpectedCharacters

NOT_SUPPORTED = {
    r"\.(comp|init)\b|(?<=\w)\.(?=[\w.]+\()": "components are not supported; use .import and .override",
    r"\.functor\b|@\w+": "user-defined functors are not supported",
    r"\.(plan|pragma|limitsize|lattice)\b": "this Soufflé directive is not supported",
    r"\.(number|symbol)_type\b": "this is Soufflé's old syntax; write .type T <: number, or <: symbol",
    r"(#[ \t]*|\.)(include|define|undef|if|ifdef|ifndef|elif|else|endif|pragma|once)\b": (
        'the C preprocessor is not supported; use .import "file.dl"'
    ),
    r"(?<=\bmean )\w+": "Soufflé's 'mean' is not supported, since it gives a float",
    r"\[|\$\w+": "records and algebraic data types are not supported",
    r"(?<=\d)\.\d+": "floats are not supported; numbers are 64-bit integers",
    r"/\*|(?<=/)\*": "this comment is never closed",
    r'"""(?![\s\S]*?""")|(?<="")"(?![\s\S]*?""")': 'this text is never closed with """',
    r'"(?!(?:[^"\\\n]|\\.)*+")': "this string does not end on its line",
    r"['“”‘’]": 'strings are written in straight double quotes: "..."',  # noqa: RUF001
    r"#": "comments start with //",
    r"(?<=\bnot )\w+|\\\+|~": "negation is written with '!'",
    r"&&?|\|\|": "conditions are joined by ',' for and, and by ';' for or",
    r"by\b(?!\s*[(,.)])": "'by' follows 'rank', 'first', 'last' or 'sum x'",
    r"(?<=\)\s)<=(?=\s*\w+\()": "a subsumption has one atom on each side, and stands outside any pass",
    r"(?:(?<=\bclass)|(?<=\bclass )):(?!-)": "'class :' takes one 'waived' atom, as in: c = class : waived race(_, v)",
    r"(?<==)=": "equality is written with one '='",
}
AT_THE_START = {
    r"\.type\s+\w+\s*=[\w\s|]*\{": "records and algebraic data types are not supported",
    r"(import|decl|type|enum|input|output|override)(?= +[\w\"])": "a directive starts with a dot",
    r"(eqrel|choice-domain)\b(?!\()": "this Soufflé qualifier is not supported",
}
"""These are known by how their statement starts."""
TOKEN_NAMES = {"NAME": "a name", "STRING": "a string", "NUMBER": "a number", "END": "'.'", "$END": "the end"}
AFTER_A_VALUE = {"COMMA", "END", "RPAR", "RBRACE", "LBRACE", "COLON", "IF", "OTHERWISE"}
"""Operators go without saying."""
KEYWORD = re.compile(r"\b(count|sum|min|max|bnot|lnot)\s*\Z")
WORD = re.compile(r"\.?\w+|:-|\S|")


def directives(parser: Lark) -> list[str]:
    return sorted(each.pattern.value for each in parser.terminals if re.fullmatch(r"\.\w+", each.pattern.value))


def offset_of(error: Unexpected, text: str) -> int:
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    return len(text) if at_end else error.pos_in_stream or 0


def accepted(error: Unexpected) -> set[str]:
    """The terminals that could have come next."""
    return set(error.interactive_parser.accepts())  # type: ignore[no-untyped-call]


def complain(error: Unexpected, parser: Lark, statement: Span, offset: int) -> Diagnostic:
    """`statement` is the one that broke, up to its last token. It ends before `offset` if it was left unfinished."""
    source = statement.source
    if refusal := _refusal(source, statement.start, AT_THE_START) or _misspelt_directive(statement, parser):
        return refusal
    expected = _expected(accepted(error), parser)
    if offset >= statement.end:
        return Diagnostic(statement._replace(start=statement.end), f"this is not finished; expected {expected}")
    if refusal := _refusal(source, offset, NOT_SUPPORTED):
        return refusal
    if keyword := KEYWORD.search(source.text, statement.start, offset):
        return Diagnostic(Span(source, *keyword.span(1)), f"'{keyword[1]}' is a keyword; choose another name")
    found = _word_at(source, offset)
    return Diagnostic(found, f"expected {expected}, found {found.text!r}")


def _refusal(source: Source, offset: int, refusals: dict[str, str]) -> Diagnostic | None:
    for pattern, message in refusals.items():
        if match := re.compile(pattern).match(source.text, offset):
            return Diagnostic(Span(source, *match.span()), message)
    return None


def _misspelt_directive(statement: Span, parser: Lark) -> Diagnostic | None:
    word = _word_at(statement.source, statement.start)
    known = directives(parser)
    if not re.match(r"\.[^\W\d]", word.text) or word.text in known:
        return None
    refusal = _refusal(word.source, word.start, NOT_SUPPORTED)
    return refusal or Diagnostic(word, f"unknown directive '{word.text}'{did_you_mean(word.text, known)}")


def _word_at(source: Source, offset: int) -> Span:
    match = WORD.match(source.text, offset)
    return Span(source, offset, match.end() if match else offset)


def _expected(names: Set[str], parser: Lark) -> str:
    if {"NUMBER", "LPAR"} <= names:
        return "a condition" if "BANG" in names else "a value"
    if "VETO" in names:
        return "a rule or a directive" if "INPUT" in names else "a rule or a declaration"
    if "STAR" in names:
        names &= AFTER_A_VALUE
    if "END" in names:  # A subsumption is seldom what was meant.
        names = {name for name in names if name in TOKEN_NAMES or _spelt(name, parser) != "'<='"}
    if {"NUMBER", "STRING"} <= names:
        return "a constant or '}'" if "RBRACE" in names else "a constant"
    spelt = sorted(TOKEN_NAMES.get(name) or _spelt(name, parser) for name in names)
    return " or ".join(spelt) or "something else"


def _spelt(terminal: str, parser: Lark) -> str:
    pattern = parser.get_terminal(terminal).pattern
    return f"'{pattern.value}'" if pattern.type == "str" else terminal.strip("_").lower().replace("_", " ")
