from __future__ import annotations

from itertools import chain
from pathlib import Path

import click

from graphlaw.analysis.peak import PeakChange, peak_change
from graphlaw.analysis.pipeline import Result
from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show, show_json, warn
from graphlaw.errors import GraphlawError
from graphlaw.formats.caveats import caveats
from graphlaw.formats.storage import write
from graphlaw.graph import Graph
from graphlaw.report.coverage import coverage_record, grounds_lines
from graphlaw.report.records import finding_record, result_record
from graphlaw.report.text import peak_line, result_lines, verdict_lines
from graphlaw.session import Session

MAX_NODES_FOR_PEAK = 5_000


@click.command()
@options.graph_argument
@click.option("-o", "--output", type=options.FILE, help="Where to write: .air and .pb are binary, the rest text.")
@options.policy_option
@options.passes_option
@click.option("--dry-run", is_flag=True, help="Say what would be done, and write nothing.")
@click.option("--verify", is_flag=True, help="Verify the rewrite, and write nothing unless it is sound.")
@click.option(
    "--peak/--no-peak",
    default=None,
    help=f"Estimate the peak of memory before and after. By default, up to {MAX_NODES_FOR_PEAK:,} nodes.",
)
@options.formats()
@options.loading
@options.evaluating
def command(
    path: Path,
    output: Path | None,
    passes: tuple[str, ...],
    dry_run: bool,
    verify: bool,
    peak: bool | None,
    format_: str,
    loader: Loader,
    session: Session,
) -> None:
    """Rewrite a graph, and say what was done and why."""
    if not output and not dry_run:
        raise click.UsageError("give -o OUT, or --dry-run")
    if output and output.suffix.lower() == ".pt2":
        raise click.UsageError("this command cannot write a PyTorch program; use graphlaw.torch.optimize")
    with progress() as status:
        status(f"reading {path}")
        graph = loader.load_and_tell(path)
        if output and not dry_run:
            loader.spare(graph, output)
        result = session.optimize(graph, passes or None, progress=status)
        status("checking the result")
        unrepaired = result.unrepaired
        status("estimating the peak")
        change = _peak_change(session, graph, result, peak)
        result.analysis = result.analysis.afresh()
        status("verifying")
        verdict = session.verify(graph, result.graph) if verify else None
        unsound = any(finding.severity == "error" for finding in verdict or ())
        if output and not dry_run and not unsound:
            status(f"writing {output}")
            surprises = write(result.graph, output, as_model=True)
            warn(*(f"{path}: warning: {caveat}" for caveat in chain(caveats(result.graph), surprises)))
    if format_ == "json":
        judged = {} if verdict is None else {"verify": list(map(finding_record, verdict))}
        more = {"coverage": coverage_record(unrepaired.coverage), "peak": change and change._asdict()}
        show_json(result_record(result, unrepaired) | judged | more)
    else:
        lines = result_lines(result, unrepaired, [peak_line(change)] if change else [])
        show(chain(lines, () if verdict is None else verdict_lines(verdict)))
    warn(*grounds_lines(f"{path}: what was checked", unrepaired.coverage))
    if unsound:
        warn(f"{path}: nothing was written")
        click.get_current_context().exit(1)


def _peak_change(session: Session, graph: Graph, result: Result, asked: bool | None) -> PeakChange | None:
    """Unasked, the estimate must not slow a run much, blur its profile or make it fail."""
    is_cheap = len(graph.nodes) <= MAX_NODES_FOR_PEAK and session.engine == Session.engine and not session.profile
    if asked is False or not (asked or (is_cheap and result.graph is not graph)):
        return None
    try:
        return peak_change(result, graph)
    except GraphlawError as error:
        if asked:
            raise
        warn(f"{graph.origin.path}: note: the peak is not estimated: {str(error).splitlines()[0]}")
        return None
