"""`python -m benchmarks`: prints each figure beside its peer from the same run, as Markdown."""

import compileall
import os
import platform
import tempfile
from pathlib import Path
from pkgutil import resolve_name

import click

import graphlaw

# Each worker imports this module, so it names the sections and loads none.
SECTIONS = {
    "yardsticks": "commands:yardsticks",
    "reference": "commands:reference",
    "evaluator": "evaluator:run",
    "facts": "files:facts",
    "notation": "files:notation",
    "text": "files:text_dump",
    "compiling": "files:compiling",
    "torchair": "decode:run",
    "constructs": "constructs:run",
    "built": "built:run",
    "hostile": "commands:hostile",
    "conflicts": "conflicts:run",
    "scaling": "commands:scaling",
    "pytorch": "pytorch:run",
    "release": "release:run",
}

ON_REQUEST = {"million": "commands:million"}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice([*SECTIONS, *ON_REQUEST]))
@click.option("--scale", default=1.0, help="Multiplies every size.")
def main(sections: tuple[str, ...], scale: float) -> None:
    """Run some sections of the benchmarks, or all but `million`. Stops if two results that should agree do not."""
    # Idle BLAS threads spin, which would count as CPU time.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    compileall.compile_dir(Path(graphlaw.__file__).parent, quiet=1)  # As an installer does.
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores. Times are CPU seconds.")
    with tempfile.TemporaryDirectory() as folder:
        for name in sections or SECTIONS:
            resolve_name(f"benchmarks.{(SECTIONS | ON_REQUEST)[name]}")(Path(folder), scale)


if __name__ == "__main__":
    main()
