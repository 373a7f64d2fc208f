from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show, show_json, warn
from graphlaw.explain.changes import changes
from graphlaw.explain.timeline import Timeline
from graphlaw.language.shipped import DEFAULT_POLICY
from graphlaw.report.changes import change_lines, changes_record
from graphlaw.session import Session


@click.command()
@options.graph_argument
@click.option(
    "--policy",
    "policies",
    multiple=True,
    metavar="P",
    help=f"Twice: before and after. Given once, it is compared with {DEFAULT_POLICY}.",
)
@options.passes_option
@click.option(
    "--explain",
    "explained",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    metavar="N",
    help="Give reasons for the first N changes of each kind.",
)
@options.formats()
@options.loading
@options.evaluating
def command(
    path: Path,
    policies: tuple[str, ...],
    passes: tuple[str, ...],
    explained: int,
    format_: str,
    loader: Loader,
    session: Session,
) -> None:
    """Show which decisions a change of policy alters, and why."""
    if len(policies) not in (1, 2):
        raise click.UsageError("give the two policies: --policy BEFORE --policy AFTER")
    policies = (DEFAULT_POLICY, *policies)[-2:]
    with progress() as status:
        status(f"reading {path}")
        before, after = replace(session, policy=policies[0]).analyse_beside(loader.load_and_tell(path), policies[1])
        sides = Timeline(before, passes or None), Timeline(after, passes or None)
        status("comparing")
        found = list(changes(sides, explained))
    for policy, side in zip(policies, sides, strict=True):
        if side.refusal:
            warn(f"note: under {policy}, the passes stopped early:", *side.refusal.split("\n"))
    if format_ == "json":
        show_json(changes_record(found, policies))
    else:
        show(change_lines(found, policies))
