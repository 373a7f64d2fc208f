from __future__ import annotations

from collections.abc import Iterator

import click

from graphlaw.cli import options
from graphlaw.cli.terminal import show, show_json
from graphlaw.language.cache import load_policy
from graphlaw.language.policy import Policy
from graphlaw.language.shipped import DEFAULT_POLICY, POLICIES


@click.command()
@click.argument("names", metavar="[POLICY]...", nargs=-1)
@options.formats()
def command(names: tuple[str, ...], format_: str) -> None:
    """List the shipped policies, or the given ones, with their passes."""
    policies = {name: load_policy(name) for name in names or POLICIES}
    if format_ == "json":
        show_json([_record(name, policy) for name, policy in policies.items()])
    else:
        show(line for name, policy in policies.items() for line in _lines(name, policy))


def _record(name: str, policy: Policy) -> dict[str, object]:
    passes = [
        {"name": each.name, "description": each.doc, "phases": [phase.name for phase in each.phases]}
        for each in policy.passes.values()
    ]
    return {"name": name, "description": policy.doc, "default": name == DEFAULT_POLICY, "passes": passes}


def _lines(name: str, policy: Policy) -> Iterator[str]:
    yield f"{name}{' (default)' if name == DEFAULT_POLICY else ''}: {policy.doc}"
    for each in policy.passes.values():
        yield f"    {each.name:<12}{each.doc}"
