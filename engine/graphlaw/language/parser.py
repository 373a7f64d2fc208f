"""Parses rule text. A statement with a syntax error is reported and left out, and the rest is still parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from graphlaw.errors import did_you_mean
from graphlaw.language import syntax as s
from graphlaw.language.builder import Builder, Malformed, flatten
from graphlaw.language.shipped import GRAMMAR
from graphlaw.language.source import Diagnostic, RuleError, Source, Span

MAX_SYNTAX_ERRORS = 20
STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)')
DIRECTIVES = re.compile(r'"(\.[a-z]+)"')

NOT_SUPPORTED = {
    r"\.(comp|init)\b": "components are not supported; use .import and .override",
    r"\.functor\b|@\w+": "user-defined functors are not supported",
    r"\.(plan|pragma|limitsize|lattice)\b": "this Soufflé directive is not supported",
    r"[#.]\s*(include|define|undef|if|ifdef|ifndef|else|endif|pragma|once)\b": (
        'the C preprocessor is not supported; use .import "file.dl"'
    ),
    r"\[|\$\w+": "records and algebraic data types are not supported",
    r"\.\d+": "floats are not supported; numbers are 64-bit integers",
    r"/\*": "this comment is never closed",
    r'"(?!(?:[^"\\\n]|\\.)*")': "this string does not end on its line",
    r"['“”‘’]": 'strings are written in straight double quotes: "..."',  # noqa: RUF001
    r"#": "comments start with //",
}
TOKEN_NAMES = {"NAME": "a name", "STRING": "a string", "NUMBER": "a number", "END": "'.'", "$END": "the end"}


@cache
def lark_parser() -> Lark:
    return Lark(_grammar(), parser="lalr", start=["file", "query"], propagate_positions=True)


def parse(source: Source) -> s.File:
    return _parse(source.path, source.text)


def parse_query(source: Source) -> s.Condition:
    """Parses a rule body."""
    try:
        condition: s.Condition = Builder(source, {}).build(lark_parser().parse(source.text, "query"))
    except UnexpectedInput as error:
        raise RuleError([_explain(error, source)]) from None
    except Malformed as error:
        raise RuleError([error.diagnostic]) from None
    return condition


def _grammar() -> str:
    return GRAMMAR.read_text(encoding="utf-8")


@lru_cache(maxsize=256)
def _parse(path: str, text: str) -> s.File:
    source = Source(path, text)
    docs = _doc_comments(source)
    errors: list[Diagnostic] = []
    unreadable: set[str] = set()
    built = []
    for tree in _statements(source, errors, unreadable):
        try:
            built.append(Builder(source, docs).build(tree))
        except Malformed as error:
            errors.append(error.diagnostic)
            unreadable.update(re.findall(r"\w+", text[tree.meta.start_pos : tree.meta.end_pos]))
    file_doc = next(iter(docs.values())) if text.lstrip().startswith("///") else ""
    return s.File(source, file_doc, flatten(built), tuple(errors), frozenset(unreadable))


def _statements(source: Source, errors: list[Diagnostic], unreadable: set[str]) -> list[Tree[Token]]:
    """Blanks out each statement that does not parse, which keeps every other position as it is."""
    text = source.text
    while True:
        try:
            return [tree for tree in lark_parser().parse(text, "file").children if isinstance(tree, Tree)]
        except UnexpectedInput as error:
            errors.append(_explain(error, source))
            start, end = _statement_around(text, errors[-1].span.start)
            if len(errors) == MAX_SYNTAX_ERRORS or not text[start:end].strip():
                start, end = 0, len(text)
            unreadable.update(re.findall(r"\w+", text[start:end]))
            text = text[:start] + re.sub(r"\S", " ", text[start:end]) + text[end:]


def _statement_around(text: str, offset: int) -> tuple[int, int]:
    return next(((start, end) for start, end in _statement_extents(text) if offset < end), (0, len(text)))


def _statement_extents(text: str) -> Iterator[tuple[int, int]]:
    """Divides broken text by its layout: outside braces, a statement starts where a line does or a directive."""
    code = STRING_OR_COMMENT.sub(lambda match: re.sub(r".", '"' if match[0][0] == '"' else " ", match[0]), text)
    start = depth = 0
    continues = False
    for line in re.finditer(r"^.*\S", code, re.MULTILINE):
        if line[0].startswith(".") or (not depth and not continues and not line[0][0].isspace() and line[0][0] != "}"):
            yield start, line.start()
            start, depth = line.start(), 0
        depth = max(0, depth + line[0].count("{") - line[0].count("}"))
        continues = line[0].endswith((",", ";", ":-", "(", "=", "|"))
        if line[0][0] != "." and not depth and not line[0].endswith((".", "}")):
            continues = True
    yield start, len(text)


def _explain(error: UnexpectedInput, source: Source) -> Diagnostic:
    token = error.token if isinstance(error, UnexpectedToken) else None
    if token is not None and token.type == "$END":
        end = token.end_pos or 0
        return Diagnostic(Span(source, end, end), f"the text ends too early; expected {_expected(error)}")
    start = error.pos_in_stream or 0
    for pattern, message in NOT_SUPPORTED.items():
        if match := re.compile(pattern).match(source.text, start):
            return Diagnostic(Span(source, start, match.end()), message)
    word = re.compile(r"\.?\w+|:-|\S|").match(source.text, start)
    span = Span(source, start, word.end() if word else start)
    known = {*DIRECTIVES.findall(_grammar()), ".input", ".output", ".printsize"}
    if re.match(r"\.[a-z]", span.text) and span.text not in known:
        return Diagnostic(span, f"unknown directive '{span.text}'{did_you_mean(span.text, known)}")
    return Diagnostic(span, f"expected {_expected(error)}, found {span.text!r}")


def _expected(error: UnexpectedInput) -> str:
    """Names the likeliest of the tokens that could come next: after a value, the operators go without saying."""
    assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
    names = set(error.interactive_parser.accepts())  # type: ignore[no-untyped-call]
    if {"NUMBER", "LPAR"} <= names:
        return "a condition" if "BANG" in names else "a value"
    if "VETO" in names:
        return "a rule or a directive"
    if "STAR" in names:
        names &= {"COMMA", "END", "RPAR", "RBRACE", "LBRACE", "COLON", "IF", "OTHERWISE", "$END"}
    spelt = sorted(TOKEN_NAMES.get(name) or f"'{lark_parser().get_terminal(name).pattern.value}'" for name in names)
    return " or ".join(spelt) or "something else"


def _doc_comments(source: Source) -> dict[int, str]:
    docs: dict[int, str] = {}
    for match in STRING_OR_COMMENT.finditer(source.text):
        if re.match("///(?!/)", match[0]):
            line, column = source.locate(match.start())
            if not source.line(line)[: column - 1].strip():
                docs[line + 1] = f"{docs.pop(line, '')} {match[0][3:].strip()}".strip()
    return docs
