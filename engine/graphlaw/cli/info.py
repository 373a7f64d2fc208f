from __future__ import annotations

from collections import Counter
from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show, show_json
from graphlaw.formats import load

COMMONEST = 10


@click.command()
@options.graph_argument
@options.formats()
@options.loading
def command(path: Path, format_: str, loader: Loader) -> None:
    """Count what a file holds.

    The counts are always of the whole file. With --keep, the op types are of what is kept.
    """
    with progress() as status:
        status(f"reading {path}")
        graph = load(path, keep=loader.keep or "all")
    origin = graph.origin
    types = Counter(graph.types[node] for node in graph.nodes.data)
    if format_ == "json":
        show_json({"format": origin.format, **origin.counts._asdict(), "types": types, "notes": origin.notes})
        return
    commonest = ", ".join(f"{count} {type_}" for type_, count in types.most_common(COMMONEST))
    more = f" and {len(types) - COMMONEST} more types" if len(types) > COMMONEST else ""
    fields = [
        ("format", origin.format),
        *((name.replace("_", " "), count) for name, count in origin.counts._asdict().items()),
        ("op types", commonest + more),
        *(("note", note) for note in origin.notes),
    ]
    show(f"{name:<15}{value}" for name, value in fields)
