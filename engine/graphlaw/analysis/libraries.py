"""Shipped rules that a command needs whatever the policy imports."""

from __future__ import annotations

from graphlaw.analysis.analysis import Analysis
from graphlaw.datalog.table import Table
from graphlaw.language.cache import load_roots
from graphlaw.language.shipped import RULES
from graphlaw.language.source import RuleError, Source


def with_library(analysis: Analysis, *files: str, only: tuple[str, ...] = ()) -> Analysis:
    """On top of the policy, so that its additions to the model count; or alone, if their names clash."""
    roots = [Source.read(RULES / file) for file in files]
    try:
        policy = load_roots([*analysis.policy.roots, *roots], only)
    except RuleError:
        policy = load_roots(roots, only)
    extended = analysis.with_policy(policy)
    if len(policy.roots) == len(analysis.policy.roots) + 1:
        extended.database.take_over(analysis.database, policy.inherited)
    return extended


def library_table(analysis: Analysis, name: str) -> Table:
    """The shipped relation, even if the policy has one of its own by that name."""
    return analysis.database.table(analysis.policy.program.by_host_name[name].name)
