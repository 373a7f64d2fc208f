"""How a test can end."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from graphlaw.language.source import Diagnostic, Span
from graphlaw.testing.cases import Case


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    """The rules do not do what the test says."""
    BROKEN = "broken"
    """The test cannot be run: it has a misspelt name, say, or a malformed graph."""


class Outcome(NamedTuple):
    case: Case
    status: Status
    line: int
    """Of the step at which it ended, or of the test if it passed."""
    report: tuple[str, ...] = ()


class Unmet(Exception):
    """A step that says something false."""

    def __init__(self, span: Span, message: str, details: Iterable[str] = ()) -> None:
        headline = str(Diagnostic(span, message, "failed"))
        self.report = (*headline.split("\n"), *details)


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}".rstrip() for line in lines]
