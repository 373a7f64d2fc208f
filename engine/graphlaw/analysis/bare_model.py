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
    inputs = {each.host_name: each for each in program.inputs.values() if each.span.source.is_shipped}
    copies = {name: name.removeprefix(BARE) for name in inputs if name.startswith(BARE)}
    own = {name for name, rules in program.users_rules.items() if any(rule.span.source.is_users for rule in rules)}
    if own and not own.isdisjoint(program.read_by(relations[copied].name for copied in copies.values())):
        bare = evaluate(load_policy(JUDGE.parent.with_suffix(".dl")).program)
        return {name: bare.table(copied) for name, copied in copies.items()}
    return {name: Table.of(set(), len(relations[name].columns)) for name in copies}
