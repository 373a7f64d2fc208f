"""What the shipped model says of a graph without a user's policy, for the inputs of `verify/policy.dl`."""

from __future__ import annotations

from collections.abc import Callable

from graphlaw.datalog.database import Database
from graphlaw.datalog.table import Table
from graphlaw.language.cache import load_policy
from graphlaw.language.program import Program
from graphlaw.language.shipped import JUDGE

BARE = "bare_"


def bare_tables(program: Program, evaluate: Callable[[Program], Database]) -> dict[str, Table]:
    """They are left empty, at no cost, where no user's rule bears on them."""
    relations = program.by_host_name
    inputs = {name: name.removeprefix(BARE) for name in relations if name.startswith(BARE)}
    inputs = {name: copied for name, copied in inputs.items() if relations[name].span.source.is_shipped}
    needed = program.read_by(relations[copied].name for copied in inputs.values())
    if any(rule.span.source.is_users for name in needed for rule in program.rules[name]):
        bare = evaluate(load_policy(JUDGE.parent.with_suffix(".dl")).program)
        return {name: bare.table(copied) for name, copied in inputs.items()}
    return {name: Table.of(set(), len(relations[name].columns)) for name in inputs}
