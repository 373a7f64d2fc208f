"""Explanations as trees of text, and as plain values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import fields

from graphlaw.explain.reasons import END, Account, Reason
from graphlaw.report.text import printable

WIDTH, NARROWEST = 120, 60
OMISSIONS = {"": "", "repeated": "(see above)", "depth": "..."}
WHOLE = r""""(?:[^"\\]|\\.)*"|\w\([^()]*\)|[^ ]"""
"""A line is never broken inside a string or an atom."""
WORDS = re.compile(rf"(?:\bno |{WHOLE})+")
CONDITIONS = re.compile(rf"(?:{WHOLE}|(?<![,;-]) )+")


class Explanation(Account):
    """Why something holds, or why not. `str` gives the text that the command prints."""

    def __str__(self) -> str:
        return "\n".join(map(printable, explanation_lines(self)))


def explanation_lines(account: Account) -> Iterator[str]:
    trees = Trees()
    for i, reason in enumerate(account.reasons):
        if i:
            yield ""
        if reason.phase and not (i and reason.phase == account.reasons[i - 1].phase):
            yield "On the rewritten graph:" if reason.phase == END else f"In phase {reason.phase}:"
        yield from trees.lines(reason)
    if any(map(_is_cut, account.reasons)):
        yield 'note: to see behind a "...", ask about that line, or give a greater --depth'
    yield from (f"note: {note}" for note in account.notes)


def explanation_record(account: Account) -> dict[str, object]:
    return {"holds": account.holds, "reasons": list(map(reason_record, account.reasons)), "notes": account.notes}


def reason_record(reason: Reason) -> dict[str, object]:
    record = {field.name: getattr(reason, field.name) for field in fields(reason)}
    return record | {"children": list(map(reason_record, reason.children))}


class Trees:
    """Spells a rule out only the first time that it is used."""

    def __init__(self) -> None:
        self._spelt: set[tuple[str, str]] = set()

    def lines(self, reason: Reason, first: str = "", indent: str = "") -> Iterator[str]:
        """Of a tree, with those prefixes before its first line and before the others."""
        return self._lines(reason, first, indent, " holds" if reason.holds else " does not hold")

    def _lines(self, reason: Reason, first: str, indent: str, outcome: str) -> Iterator[str]:
        stem = indent + ("│  " if reason.children else "   ")
        if not reason.text:
            yield from _wrapped(CONDITIONS.findall(f"[{reason.source}] {reason.rule}"), first, f"{stem}  ")
        else:
            yield from _headline(reason, first + reason.text + outcome, stem)
            if reason.rule and (reason.source, reason.rule) not in self._spelt:
                self._spelt.add((reason.source, reason.rule))
                yield from _wrapped(CONDITIONS.findall(reason.rule), stem, f"{stem}    ")
        for i, child in enumerate(reason.children, 1):
            fork, trunk = ("└─ ", "   ") if i == len(reason.children) else ("├─ ", "│  ")
            yield from self._lines(child, indent + fork, indent + trunk, "" if child.holds else " fails")


def _headline(reason: Reason, start: str, stem: str) -> Iterator[str]:
    """A note that does not fit goes below."""
    note, source = reason.note and f"({reason.note})", reason.source and f"[{reason.source}]"
    whole = "  ".join(filter(None, (start, note, source, OMISSIONS[reason.omitted])))
    if len(whole) <= _width(stem):
        yield whole
    else:
        yield "  ".join(filter(None, (start, source, OMISSIONS[reason.omitted])))
        yield from _wrapped(WORDS.findall(note), stem, f"{stem} ")


def _wrapped(words: list[str], first: str, later: str) -> Iterator[str]:
    line = ""
    for word in words:
        if line and len(line) + len(word) >= _width(later):
            yield line
            line = later + word
        else:
            line = f"{line} {word}" if line else first + word
    if line:
        yield line


def _width(indent: str) -> int:
    return max(WIDTH, len(indent) + NARROWEST)


def _is_cut(reason: Reason) -> bool:
    return reason.omitted == "depth" or any(map(_is_cut, reason.children))
