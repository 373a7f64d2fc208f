from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.dialogue import Dialogue
from graphlaw.cli.entries import piped_entries
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show
from graphlaw.report.text import counted
from graphlaw.session import Session
from graphlaw.tooling.growing_policy import GrowingPolicy

ROWS_ON_A_TERMINAL = 50


@click.command()
@options.graph_argument
@options.policy_option
@options.passes_option
@options.loading
@options.evaluating
def command(path: Path, passes: tuple[str, ...], loader: Loader, session: Session) -> None:
    """Ask questions of a graph, and try out rules on it."""
    with progress() as status:
        status(f"reading {path}")
        # A new session reads the rules and the facts again.
        rules = GrowingPolicy(lambda: replace(session).analyse(loader.load_and_tell(path)), passes or None)
    if sys.stdin.isatty() and sys.stdout.isatty():
        from graphlaw.cli.prompt import typed_entries

        nodes = counted(len(rules.analysis.graph.nodes), "node")
        show([f"{path}: {nodes}, under {session.policy}. Type help for help."])
        Dialogue(rules, ROWS_ON_A_TERMINAL).hold(typed_entries(rules))
    else:
        Dialogue(rules).hold(piped_entries(click.open_file("-", encoding="utf-8-sig", errors="replace")))
