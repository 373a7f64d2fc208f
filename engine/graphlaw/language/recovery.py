"""Finds the statements that do not parse, and blanks them out, which keeps every other position as it is.

The parser says where a broken statement starts. Where it ends can only be guessed, from the layout.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from lark import Lark, UnexpectedCharacters, UnexpectedToken

from graphlaw.language.comments import code_only
from graphlaw.language.source import MAX_ERRORS, Diagnostic, Source, Span
from graphlaw.language.syntax_errors import Unexpected, accepted, complain, offset_of

BLOCKS = (".pass", ".phase", ".test", ".comp")
"""Their braces may hold directives."""
LANDMARK = re.compile(
    r"""[{}]
    | \.(?![\w.])                                             # the dot that ends a rule
    | (?:(?P<goes_on>[,;(|=]|:-)|(?<=\S)) [^\S\n]*+ \n \s*+   # a line break, and how the next line starts
      (?=(?P<next>\.[a-z]+|\#|[\w?]+\ *\()?)""",
    re.VERBOSE,
)


@dataclass
class Position:
    """How far the parser has come."""

    statement: int = 0
    braces: list[int] = field(default_factory=list)
    """For each open brace, where its statement starts."""


def recover(source: Source, parser: Lark) -> tuple[str, list[tuple[Span, Diagnostic]]]:
    """Text that parses, and each statement that was left out of it with its error."""
    broken: list[tuple[Span, Diagnostic]] = []
    text, code = source.text, code_only(source.text)
    unread = text
    while len(broken) < MAX_ERRORS:
        position = Position()
        if error := _scan(unread, parser, position):
            span, diagnostic = _blame(error, position, source, code, parser)
            broken.append((span, diagnostic))
            text, code = (_blank(each, span) for each in (text, code))
            unread = _resumed(text, code, span.start, position.braces)
        elif unread is not text:
            unread = text
        else:
            return text, broken
    rest = Span(source, min([span.start, *position.braces]), len(text))
    too_many = Diagnostic(rest._replace(start=span.end), "too many syntax errors; the rest was not read")
    return _blank(text, rest), [*broken, (rest, too_many)]


def _resumed(text: str, code: str, start: int, blocks: list[int]) -> str:
    """Of the text before `start`, keeps only the headings of the open blocks, so that it is not parsed once more."""
    kept = ""
    for block in (block for block in blocks if block < start):
        kept = kept.ljust(block) + text[block : code.index("{", block) + 1]
    return kept.ljust(start) + text[start:]


def _scan(text: str, parser: Lark, position: Position) -> Unexpected | None:
    parsing: Any = parser.parse_interactive(text, "file")
    try:
        for token in parsing.lexer_thread.lex(parsing.parser_state):
            if token.type == "DIRECTIVE":
                raise UnexpectedToken(token, set())  # type: ignore[no-untyped-call]
            before = parsing.choices()
            parsing.feed_token(token)
            if re.match(r"\.\w", token) or ("VETO" in before and parsing.choices().keys() == {"LPAR"}):
                position.statement = token.start_pos
            elif token == "{":
                position.braces.append(position.statement)
            elif token == "}":
                position.statement = position.braces.pop()
        parsing.feed_eof()
    except (UnexpectedToken, UnexpectedCharacters) as error:
        error.interactive_parser = parsing
        return error
    return None


def _blame(error: Unexpected, position: Position, source: Source, code: str, parser: Lark) -> tuple[Span, Diagnostic]:
    offset = offset_of(error, code)
    start = position.statement
    if not accepted(error).isdisjoint(("VETO", "_PHASE")) and _starts_statement(code, start, offset):
        start = offset
        block = position.braces[-1] if position.braces else None
        if block is not None and (offset == len(code) or _has_left(source, code, block, offset)):
            brace = code.index("{", block)
            return Span(source, block, offset), Diagnostic(Span(source, brace, brace + 1), "this '{' is never closed")
    end = _end_of_statement(source, code, start, offset)
    last = start + len(code[start:end].rstrip())
    if code[offset : offset + 1].isspace():  # The parser has run into a comment that is never closed.
        last = end = len(code)
    return Span(source, start, end), complain(error, parser, Span(source, start, last), offset)


def _starts_statement(code: str, previous: int, offset: int) -> bool:
    """After a declaration, which has no final dot, what follows on the same line is taken for part of it."""
    before = code[previous:offset].rstrip(" \t")
    return not before or before.endswith(("\n", ".", "{", "}")) or code[offset : offset + 1] in ("", ".")


def _has_left(source: Source, code: str, block: int, offset: int) -> bool:
    return source.locate(offset)[1] <= source.locate(block)[1] and code[offset] != "}"


def _end_of_statement(source: Source, code: str, start: int, offset: int) -> int:
    """At its dot, at a brace that closes what it stands in, or at a later line that looks like the start of another."""
    column = source.locate(start)[1]
    is_rule, holds_directives = code[start] != ".", code.startswith(BLOCKS, start)
    depth = 0
    for mark in LANDMARK.finditer(code, start):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if mark.end() < offset + (mark[0] in ".{}"):
            continue
        if depth < 0:
            return max(mark.start(), start + 1)
        if mark[0] == "." and (is_rule or not depth):
            return mark.end()
        if (following := mark["next"]) and source.locate(mark.end())[1] <= column:
            is_inner = depth > 0 and (holds_directives and following != ".pass" if following[0] == "." else True)
            if not is_inner and (following[0] in ".#" or not mark["goes_on"]):
                return mark.end()
    return len(code)


def _blank(text: str, span: Span) -> str:
    return text[: span.start] + re.sub(r".", " ", text[span.start : span.end]) + text[span.end :]
