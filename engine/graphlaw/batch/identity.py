"""When two findings, of different runs or stages, are the same one."""

from __future__ import annotations

import json
from collections.abc import Mapping

from graphlaw.analysis.naming import NODE
from graphlaw.language.policy import Policy


def identity(policy: Policy, rule: str, values: Mapping[str, object]) -> str:
    """The finding's name, and its nodes, numbers and symbols. A buffer or a graph may be renamed, so neither counts."""
    relation = policy.program.relations.get(rule)
    columns = relation.columns if relation else ()
    lasting = (each.name for each in columns if each.type.base == NODE or not each.type.is_opaque)
    return json.dumps([rule, *map(values.get, lasting)])
