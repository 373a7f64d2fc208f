from __future__ import annotations

from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.options import Evaluator, Loader
from graphlaw.cli.terminal import show, show_json
from graphlaw.report.records import finding_record
from graphlaw.report.text import finding_lines


@click.command()
@options.graph_argument
@options.policy_option
@options.formats()
@options.loading
@options.evaluating
def command(path: Path, policy: str, format_: str, loader: Loader, evaluator: Evaluator) -> None:
    """Report memory conflicts, and change nothing."""
    findings = evaluator.analyse(loader.load_and_tell(path), policy).check()
    if format_ == "json":
        show_json([finding_record(finding) for finding in findings])
    else:
        show(line for finding in findings for line in finding_lines(finding))
    if any(finding.severity == "error" for finding in findings):
        click.get_current_context().exit(1)
