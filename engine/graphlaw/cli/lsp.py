from __future__ import annotations

from importlib.util import find_spec

import click

from graphlaw.errors import GraphlawError


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, help="Has no effect; some editors pass it.")
def command() -> None:
    """Run the language server for rule files, on standard input and output."""
    if not find_spec("pygls"):
        raise GraphlawError("the language server needs the extra 'lsp': pip install 'graphlaw[lsp]'")
    from graphlaw.tooling.server import Server

    Server().start_io()
