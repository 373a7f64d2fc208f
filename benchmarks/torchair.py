"""The copies in a folder of TorchAir's graphs, before and after each policy: `python -m benchmarks.torchair FOLDER`.

The folder holds `NAME.air`, and beside it `NAME.options.json` if the graph has options.
"""

from __future__ import annotations

import json
from pathlib import Path

import click

import graphlaw
from graphlaw.graph import Graph

RUNS = {"`ge2026`'s `moves`": ("ge2026", ["moves"]), "`safe`": ("safe", None), "`lean`": ("lean", None)}


def options_of(path: Path) -> dict[str, str]:
    beside = path.with_suffix(".options.json")
    options: dict[str, str] = json.loads(beside.read_bytes()) if beside.exists() else {}
    return options


def copies(graph: Graph) -> str:
    """How many there are and how many bytes they take, with a `?` for each of unknown size."""
    count = len(graphlaw.query(graph, "is_a(n, Copy)"))
    sizes = [int(row["bytes"]) for row in graphlaw.query(graph, "is_a(n, Copy), output_bytes(n, 0, bytes)")]
    parts = [f"{sum(sizes):,} B"] * bool(sizes) + ["?"] * (count - len(sizes))
    return f"{count} ({' + '.join(parts)})" if count else "0"


def table(folder: Path) -> list[str]:
    """In Markdown, without the graphs that never have a copy."""
    lines = [f"| Graph | As emitted | {' | '.join(RUNS)} |", "|---|" + "--:|" * (1 + len(RUNS))]
    for path in sorted(folder.glob("*.air")):
        graph = graphlaw.load(path, options=options_of(path))
        cells = [copies(graph), *(copies(graphlaw.optimize(graph, *run).graph) for run in RUNS.values())]
        if set(cells) != {"0"}:
            lines.append(f"| `{path.stem}` | {' | '.join(cells)} |")
    return lines


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    click.echo("\n".join(table(folder)))


if __name__ == "__main__":
    main()
