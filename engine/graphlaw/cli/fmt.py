from __future__ import annotations

import codecs
from pathlib import Path

import click

from graphlaw.cli import UNUSABLE
from graphlaw.cli.terminal import show, show_json, warn
from graphlaw.errors import GraphlawError
from graphlaw.files import write_text
from graphlaw.language.source import Source
from graphlaw.tooling.formatter import format_rules
from graphlaw.tooling.rule_files import rule_files


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--check", is_flag=True, help="Change nothing, and exit with 1 if a file would change.")
@click.option("--format", "format_", type=click.Choice(("text", "json")), default="text", help="How to print.")
def command(paths: tuple[Path, ...], check: bool, format_: str) -> None:
    """Format rule files in place.

    A folder stands for all .dl files below it, and the default is the current one. A file with a syntax error is left
    as it is.
    """
    status, changed = 0, []
    for path in rule_files(paths or [Path()]):
        try:
            if _format(path, check):
                changed.append(str(path))
                status = max(status, int(check))
        except GraphlawError as error:
            warn(*str(error).split("\n"))
            status = UNUSABLE
    if format_ == "json":
        show_json(changed)
    else:
        show(f"{'would reformat' if check else 'reformatted'} {name}" for name in changed)
    click.get_current_context().exit(status)


def _format(path: Path, check: bool) -> bool:
    """Whether the file needs it. Its line ends and byte order mark stay."""
    source = Source.read(path)
    text = format_rules(source)
    if text != source.text and not check:
        saved = path.read_bytes()
        mark = "\ufeff" if saved.startswith(codecs.BOM_UTF8) else ""
        write_text(path, mark + text.replace("\n", "\r\n" if b"\r\n" in saved else "\n"))
    return text != source.text
