from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show, show_json
from graphlaw.report.footprint import memory_lines
from graphlaw.session import Session


@click.command()
@options.graph_argument
@options.policy_option
@options.formats()
@options.loading
@options.evaluating
def command(path: Path, format_: str, loader: Loader, session: Session) -> None:
    """Say where the memory goes: the arena, the peak, and the tensors that make it."""
    with progress() as status:
        status(f"reading {path}")
        graph = loader.load_and_tell(path)
        status("following the tensors")
        memory = session.memory(graph)
    if format_ == "json":
        show_json(asdict(memory))
    else:
        show(memory_lines(memory))
