"""Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from graphlaw.report.text import printable


def show(lines: Iterable[str]) -> None:
    """Writes UTF-8, since the locale's encoding may lack a character of a name or of a tree."""
    if text := "\n".join(map(printable, lines)):
        _echo(text.encode())


def show_json(value: object) -> None:
    import json

    _echo(json.dumps(value, indent=2))


def _echo(text: str | bytes) -> None:
    """Unbuffered, a write that a closed pipe cuts short does not fail. The next one does."""
    click.echo(text, nl=False)
    click.echo(text[:0])


def warn(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


@contextmanager
def progress() -> Iterator[Callable[[str], object]]:
    """A spinner, with the latest text that it was given. It shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda text: status.update(Text(printable(text)))
