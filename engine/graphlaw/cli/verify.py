from __future__ import annotations

from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show, show_json, warn
from graphlaw.report.coverage import grounds_lines
from graphlaw.report.records import finding_record
from graphlaw.report.text import verdict_lines
from graphlaw.session import Session


@click.command()
@click.argument("before", type=options.PATH)
@click.argument("after", type=options.PATH)
@options.policy_option
@options.formats()
@options.loading
@options.evaluating
def command(before: Path, after: Path, format_: str, loader: Loader, session: Session) -> None:
    """Judge a rewrite: can AFTER, on the device, do what BEFORE does not mean?"""
    with progress() as status:
        status("reading")
        graphs = loader.load_and_tell(before), loader.load_and_tell(after)
        status("verifying")
        findings = session.verify(*graphs)
    if format_ == "json":
        show_json([finding_record(finding) for finding in findings])
    else:
        show(verdict_lines(findings))
    warn(*grounds_lines(f"{before}: what was verified", findings.coverage))
    if any(finding.severity == "error" for finding in findings):
        click.get_current_context().exit(1)
