from __future__ import annotations

from pathlib import Path

import click

from graphlaw.analysis.queries import answer, as_dicts
from graphlaw.cli import options
from graphlaw.cli.options import Evaluator, Loader
from graphlaw.cli.terminal import show, show_json
from graphlaw.report.text import answer_lines


@click.command()
@options.graph_argument
@click.argument("text")
@options.policy_option
@options.formats()
@options.loading
@options.evaluating
def command(path: Path, text: str, policy: str, format_: str, loader: Loader, evaluator: Evaluator) -> None:
    """Ask a graph a question: a rule body, a .dl file or the name of an audit."""
    answers = answer(evaluator.analyse(loader.load_and_tell(path), policy), text)
    if format_ == "json":
        show_json(as_dicts(answers))
    else:
        show(line for each in answers for line in answer_lines(each))
