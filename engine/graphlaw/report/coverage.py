"""What was checked, as text and as plain values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from graphlaw.analysis.coverage import Coverage
from graphlaw.report.text import counted, listed


def grounds_lines(heading: str, coverage: Coverage) -> Iterator[str]:
    """To follow a verdict that stands elsewhere."""
    yield f"{heading}{': ' * bool(coverage.caveat)}{coverage.caveat}"
    yield from (f"    {line}" for line in coverage_lines(coverage))


def coverage_lines(coverage: Coverage) -> Iterator[str]:
    yield from graph_lines(coverage)
    yield checks_line(coverage)


def graph_lines(coverage: Coverage) -> Iterator[str]:
    steps = f", in {counted(len(coverage.steps), 'step')}: {listed(coverage.steps)}" if coverage.steps else ""
    nodes = f"{coverage.analysed_nodes:,} of {counted(coverage.file_nodes, 'node')}"
    yield f"analysed: {nodes}, with {counted(coverage.writers, 'known writer')}{steps}"
    for heading, counts in (("may write", coverage.may_write), ("left out", coverage.left_out)):
        if counts:
            yield f"{heading}: {listed([f'{what} ({count:,})' for what, count in counts.items()])}"


def checks_line(coverage: Coverage) -> str:
    files = listed(sorted(set(coverage.checks.values())))
    return f"checks: {len(coverage.checks):,}, from {files}" if files else "checks: none"


def coverage_record(coverage: Coverage) -> dict[str, object]:
    return asdict(coverage)
