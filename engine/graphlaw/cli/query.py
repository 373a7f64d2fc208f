from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.queries import Answer, arranged, as_dicts
from graphlaw.cli import many, options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import show, show_json
from graphlaw.language.shipped import audits
from graphlaw.language.source import Source
from graphlaw.report.spreadsheet import to_csv
from graphlaw.report.text import answer_lines, table_lines
from graphlaw.session import Session


@click.command()
@click.argument("arguments", metavar="GRAPH... QUESTION", nargs=-1)
@click.option("--list", "listing", is_flag=True, help="List the shipped audits.")
@click.option(
    "--sort", multiple=True, metavar="COLUMN", help="Sort by this; -COLUMN puts the largest first. Repeatable."
)
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Show only the first N rows.")
@options.policy_option
@options.passes_option
@options.at_option
@options.formats("csv")
@many.jobs_option
@options.loading
@options.evaluating
def command(
    arguments: tuple[str, ...],
    listing: bool,
    sort: tuple[str, ...],
    limit: int | None,
    passes: tuple[str, ...],
    at: str | None,
    format_: str,
    jobs: int,
    loader: Loader,
    session: Session,
) -> None:
    """Ask graphs a question: a rule body, a .dl file or the name of an audit.

    A GRAPH is a file, or a folder to search. Without a question, this lists the audits.
    """
    if listing or not arguments or _is_graph(arguments[-1]):
        _list_audits(format_)
        return
    *paths, text = arguments
    if not paths:
        raise click.UsageError(f"there is no file {text!r}; give a GRAPH and then the question")
    files = many.run(paths, session, loader, jobs, lambda batch: session.query_files(batch, text, passes or None, at))
    if usable := [file for file in files if not file.error]:
        _show(arranged(_joined(usable) if many.are_many(paths) else usable[0].items, sort, limit), format_)
    elif many.are_many(paths):
        _show([], format_)
    many.exit_if_unusable(files)


def _is_graph(argument: str) -> bool:
    try:
        return argument not in audits() and not argument.endswith(".dl") and Path(argument).exists()
    except OSError:  # A rule body can be too long for a file's name.
        return False


def _joined(files: Sequence[FileResult[Answer]]) -> list[Answer]:
    """Puts the file before each row. Its column gives way to one that the question calls `file`."""
    answers = files[0].items
    column = "_file" if any("file" in answer.columns for answer in answers) else "file"
    return [
        Answer(relation, (column, *columns), [(file.path, *row) for file in files for row in file.items[i].rows])
        for i, (relation, columns, *_) in enumerate(answers)
    ]


def _show(answers: Sequence[Answer], format_: str) -> None:
    if format_ == "json":
        show_json(as_dicts(answers))
    elif format_ == "csv":
        columns = ["relation"] * (len(answers) > 1) + [column for answer in answers for column in answer.columns]
        many.show_csv(to_csv(list(dict.fromkeys(columns)), as_dicts(answers)))
    else:
        show(line for answer in answers for line in answer_lines(answer))


def _list_audits(format_: str) -> None:
    from graphlaw.language.parser import parse

    rows = [(name, " ".join(parse(Source.read(path)).doc.split())) for name, path in audits().items()]
    if format_ == "text":
        show(table_lines(rows))
    else:
        _show([Answer("", ("name", "description"), list(rows))], format_)
