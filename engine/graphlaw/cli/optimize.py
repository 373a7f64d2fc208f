from __future__ import annotations

from pathlib import Path

import click

from graphlaw.analysis.pipeline import run_passes
from graphlaw.cli import options
from graphlaw.cli.options import Evaluator, Loader
from graphlaw.cli.terminal import progress, show, show_json
from graphlaw.graph import save
from graphlaw.report.records import result_record
from graphlaw.report.text import result_lines


@click.command()
@options.graph_argument
@click.option("-o", "--output", type=options.FILE, help="Where to write: .air and .pb are binary, the rest text.")
@options.policy_option
@options.passes_option
@click.option("--dry-run", is_flag=True, help="Say what would be done, and write nothing.")
@options.formats()
@options.loading
@options.evaluating
def command(
    path: Path,
    output: Path | None,
    policy: str,
    passes: tuple[str, ...],
    dry_run: bool,
    format_: str,
    loader: Loader,
    evaluator: Evaluator,
) -> None:
    """Rewrite a graph, and say what was done and why."""
    if not output and not dry_run:
        raise click.UsageError("give -o OUT, or --dry-run")
    with progress() as status:
        status(f"reading {path}")
        result = run_passes(evaluator.analyse(loader.load_and_tell(path), policy), passes or None, progress=status)
        status("checking the result")
        unrepaired = result.unrepaired
        if output and not dry_run:
            status(f"writing {output}")
            save(result.graph, output, as_model=True)
    if format_ == "json":
        show_json(result_record(result, unrepaired))
    else:
        show(result_lines(result, unrepaired))
