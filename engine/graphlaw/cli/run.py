from __future__ import annotations

from pathlib import Path

import click

from graphlaw.cli import options
from graphlaw.cli.terminal import progress, show, show_json, warn
from graphlaw.datalog.database import Settings
from graphlaw.language.compiler import compile_policy
from graphlaw.language.source import Source
from graphlaw.tooling.standalone import run_program

FOLDER = click.Path(file_okay=False, allow_dash=True, path_type=Path)


@click.command()
@click.argument("program", type=options.FILE)
@click.option("-F", "--fact-dir", type=FOLDER, default=".", help="Where NAME.facts is read from. [default: .]")
@click.option("-D", "--output-dir", type=FOLDER, default=".", help="Where NAME.csv goes; - prints. [default: .]")
@options.formats()
@options.solving
def command(program: Path, fact_dir: Path, output_dir: Path, format_: str, engine: str, settings: Settings) -> None:
    """Run a Datalog program on tab-separated fact files, as Soufflé does."""
    policy = compile_policy([Source.read(program)])
    if not policy.outputs:
        warn(f"{program}: note: nothing to do; mark a relation with .output or .printsize")
    out = None if output_dir == Path("-") else output_dir
    with progress() as status:
        status(f"running {program}")
        printed = run_program(policy, fact_dir, out, engine, settings)
    if format_ == "json":
        show_json([each.record() for each in printed])
    else:
        show(line for each in printed for line in each.lines(always_headed=out is None))
