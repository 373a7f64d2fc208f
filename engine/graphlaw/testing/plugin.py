"""Makes each `.test` a pytest item: `pytest -p graphlaw.testing.plugin`.

It has no entry point, since pytest would then import graphlaw and numpy in every project that shares the environment.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from graphlaw.errors import GraphlawError
from graphlaw.report.text import printable
from graphlaw.testing.cases import Case, cases_in
from graphlaw.testing.outcome import Status
from graphlaw.testing.runner import run_case


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> RuleFile | None:
    return RuleFile.from_parent(parent, path=file_path) if file_path.suffix == ".dl" else None


class RuleFile(pytest.File):
    def collect(self) -> Iterator[RuleTest]:
        try:
            cases = cases_in(self.path)
        except GraphlawError as error:
            raise self.CollectError(_text(str(error).split("\n"))) from None
        return (RuleTest.from_parent(self, name=printable(case.name), case=case) for case in cases)


class RuleTest(pytest.Item):
    def __init__(self, *, case: Case, **rest: Any) -> None:
        super().__init__(**rest)
        self.case = case

    def runtest(self) -> None:
        try:
            outcome = run_case(self.case)
        except GraphlawError as error:
            raise pytest.fail.Exception(_text(str(error).split("\n")), pytrace=False) from None
        if outcome.status is not Status.PASSED:
            pytest.fail(_text(outcome.report), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.test.span.line - 1, self.name


def _text(lines: Iterable[str]) -> str:
    return "\n".join(map(printable, lines))
