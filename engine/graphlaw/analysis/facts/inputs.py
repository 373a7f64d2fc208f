"""Base facts that come from the caller and not from the graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from graphlaw.analysis.facts.stores import Store, store_facts
from graphlaw.analysis.facts.world import GraphWorld
from graphlaw.analysis.naming import NODE
from graphlaw.datalog.given import Value, encode
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.graph.hints import name_hint
from graphlaw.language.policy import Policy

Stores = Store | Iterable[Store]
Facts = Mapping[str, Iterable[Sequence[Value]]]
"""Rows by relation, where a node is given by its name."""


def given_tables(policy: Policy, world: GraphWorld, stores: Stores, facts: Facts) -> dict[str, Table]:
    inputs = {name: relation for name, relation in policy.program.relations.items() if relation.input is not None}
    for name in facts:
        if name not in inputs:
            hint = did_you_mean(name, inputs) or "; the policy must declare it with .decl and .input"
            raise GraphlawError(f"facts are given for '{name}', which is not an input relation{hint}")
    rows: dict[str, list[Sequence[Value]]] = {
        name: [*each] for name, each in store_facts(stores).items() if name in inputs
    }

    @cache
    def numbers() -> dict[str, int]:
        return {world.label(number): number for number in world.graph.nodes.tolist()}

    def node(name: Value) -> int:
        if str(name) not in numbers():
            raise GraphlawError(
                f"the given facts name no node of the graph by {name!r}{name_hint(str(name), numbers())}"
            )
        return numbers()[str(name)]

    for name, given in facts.items():
        nodes = {i for i, column in enumerate(inputs[name].columns) if column.type.base == NODE}
        rows.setdefault(name, []).extend(
            [node(value) if i in nodes else value for i, value in enumerate(row)] if nodes else row for row in given
        )
    return {inputs[name].host_name: encode(inputs[name], each, world.symbols) for name, each in rows.items()}
