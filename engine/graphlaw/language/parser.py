"""Parses rule text. A statement with a syntax error is reported and left out, and the rest is still parsed."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from graphlaw.language import syntax as s
from graphlaw.language.builder import Builder, Malformed
from graphlaw.language.comments import doc_comments
from graphlaw.language.recovery import recover
from graphlaw.language.shipped import GRAMMAR
from graphlaw.language.source import Diagnostic, RuleError, Source, Span
from graphlaw.language.stored_syntax import parsed_once
from graphlaw.language.syntax_errors import complain, offset_of
from graphlaw.parser_tables import cached_parser


@cache
def lark_parser(keep_all_tokens: bool = False) -> Lark:
    grammar = GRAMMAR.read_text(encoding="utf-8")
    return cached_parser(
        f"rules-{keep_all_tokens}",
        grammar,
        start=["file", "query"],
        propagate_positions=True,
        keep_all_tokens=keep_all_tokens,
    )


def parse(source: Source) -> s.File:
    return _parse(source.path, source.text)


def parse_query(source: Source) -> s.Condition:
    """Parses a rule body."""
    try:
        condition: s.Condition = Builder(source, {}).build(lark_parser().parse(source.text, "query"))
    except (UnexpectedToken, UnexpectedCharacters) as error:
        whole = Span(source, 0, len(source.text.rstrip()))
        raise RuleError([complain(error, lark_parser(), whole, offset_of(error, source.text))]) from None
    except Malformed as error:
        raise RuleError([error.diagnostic]) from None
    return condition


@lru_cache(maxsize=1024)
def _parse(path: str, text: str) -> s.File:
    source = Source(path, text)
    return parsed_once(source, _file) if source.is_shipped else _file(source)


def _file(source: Source) -> s.File:
    docs = doc_comments(source)
    tree, broken = _tree(source)
    builder = Builder(source, docs)
    statements = builder.statements(tree.children)
    broken += builder.broken
    declaring = (span.text for span, _ in broken if re.search(r"(?<![\w)])[.#] *[a-zA-Z]", span.text))
    unreadable = frozenset(word for each in declaring for word in re.findall(r"[\w?]+", each))
    return s.File(source, _file_doc(source, docs), statements, tuple(error for _, error in broken), unreadable)


def _tree(source: Source) -> tuple[Tree[Token], list[tuple[Span, Diagnostic]]]:
    try:
        return lark_parser().parse(source.text, "file"), []
    except UnexpectedInput:
        text, broken = recover(source, lark_parser())
        return lark_parser().parse(text, "file"), broken


def _file_doc(source: Source, docs: dict[int, str]) -> str:
    """A `///` comment at the top, unless it stands right above something that it could document."""
    if not docs or not source.text.lstrip().startswith("///"):
        return ""
    line, doc = next(iter(docs.items()))
    below = source.line(line).strip() if line <= len(source.line_starts) else ""
    return doc if not below or below.startswith(".import") else ""
