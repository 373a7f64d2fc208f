from __future__ import annotations

import sys
from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.dialogue import Dialogue
from graphlaw.cli.entries import piped_entries
from graphlaw.cli.options import Evaluator, Loader
from graphlaw.cli.terminal import progress, show
from graphlaw.report.text import counted
from graphlaw.tooling.growing_policy import GrowingPolicy

ROWS_ON_A_TERMINAL = 50


@click.command()
@options.graph_argument
@options.policy_option
@options.passes_option
@options.loading
@options.evaluating
def command(path: Path, policy: str, passes: tuple[str, ...], loader: Loader, evaluator: Evaluator) -> None:
    """Ask questions of a graph, and try out rules on it."""
    with progress() as status:
        status(f"reading {path}")
        rules = GrowingPolicy(lambda: evaluator.analyse(loader.load_and_tell(path), policy), passes or None)
    if sys.stdin.isatty() and sys.stdout.isatty():
        from graphlaw.cli.prompt import typed_entries

        show([f"{path}: {counted(len(rules.analysis.graph.nodes), 'node')}, under {policy}. Type help for help."])
        Dialogue(rules, ROWS_ON_A_TERMINAL).hold(typed_entries(rules))
    else:
        Dialogue(rules).hold(piped_entries(click.open_file("-", encoding="utf-8-sig", errors="replace")))
