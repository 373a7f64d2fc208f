from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import click

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.cli import many, options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import show, show_json, warn
from graphlaw.report.records import FINDING_CELLS, finding_cells, finding_record
from graphlaw.report.spreadsheet import to_csv
from graphlaw.report.text import checked_lines, finding_lines, findings_summary
from graphlaw.session import Session


@click.command()
@click.argument("paths", metavar="GRAPH...", nargs=-1, required=True, type=click.Path(readable=False))
@options.policy_option
@options.formats("csv", "sarif")
@many.jobs_option
@options.loading
@options.evaluating
def command(paths: tuple[str, ...], format_: str, jobs: int, loader: Loader, session: Session) -> None:
    """Report memory conflicts, and change nothing.

    A GRAPH is a file, or a folder to search. Among GE's dumps of one graph, each finding says at which stage it
    first appears.
    """
    files = many.run(paths, session, loader, jobs, session.check_files)
    are_many = many.are_many(paths)
    if format_ == "sarif":
        from graphlaw.report.sarif import sarif_log

        show_json(sarif_log(files, session.setup.policy))
    elif are_many:
        _show_many(files, format_)
    elif not files[0].error:
        _show_one(files[0], format_)
    many.exit_if_unusable(files)
    if any(finding.severity == "error" for file in files for finding in file.items):
        click.get_current_context().exit(1)


def _show_one(file: FileResult[Finding], format_: str) -> None:
    if format_ == "json":
        show_json([finding_record(finding) for finding in file.items])
    elif format_ == "csv":
        many.show_csv(to_csv(FINDING_CELLS, map(finding_cells, file.items)))
    else:
        show(line for finding in file.items for line in finding_lines(replace(finding, first_stage="")))
        warn(f"{file.path}: {findings_summary(file.items)}")


def _show_many(files: Sequence[FileResult[Finding]], format_: str) -> None:
    if format_ == "text":
        show(checked_lines(files))
        return
    record = finding_record if format_ == "json" else finding_cells
    records = [
        {"file": file.path, **record(finding), "first_stage": finding.first_stage}
        for file in files
        for finding in file.items
    ]
    if format_ == "json":
        show_json(records)
    else:
        many.show_csv(to_csv(("file", *FINDING_CELLS, "first_stage"), records))
