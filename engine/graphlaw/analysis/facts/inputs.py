"""Base facts that come from the caller and not from the graph."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from graphlaw.analysis.facts.stores import Store, store_facts
from graphlaw.analysis.facts.world import GraphWorld
from graphlaw.analysis.naming import NODE
from graphlaw.datalog.given import Value, encode
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.graph.hints import name_hint
from graphlaw.graph.model import Ids
from graphlaw.language.policy import Policy
from graphlaw.language.program import Relation

Stores = Store | Iterable[Store]
Facts = Mapping[str, Iterable[Sequence[Value]]]
"""Rows by relation, where a node is given by its name."""


def input_relations(policy: Policy) -> dict[str, Relation]:
    return dict(policy.program.inputs)


def input_named(name: str, policies: Iterable[Policy]) -> Relation:
    inputs = {each.name: each for policy in policies for each in input_relations(policy).values()}
    if name not in inputs:
        hint = did_you_mean(name, inputs) or "; the policy must declare it with .decl and .input"
        raise GraphlawError(f"facts are given for '{name}', which is not an input relation{hint}")
    return inputs[name]


def with_stores(facts: Facts, stored: Facts, policy: Policy) -> dict[str, list[Sequence[Value]]]:
    """The rows of both, for each input of the policy that either has."""
    return {
        name: [*facts.get(name, ()), *stored.get(relation.host_name, ())]
        for name, relation in input_relations(policy).items()
        if name in facts or relation.host_name in stored
    }


def given_tables(
    policy: Policy, world: GraphWorld, stores: Stores, facts: Facts, sides: Sequence[Ids] = ()
) -> dict[str, Table]:
    """`sides` has the nodes of graphs that lie side by side. A row counts for each side that has all its nodes."""
    inputs = input_relations(policy) | {name: input_named(name, [policy]) for name in facts}
    rows: dict[str, list[Sequence[Value]]] = with_stores({}, store_facts(stores), policy)

    @cache
    def numbers() -> list[dict[str, int]]:
        return [{world.label(number): number for number in side.tolist()} for side in sides or [world.graph.nodes]]

    def numbered(row: Sequence[Value], nodes: Collection[int]) -> list[Sequence[Value]]:
        names = {str(value) for i, value in enumerate(row) if i in nodes}
        having = [side for side in numbers() if all(name in side for name in names)]
        if not having:
            name = min(names - numbers()[0].keys())
            raise GraphlawError(f"the given facts name no node of the graph by {name!r}{name_hint(name, numbers()[0])}")
        return [[side[str(value)] if i in nodes else value for i, value in enumerate(row)] for side in having]

    for name, given in facts.items():
        nodes = {i for i, column in enumerate(inputs[name].columns) if column.type.base == NODE}
        rows.setdefault(name, []).extend((each for row in given for each in numbered(row, nodes)) if nodes else given)
    return {inputs[name].host_name: encode(inputs[name], each, world.symbols) for name, each in rows.items()}
