"""How a test can end."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from graphlaw.analysis.analysis import Analysis
from graphlaw.errors import GraphlawError
from graphlaw.explain.answers import explain, explain_here
from graphlaw.explain.timeline import Timeline
from graphlaw.language.source import Diagnostic, RuleError, Span
from graphlaw.report.explanations import explanation_lines
from graphlaw.report.text import action_line
from graphlaw.testing.cases import Case
from graphlaw.testing.runs import Run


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


class Surprise(NamedTuple):
    """A rule body that holds though it should not, or the other way round."""

    text: str
    subject: Analysis | Run

    def reasons(self, depth: int) -> list[str]:
        try:
            if isinstance(self.subject, Run):
                account = explain(Timeline(self.subject.start, self.subject.passes), self.text, depth)
            else:
                account = explain_here(self.subject, self.text, depth)
        except GraphlawError as error:
            return [error.diagnostics[0].message if isinstance(error, RuleError) else str(error)]
        return list(explanation_lines(account))


class Unmet(Exception):
    """A step that says something false."""

    def __init__(self, span: Span, message: str, details: Iterable[str] = (), surprise: Surprise | None = None) -> None:
        self._lines = (*str(Diagnostic(span, message, "failed")).split("\n"), *details)
        self._surprise = surprise

    def report(self, depth: int) -> tuple[str, ...]:
        return (*self._lines, "", *self._surprise.reasons(depth)) if self._surprise else self._lines


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}".rstrip() for line in lines]


def action_lines(run: Run) -> list[str]:
    lines = indented(map(action_line, run.result.actions))
    return ["The run's actions:", *lines] if lines else ["The run had no action."]
