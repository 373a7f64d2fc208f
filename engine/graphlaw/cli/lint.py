from __future__ import annotations

from pathlib import Path

import click

from graphlaw.cli import UNUSABLE, options
from graphlaw.cli.terminal import show, show_json
from graphlaw.language.source import Diagnostic, Source
from graphlaw.tooling.lint import lint
from graphlaw.tooling.rule_files import rule_files


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@options.formats()
def command(paths: tuple[Path, ...], format_: str) -> None:
    """Report errors and likely mistakes in rule files.

    A folder stands for all .dl files below it, and the default is the current one. Exit status: 1 for warnings, 2 for
    errors.
    """
    found = lint([Source.read(path) for path in rule_files(paths or [Path()])], {})
    if format_ == "json":
        show_json([_record(each) for each in found])
    else:
        show(line for each in found for line in str(each).split("\n"))
    if found:
        click.get_current_context().exit(UNUSABLE if any(each.severity == "error" for each in found) else 1)


def _record(found: Diagnostic) -> dict[str, object]:
    source = found.span.source
    (line, column), (end_line, end_column) = source.locate(found.span.start), source.locate(found.span.end)
    place = {"file": source.path, "line": line, "column": column, "end_line": end_line, "end_column": end_column}
    return {**place, "severity": found.severity, "code": found.code or "error", "message": found.message}
