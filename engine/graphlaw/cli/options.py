"""Arguments and options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.verify import verify
from graphlaw.cli.terminal import warn
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.database import Settings
from graphlaw.datalog.engines import ENGINES
from graphlaw.datalog.profile import Profile
from graphlaw.datalog.symbols import Symbols
from graphlaw.errors import GraphlawError
from graphlaw.formats import load
from graphlaw.formats.caveats import MODEL_FORMATS
from graphlaw.graph import Graph
from graphlaw.language.shipped import DEFAULT_POLICY, POLICIES
from graphlaw.report.text import profile_lines

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


@dataclass(frozen=True)
class Loader:
    """How to read graphs, as the options say."""

    keep: tuple[str, ...]
    keep_all: bool

    def load(self, path: Path) -> Graph:
        return load(path, keep="all" if self.keep_all else list(self.keep) or None)

    def spare(self, graph: Graph, output: Path) -> None:
        """Refuses to save a graph over its own file, unless that would keep all that the file holds."""
        if self.keep or graph.origin.format not in MODEL_FORMATS:
            spare(Path(graph.origin.path), output)

    def load_and_tell(self, path: Path) -> Graph:
        graph = self.load(path)
        warn(*(f"{path}: note: {note}" for note in graph.origin.notes))
        return graph


@dataclass(frozen=True)
class Evaluator:
    """How to evaluate rules, as the options say."""

    engine: str
    stores: tuple[Path, ...]
    budget: Budget
    profile: Profile | None

    def analyse(self, graph: Graph, policy: str, symbols: Symbols | None = None) -> Analysis:
        return Analysis(
            graph,
            policy,
            engine=self.engine,
            kernel_stores=self.stores,
            budget=self.budget,
            profile=self.profile,
            symbols=symbols,
        )

    def verify(self, before: Graph, after: Graph, policy: str) -> list[Finding]:
        return verify(before, after, policy, self.engine, budget=self.budget, profile=self.profile)


def spare(path: Path, output: Path) -> None:
    if output.exists() and output.samefile(path):
        raise GraphlawError(f"{output}: this is the input, and its content would be lost; give -o another name")


def loading(command: Command) -> Command:
    """Gives the command a `loader`."""

    @click.option("--keep", multiple=True, metavar="NODE", help="Load only what this node or tensor needs. Repeatable.")
    @click.option("--keep-all", is_flag=True, help="Load every node, not just a MetaGraph's first train op.")
    @functools.wraps(command)
    def wrapper(keep: tuple[str, ...], keep_all: bool, **rest: Any) -> None:
        if keep and keep_all:
            raise click.UsageError("--keep and --keep-all exclude each other")
        command(loader=Loader(keep, keep_all), **rest)

    return wrapper


def evaluating(command: Command) -> Command:
    """Gives the command an `evaluator`."""

    @click.option("--stores", multiple=True, type=PATH, help="An op-info file, or a folder of them. Repeatable.")
    @solving
    @functools.wraps(command)
    def wrapper(stores: tuple[Path, ...], engine: str, settings: Settings, **rest: Any) -> None:
        command(evaluator=Evaluator(engine, stores, settings.budget, settings.profile), **rest)

    return wrapper


def solving(command: Command) -> Command:
    """Gives the command an `engine` and `settings`, and prints the profile after it."""

    @click.option("--engine", type=click.Choice(ENGINES), default=ENGINES[0], show_default=True, help="The back end.")
    @click.option("--max-rows", type=click.IntRange(1), metavar="N", help="The most rows in a relation or a join.")
    @click.option(
        "--max-rounds", type=click.IntRange(1), metavar="N", help="The most rounds of a recursion or a phase."
    )
    @click.option("--profile", is_flag=True, help="Print rows, rounds, time and join order for each rule.")
    @functools.wraps(command)
    def wrapper(max_rows: int | None, max_rounds: int | None, profile: bool, **rest: Any) -> None:
        settings = Settings(Budget(max_rows, max_rounds), Profile() if profile else None)
        try:
            command(settings=settings, **rest)
        finally:
            if settings.profile:
                warn(*profile_lines(settings.profile))

    return wrapper


def formats(*more: str) -> Decorator:
    choice = click.Choice(("text", "json", *more))
    return click.option("--format", "format_", type=choice, default="text", show_default=True, help="How to print.")


graph_argument = click.argument("path", metavar="GRAPH", type=FILE)
policy_option = click.option(
    "--policy", default=DEFAULT_POLICY, show_default=True, metavar="P", help=f"{', '.join(POLICIES)} or a .dl file."
)
passes_option = click.option("--pass", "passes", multiple=True, metavar="NAME", help="Run only this pass. Repeatable.")
