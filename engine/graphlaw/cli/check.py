from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.batch.baseline import against, read_baseline
from graphlaw.batch.history import History, at_last_stages, histories
from graphlaw.cli import many, options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import show, show_json, warn
from graphlaw.formats.folders import dump_of
from graphlaw.report.checks import EPISODE_CELLS, checked_lines, episode_record, new_findings, verdict
from graphlaw.report.coverage import checks_line
from graphlaw.report.records import FINDING_CELLS, finding_cells, finding_record
from graphlaw.report.spreadsheet import to_csv
from graphlaw.report.text import finding_lines, table_lines
from graphlaw.session import Session

LEVELS = ("error", "warning", "note")


@click.command()
@click.argument("paths", metavar="GRAPH...", nargs=-1, required=True, type=click.Path(readable=False))
@options.policy_option
@options.formats("csv", "sarif")
@click.option("--baseline", type=options.FILE, help="The JSON of an earlier check. Only findings that it lacks count.")
@click.option(
    "--fail-on",
    type=click.Choice((*LEVELS, "never")),
    default=LEVELS[0],
    show_default=True,
    help="Exit with 1 on a finding that is at least this grave.",
)
@click.option("--last-stage", is_flag=True, help="Of GE's dumps, only the last of each graph decides the exit status.")
@click.option("--history", is_flag=True, help="Print only which stage brought and ended each finding and each copy.")
@many.jobs_option
@options.loading
@options.evaluating
def command(
    paths: tuple[str, ...],
    format_: str,
    baseline: Path | None,
    fail_on: str,
    last_stage: bool,
    history: bool,
    jobs: int,
    loader: Loader,
    session: Session,
) -> None:
    """Report memory conflicts and what was checked, and change nothing.

    A GRAPH is a file, or a folder to search. GE's dumps of one graph are read as a history.
    """
    if history and format_ == "sarif":
        raise click.UsageError("--history prints text, json or csv")
    known = read_baseline(baseline) if baseline else None
    files, policy = many.run(paths, session, loader, jobs, session.check_files), session.setup.policy
    if known is not None:
        files = against(known, files, policy)
    are_many = many.are_many(paths)
    if history:
        _show_history(histories(files, policy), format_)
    elif format_ == "sarif":
        from graphlaw.report.sarif import sarif_log

        show_json(sarif_log(files if are_many else _unstaged(files), policy))
    elif format_ == "text" and are_many:
        show(checked_lines(files, histories(files, policy)))
    elif are_many or not files[0].error:
        are_staged = are_many and any(dump_of(file.path) for file in files)
        more = ["file", "first_stage"] * are_many + ["ended_stage"] * are_staged + ["in_baseline"] * (known is not None)
        _show_findings(files if are_many else _unstaged(files), format_, more)
    if history or format_ != "text" or not are_many:
        _tell_verdicts([file for file in files if not file.error])
    many.exit_if_unusable(files)
    failing = LEVELS[: LEVELS.index(fail_on) + 1] if fail_on in LEVELS else ()
    deciding = at_last_stages(files) if last_stage else files
    if any(finding.severity in failing for file in deciding for finding in new_findings(file)):
        click.get_current_context().exit(1)


def _unstaged(files: Sequence[FileResult[Finding]]) -> list[FileResult[Finding]]:
    """One dump by itself cannot tell where a finding first appears."""
    return [replace(file, items=[replace(finding, first_stage="") for finding in file.items]) for file in files]


def _show_findings(files: Sequence[FileResult[Finding]], format_: str, more: Sequence[str]) -> None:
    if format_ == "text":
        show(line for finding in new_findings(files[0]) for line in finding_lines(finding))
        return
    before, after = [key for key in more if key == "file"], [key for key in more if key != "file"]
    record = finding_record if format_ == "json" else finding_cells
    records = [
        {**dict.fromkeys(before, file.path), **record(finding), **{key: getattr(finding, key) for key in after}}
        for file in files
        for finding in file.items
    ]
    if format_ == "json":
        show_json(records)
    else:
        many.show_csv(to_csv((*before, *FINDING_CELLS, *after), records))


def _show_history(graphs: Sequence[History], format_: str) -> None:
    if not graphs:
        warn("note: no file is named as GE names its dumps, so there is no history")
    episodes = [episode for history in graphs for episode in history.episodes]
    records = list(map(episode_record, episodes))
    if format_ == "json":
        show_json(records)
    elif format_ == "csv":
        many.show_csv(to_csv(EPISODE_CELLS, records))
    else:
        columns = [column for column in EPISODE_CELLS if column != "message"]
        cells = (
            [", ".join(cell) if isinstance(cell, tuple) else cell for cell in map(each.get, columns)]
            for each in records
        )
        show(table_lines([columns, *cells]))


def _tell_verdicts(files: Sequence[FileResult[Finding]]) -> None:
    warn(*(line for file in files for line in verdict(file)))
    warn(*{f"    {checks_line(file.coverage)}" for file in files if file.coverage})
