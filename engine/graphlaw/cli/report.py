from __future__ import annotations

from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show, show_json
from graphlaw.files import write_text
from graphlaw.report.contents import make_report
from graphlaw.report.dot import to_dot
from graphlaw.report.text import counted
from graphlaw.session import Session

DOT_SUFFIXES = (".dot", ".gv")


@click.command()
@options.graph_argument
@click.option("-o", "--output", type=options.FILE, required=True, help="Where to write: .dot is DOT, the rest HTML.")
@options.policy_option
@options.passes_option
@options.formats()
@options.loading
@options.evaluating
def command(path: Path, output: Path, passes: tuple[str, ...], format_: str, loader: Loader, session: Session) -> None:
    """Draw each finding and action in a page that works offline."""
    options.spare(path, output)
    with progress() as status:
        status(f"reading {path}")
        is_dot = output.suffix.lower() in DOT_SUFFIXES
        report = make_report(session.analyse(loader.load_and_tell(path)), passes or None, status, for_page=not is_dot)
        status(f"writing {output}")
        if is_dot:
            write_text(output, to_dot(report))
        else:
            from graphlaw.report.page import to_html

            write_text(output, to_html(report))
    actions = sum(item.category == "action" for item in report.items)
    findings = len(report.items) - actions
    if format_ == "json":
        show_json({"findings": findings, "actions": actions})
    else:
        show([f"{output}: {counted(findings, 'finding')}, {counted(actions, 'action')}"])
