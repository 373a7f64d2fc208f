"""Finds the tests in rule files."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.language import syntax as s
from graphlaw.language.source import Diagnostic, RuleError, Source
from graphlaw.tooling.rule_files import parse_whole, rule_files


class Case(NamedTuple):
    """A test, which runs under the policy of the file that it stands in."""

    path: Path
    test: s.Test

    @property
    def name(self) -> str:
        return str(self.test.name.value)


class Suite(NamedTuple):
    files: list[Path]
    """Every rule file that was named or lies in a folder that was, with or without tests."""
    cases: list[Case]


def cases_in(path: Path) -> list[Case]:
    """Those of the file itself, not of what it imports."""
    file = parse_whole(Source.read(path))
    errors = []
    cases: dict[str, Case] = {}
    for case in (Case(path, each) for each in file.statements if isinstance(each, s.Test)):
        if (first := cases.setdefault(case.name, case)) is not case:
            errors.append(Diagnostic(case.test.name.span, f"the test in line {first.test.span.line} has this name too"))
    if errors:
        raise RuleError(errors)
    return list(cases.values())


def collect(paths: Iterable[Path], keywords: Iterable[str] = ()) -> Suite:
    """Each path must have a test, and each keyword must be part of the name of one."""
    found: dict[Path, tuple[Path, list[Case]]] = {}
    for path in paths:
        own = {file.resolve(): (file, cases_in(file)) for file in rule_files([path])}
        if not any(cases for _, cases in own.values()):
            raise GraphlawError(f'{path}: there is no test here; one looks like this: .test "name" {{ ... }}')
        found |= own
    cases = [case for _, cases in found.values() for case in cases]
    return Suite([file for file, _ in found.values()], _select(cases, list(keywords)))


def _select(cases: list[Case], keywords: list[str]) -> list[Case]:
    def matches(case: Case, keyword: str) -> bool:
        return keyword.casefold() in case.name.casefold()

    for keyword in keywords:
        if not any(matches(case, keyword) for case in cases):
            known = {word for case in cases for word in (case.name, *case.name.split())}
            raise GraphlawError(f"no test has '{keyword}' in its name{did_you_mean(keyword, known)}")
    return [case for case in cases if not keywords or any(matches(case, keyword) for keyword in keywords)]
