from __future__ import annotations

from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.terminal import show
from graphlaw.files import write_text
from graphlaw.language.source import Source
from graphlaw.tooling.reference import reference, shipped_files
from graphlaw.tooling.rule_files import parse_whole, rule_files


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("-o", "--output", type=options.FILE, help="Where to write, in place of standard output.")
def command(paths: tuple[Path, ...], output: Path | None) -> None:
    """List what rule files declare, with their doc comments, in Markdown.

    A folder stands for all .dl files below it. The default is the shipped rules.
    """
    files = {path.as_posix(): parse_whole(Source.read(path)) for path in rule_files(paths)}
    page = reference(files or shipped_files())
    if output:
        write_text(output, page)
    else:
        show(page.splitlines())
