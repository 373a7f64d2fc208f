"""Finds the comments of rule text, which the grammar ignores."""

from __future__ import annotations

import re
from collections.abc import Iterator

from graphlaw.language.source import Source, Span

STRING_OR_COMMENT = re.compile(r'"""[\s\S]*?(?:"""(?!")|\Z)|"(?:[^"\\\n]|\\.)*+"?|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)')
"""Also matches one that is never closed, so that broken text is scanned only once."""


def comments(source: Source) -> Iterator[Span]:
    matches = STRING_OR_COMMENT.finditer(source.text)
    return (Span(source, *match.span()) for match in matches if match[0][0] == "/")


def code_only(text: str) -> str:
    """The text with spaces for its comments and quotes for its strings, and everything else in its place."""
    return STRING_OR_COMMENT.sub(lambda match: re.sub(r".", '"' if match[0][0] == '"' else " ", match[0]), text)


def doc_comments(source: Source) -> dict[int, str]:
    """Maps a line to the `///` text above it. Lines of `//` may stand between the two."""
    docs: dict[int, list[str]] = {}
    for comment in comments(source):
        line = comment.line
        if comment.text.startswith("//") and source.line(line).lstrip() == comment.text:
            docs[line + 1] = docs.pop(line, [])
            if re.match("///(?!/)", comment.text):
                docs[line + 1] += comment.text[3:].split()
    return {line: " ".join(words) for line, words in docs.items() if words}
