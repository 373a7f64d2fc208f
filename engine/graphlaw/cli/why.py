from __future__ import annotations

from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show, show_json
from graphlaw.report.explanations import explanation_lines, explanation_record
from graphlaw.session import Session

FACT_HELP = """FACT writes a node as its quoted name, and may have variables and _:

\b
    'input_rw("allreduce", 0, ScopeWriteable)'
    'insert_copy("allreduce", _)'
"""


def explaining(summary: str) -> click.Command:
    """`why` and `why-not` give the same answer: a proof if the fact holds, and otherwise what failed."""

    @click.command(help=f"{summary}\n\n{FACT_HELP}")
    @options.graph_argument
    @click.argument("fact")
    @options.policy_option
    @options.passes_option
    @options.at_option
    @click.option(
        "--depth", type=click.IntRange(1), metavar="N", help="Levels to unfold. By default, about a screenful."
    )
    @options.formats()
    @options.loading
    @options.evaluating
    def ask(
        path: Path,
        fact: str,
        passes: tuple[str, ...],
        at: str | None,
        depth: int | None,
        format_: str,
        loader: Loader,
        session: Session,
    ) -> None:
        with progress() as status:
            status(f"reading {path}")
            graph = loader.load_and_tell(path)
            status("looking for the reason")
            account = session.explain(graph, fact, passes or None, at, depth)
        if format_ == "json":
            show_json(explanation_record(account))
        else:
            show(explanation_lines(account))

    return ask


command = explaining("Prove a fact, a finding or an action.")
