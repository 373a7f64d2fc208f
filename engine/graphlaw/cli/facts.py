from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

from graphlaw.analysis.export import Rows, choose_relations, export, knowing_all
from graphlaw.cli import options
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, show, show_json
from graphlaw.language.program import Relation
from graphlaw.report import sqlite
from graphlaw.report.souffle import write_souffle
from graphlaw.report.text import counted
from graphlaw.session import Session


@click.command()
@options.graph_argument
@click.option("-o", "--output", type=options.PATH, required=True, help="Where to write.")
@click.option("--relation", "names", multiple=True, metavar="NAME", help="Export only this relation. Repeatable.")
@options.policy_option
@options.formats()
@options.loading
@options.evaluating
def command(path: Path, output: Path, names: tuple[str, ...], format_: str, loader: Loader, session: Session) -> None:
    """Export a graph's base and derived relations.

    The suffixes .db, .sqlite and .sqlite3 give a SQLite database, and any other name a folder of Soufflé fact files.
    """
    options.spare(path, output)
    write = sqlite.write_sqlite if output.suffix.lower() in sqlite.SUFFIXES else write_souffle
    sizes: dict[str, int] = {}
    with progress() as status:
        status(f"reading {path}")
        analysis = session.analyse(loader.load_and_tell(path))
        analysis = knowing_all(analysis, names)
        relations = choose_relations(analysis, names or None)

        def counting() -> Iterator[tuple[Relation, Rows]]:
            for relation, rows in export(analysis, relations):
                sizes[relation.name] = len(rows)
                status(f"relation {len(sizes)} of {len(relations)}: {relation.name}")
                yield relation, rows

        write(output, counting())
    if format_ == "json":
        show_json([{"relation": name, "rows": rows} for name, rows in sizes.items()])
    else:
        show([f"{output}: {counted(sum(sizes.values()), 'row')} in {counted(len(sizes), 'relation')}"])
