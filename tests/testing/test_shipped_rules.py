"""Runs each `.test` under rules/ once. They make one item, since coverage needs them all in one process."""

from graphlaw.language.shipped import RULES
from graphlaw.testing.cases import collect
from graphlaw.testing.coverage import Coverage
from graphlaw.testing.outcome import Status
from graphlaw.testing.runner import run_case


def test_every_rule_test_passes_and_every_shipped_rule_fires():
    suite = collect([RULES])
    coverage = Coverage(suite.files)
    outcomes = [run_case(case, coverage=coverage) for case in suite.cases]
    failures = ["\n".join(outcome.report) for outcome in outcomes if outcome.status is not Status.PASSED]
    assert outcomes
    assert not failures, "\n\n".join(failures)
    coverage.include_untested()
    assert [f"{target.file}:{target.line}: {target.text}" for target in coverage.unfired] == []
