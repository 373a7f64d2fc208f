"""The `graphlaw` command. Each subcommand has a module of its own, which is imported only when it runs."""

from __future__ import annotations

import atexit
import gc
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from graphlaw.cli.signals import stoppable
from graphlaw.errors import GraphlawError, RuleWarning
from graphlaw.interpreter import leave_untidied, with_room_for_frames

COMMANDS = (
    "optimize",
    "check",
    "verify",
    "query",
    "why",
    "why-not",
    "diff",
    "info",
    "convert",
    "facts",
    "memory",
    "report",
    "policies",
    "repl",
    "test",
    "lint",
    "fmt",
    "reference",
    "run",
    "lsp",
)
UNUSABLE = 2


@contextmanager
def _telling_of_doubts() -> Iterator[None]:
    """Shows a warning about the rules as a line of the command's own."""

    def show(message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        if issubclass(category, RuleWarning):
            from graphlaw.cli.terminal import warn

            warn(f"warning: {message}")
        else:
            usual(message, category, *args, **kwargs)

    with warnings.catch_warnings():
        warnings.simplefilter("default", RuleWarning)
        usual, warnings.showwarning = warnings.showwarning, show
        yield


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    @stoppable()
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args)

    @stoppable()
    @with_room_for_frames
    def invoke(self, ctx: click.Context) -> Any:
        # No command multiplies matrices or makes much cyclic garbage. Both defaults cost a tenth of a short run.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.set_threshold(1_000_000)
        atexit.register(leave_untidied)
        try:
            with _telling_of_doubts():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (GraphlawError, OSError) as error:
            from graphlaw.cli.terminal import warn

            warn(*str(error).split("\n"))
            ctx.exit(UNUSABLE)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="graphlaw")
def main() -> None:
    """Find and repair memory conflicts in Ascend GraphEngine graphs, by Datalog rules.

    Exit status: 0 fine; 1 an error was found; 2 the input or the arguments cannot be used; 128 or more
    stopped by a signal or a closed pipe.
    """
