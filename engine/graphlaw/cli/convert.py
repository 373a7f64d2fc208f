from __future__ import annotations

from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, warn
from graphlaw.formats.caveats import caveats
from graphlaw.formats.storage import write


@click.command()
@options.graph_argument
@click.option("-o", "--output", type=options.FILE, required=True, help="Where to write.")
@options.loading
def command(path: Path, output: Path, loader: Loader) -> None:
    """Write any graph as a GE ModelDef.

    The suffix chooses the form: .air and .pb are binary, .graph is the compact notation, and the rest is text.
    """
    with progress() as status:
        status(f"reading {path}")
        graph = loader.load_and_tell(path)
        loader.spare(graph, output)
        status(f"writing {output}")
        surprises = write(graph, output, as_model=True)
    warn(*(f"{path}: warning: {caveat}" for caveat in (*caveats(graph), *surprises)))
