from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import shorten

import click

from graphlaw.cli import UNUSABLE, options
from graphlaw.cli.terminal import progress, show, show_json
from graphlaw.datalog.engines import ENGINES
from graphlaw.report.records import Record
from graphlaw.report.text import counted
from graphlaw.testing.cases import collect
from graphlaw.testing.coverage import Coverage
from graphlaw.testing.outcome import Outcome, Status, indented
from graphlaw.testing.runner import DEPTH, run_case
from graphlaw.testing.targets import Target

PLURALS = {"rule": "rules", "decision row": "decision rows", "table cell": "table cells", "veto": "vetoes"}
EXCERPT_WIDTH = 100


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "-k", "keywords", multiple=True, metavar="TEXT", help="Run the tests with this in their name. Repeatable."
)
@click.option("-v", "--verbose", is_flag=True, help="Name the tests that pass too.")
@click.option("--coverage", "measure", is_flag=True, help="List the rules, rows and cells that never fired.")
@click.option("--require-coverage", is_flag=True, help="As --coverage, and fail if there is any.")
@click.option("--depth", type=click.IntRange(1), default=DEPTH, metavar="N", help="Levels of reasons under a failure.")
@click.option("--engine", type=click.Choice(ENGINES), default=ENGINES[0], show_default=True, help="The back end.")
@options.formats()
def command(
    paths: tuple[Path, ...],
    keywords: tuple[str, ...],
    verbose: bool,
    measure: bool,
    require_coverage: bool,
    depth: int,
    engine: str,
    format_: str,
) -> None:
    """Run the tests in rule files and folders, by default in this folder."""
    suite = collect(paths or [Path()], keywords)
    coverage = Coverage(suite.files) if measure or require_coverage else None
    outcomes = []
    with progress() as status:
        for case in suite.cases:
            status(f"{case.path}: {case.name}")
            outcomes.append(run_case(case, engine, coverage, depth))
        if coverage:
            coverage.include_untested()
    if format_ == "json":
        show_json(_record(outcomes, coverage))
    else:
        show(_lines(outcomes, coverage, verbose))
    statuses = {outcome.status for outcome in outcomes}
    if Status.BROKEN in statuses:
        click.get_current_context().exit(UNUSABLE)
    if Status.FAILED in statuses or (require_coverage and coverage and coverage.unfired):
        click.get_current_context().exit(1)


def _lines(outcomes: Sequence[Outcome], coverage: Coverage | None, verbose: bool) -> Iterator[str]:
    for case, status, _, report in outcomes:
        if verbose or status is not Status.PASSED:
            yield f"{status.upper()}  {case.name}  [{case.path}:{case.test.span.line}]"
        if report:
            yield from (*indented(report), "")
    if coverage:
        yield from _coverage_lines(coverage.targets, coverage.unfired)
    counts = Counter(outcome.status for outcome in outcomes)
    yield f"{counted(len(outcomes), 'test')}: {', '.join(f'{counts[each]} {each}' for each in Status if counts[each])}"


def _coverage_lines(targets: Sequence[Target], unfired: Sequence[Target]) -> Iterator[str]:
    for each in unfired:
        yield f"{each.file}:{each.line}: this {each.kind} never fired: {shorten(each.text, EXCERPT_WIDTH)}"
    totals, missed = (Counter(target.kind for target in each) for each in (targets, unfired))
    parts = [f"{totals[kind] - missed[kind]} of {totals[kind]} {PLURALS[kind]}" for kind in PLURALS if totals[kind]]
    yield f"fired: {', '.join(parts)}" if parts else "these files have no rule, decision row or table cell to cover"


def _record(outcomes: Sequence[Outcome], coverage: Coverage | None) -> Record:
    tests = [
        {"name": case.name, "file": str(case.path), "line": line, "status": status, "report": "\n".join(report)}
        for case, status, line, report in outcomes
    ]
    record: Record = {"tests": tests, **{status: sum(each.status is status for each in outcomes) for status in Status}}
    if coverage:
        unfired = [
            {"kind": each.kind, "file": each.file, "line": each.line, "source": each.span.citation, "text": each.text}
            for each in coverage.unfired
        ]
        record["coverage"] = {"total": len(coverage.targets), "unfired": unfired}
    return record
