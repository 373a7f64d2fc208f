"""Arguments and options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from graphlaw.cli.terminal import warn
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.engines import ENGINES
from graphlaw.datalog.profile import Profile
from graphlaw.errors import GraphlawError
from graphlaw.formats import load
from graphlaw.formats.caveats import MODEL_FORMATS
from graphlaw.graph import Graph
from graphlaw.graph.options import Options, as_text
from graphlaw.language.parameters import Params, Typed
from graphlaw.language.shipped import DEFAULT_POLICY, POLICIES
from graphlaw.report.text import profile_lines

if TYPE_CHECKING:
    from graphlaw.datalog.database import Settings

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


class Loader(NamedTuple):
    """How to read graphs, as the options say."""

    keep: tuple[str, ...]
    keep_all: bool
    options: Options

    def load(self, path: str | Path) -> Graph:
        return load(path, keep="all" if self.keep_all else list(self.keep) or None, options=self.options)

    def spare(self, graph: Graph, output: Path) -> None:
        """Refuses to save a graph over its own file, unless that would keep all that the file holds."""
        if self.keep or graph.origin.format not in MODEL_FORMATS:
            spare(Path(graph.origin.path), output)

    def load_and_tell(self, path: Path) -> Graph:
        graph = self.load(path)
        warn(*(f"{path}: note: {note}" for note in graph.origin.notes))
        return graph


def spare(path: Path, output: Path) -> None:
    if output.exists() and output.samefile(path):
        raise GraphlawError(f"{output}: this is the input, and its content would be lost; give -o another name")


def loading(command: Command) -> Command:
    """Gives the command a `loader`."""

    @click.option("--keep", multiple=True, metavar="NODE", help="Load only what this node or tensor needs. Repeatable.")
    @click.option("--keep-all", is_flag=True, help="Load all of a TensorFlow file, as one step.")
    @pairs("--option", "typed", metavar="KEY=VALUE", help="A GE option that the graph is compiled with. Repeatable.")
    @click.option("--options", "files", multiple=True, type=FILE, help="A JSON object of such options. Repeatable.")
    @functools.wraps(command)
    def wrapper(keep: tuple[str, ...], keep_all: bool, typed: Options, files: tuple[Path, ...], **rest: Any) -> None:
        if keep and keep_all:
            raise click.UsageError("--keep and --keep-all exclude each other")
        options = {key: value for path in files for key, value in _options_in(path)}
        command(loader=Loader(keep, keep_all, {**options, **typed}), **rest)

    return wrapper


def _options_in(path: Path) -> Iterable[tuple[str, str]]:
    from graphlaw.formats.json_files import read_json

    options = read_json(path, dict, 'options are an object, as in {"ge.exec.inputReuseMemIndexes": "0"}')
    try:
        return as_text(options)
    except GraphlawError as error:
        raise GraphlawError(f"{path}: {error}") from None


def pairs(*names: str, metavar: str, help: str) -> Decorator:
    """A repeatable option whose values are `NAME=VALUE`. The command gets a dict."""

    def split(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
        parts = [each.partition("=") for each in given]
        for name, sign, value in parts:
            if not sign or not name.strip():
                raise click.BadParameter(f"write {metavar}, unlike {name + sign + value!r}")
        return {name.strip(): value for name, _, value in parts}

    return click.option(*names, multiple=True, metavar=metavar, help=help, callback=split)


def evaluating(command: Command) -> Command:
    """Gives the command a `session`, which takes the place of its --policy option if it has one."""

    @click.option("--stores", multiple=True, type=PATH, help="An op-info file, or a folder of them. Repeatable.")
    @click.option("--facts", multiple=True, type=FILE, help="Rows for a policy's inputs, in JSON or CSV. Repeatable.")
    @solving
    @functools.wraps(command)
    def wrapper(
        stores: tuple[Path, ...],
        facts: tuple[Path, ...],
        engine: str,
        settings: Settings,
        policy: str = DEFAULT_POLICY,
        **rest: Any,
    ) -> None:
        from graphlaw.session import Session

        session = Session(policy, engine, stores, facts, settings.budget, settings.profile, settings.params)
        command(session=session, **rest)

    return wrapper


def solving(command: Command) -> Command:
    """Gives the command an `engine` and `settings`, and prints the profile after it."""

    @click.option("--engine", type=click.Choice(ENGINES), default=ENGINES[0], show_default=True, help="The back end.")
    @click.option("--max-rows", type=click.IntRange(1), metavar="N", help="The most rows in a relation or a join.")
    @click.option(
        "--max-rounds", type=click.IntRange(1), metavar="N", help="The most rounds of a recursion or a phase."
    )
    @click.option("--profile", is_flag=True, help="Print rows, rounds, time and join order for each rule.")
    @pairs("--param", "params", metavar="NAME=VALUE", help="A value for a .param of the rules. Repeatable.")
    @functools.wraps(command)
    def wrapper(max_rows: int | None, max_rounds: int | None, profile: bool, params: Params, **rest: Any) -> None:
        typed = {name: Typed(value) for name, value in params.items()}
        from graphlaw.datalog.database import Settings

        settings = Settings(Budget(max_rows, max_rounds), Profile() if profile else None, typed)
        try:
            command(settings=settings, **rest)
        finally:
            if settings.profile:
                warn(*profile_lines(settings.profile))

    return wrapper


def formats(*more: str) -> Decorator:
    choice = click.Choice(("text", "json", *more))
    return click.option("--format", "format_", type=choice, default="text", show_default=True, help="How to print.")


graph_argument = click.argument("path", metavar="GRAPH", type=PATH)
policy_option = click.option(
    "--policy",
    default=DEFAULT_POLICY,
    show_default=True,
    metavar="P",
    help=f"{', '.join(POLICIES)}, a .dl file or rule text.",
)
passes_option = click.option("--pass", "passes", multiple=True, metavar="NAME", help="Run only this pass. Repeatable.")
at_option = click.option(
    "--at", metavar="PHASE", help="Ask on the graph that a phase saw, such as rw.tidy, or at the 'end'."
)
