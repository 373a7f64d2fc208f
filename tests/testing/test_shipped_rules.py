"""Runs each `.test` under rules/ once, as an item of its own and towards coverage."""

from functools import cache

import pytest

from graphlaw.language.shipped import RULES
from graphlaw.testing.cases import collect
from graphlaw.testing.coverage import Coverage
from graphlaw.testing.outcome import Status
from graphlaw.testing.runner import run_case

SUITE = collect([RULES])
COVERAGE = Coverage(SUITE.files)


@cache
def outcome(number):
    return run_case(SUITE.cases[number], coverage=COVERAGE)


@pytest.mark.parametrize(
    "number", range(len(SUITE.cases)), ids=[f"{case.path.relative_to(RULES)}: {case.name}" for case in SUITE.cases]
)
def test_rule(number):
    if outcome(number).status is not Status.PASSED:
        pytest.fail("\n".join(outcome(number).report), pytrace=False)


def test_every_shipped_rule_fires():
    for number in range(len(SUITE.cases)):
        outcome(number)
    COVERAGE.include_untested()
    assert [f"{target.file}:{target.line}: {target.text}" for target in COVERAGE.unfired] == []
