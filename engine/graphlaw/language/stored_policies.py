"""Pickles a compiled policy so that it loads quickly, and into little memory."""

from __future__ import annotations

import pickle
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from io import BytesIO
from typing import Any, TypeVar

from graphlaw.language.policy import Policy
from graphlaw.language.program import Program, Relation
from graphlaw.language.stored_rules import Shelf, StoredRules
from graphlaw.language.strata import components
from graphlaw.language.variants import differences

Value = TypeVar("Value")
_FIELDS = [each.name for each in fields(Relation)]


def pickled(policy: Policy) -> bytes:
    """It unpickles to an equal policy."""
    known: dict[Any, Any] = {}

    def once(value: Value) -> Value:
        """A pickle holds an object once, but equal ones each time."""
        first: Value = known.setdefault(value, value)
        return first

    def by_position(relation: Relation) -> tuple[Any, ...]:
        shared = replace(relation, columns=once(tuple(map(once, relation.columns))))
        return Relation, tuple(getattr(shared, name) for name in _FIELDS)

    pickler = pickle.Pickler(stream := BytesIO())
    pickler.dispatch_table = {Relation: by_position}
    pickler.dump(_with_stored_programs(policy))
    return stream.getvalue()


def _with_stored_programs(policy: Policy) -> Policy:
    """A phase holds only where it differs from the policy's own program."""
    own, programs = policy.program, policy.programs
    versions = {name: tuple({each.rules[name]: 0 for each in programs}) for name in own.rules}
    shelf = Shelf(versions)
    base = replace(own, rules=StoredRules(shelf, {}), strata=_strata_for_all(programs) or own.strata)

    def stored(program: Program) -> Program:
        numbers = {name: versions[name].index(rules) for name, rules in program.rules.items()}
        rules = StoredRules(shelf, {name: number for name, number in numbers.items() if number})
        rules.differences = base, differences(program, own)
        needs = {name: names for name, names in program.needs.items() if names != own.needs[name]}
        strata = base.strata if base.strata is not own.strata else program.strata
        return replace(program, rules=rules, needs=ChainMap(needs, own.needs), strata=strata)  # type: ignore[arg-type]

    passes = {
        name: each._replace(phases=tuple(phase._replace(program=stored(phase.program)) for phase in each.phases))
        for name, each in policy.passes.items()
    }
    return replace(policy, program=base, passes=passes)


def _strata_for_all(programs: Sequence[Program]) -> Mapping[str, tuple[str, ...]] | None:
    """In an order that suits each program. None if they differ in what is evaluated together."""
    own = programs[0]
    needs = {name: [*dict.fromkeys(read for each in programs for read in each.needs[name])] for name in own.needs}
    strata = {name: component for component in components(needs) for name in component}
    if all(len(each.strata[name]) == len(stratum) for each in programs for name, stratum in strata.items()):
        return {name: own.strata[name] for name in strata}
    return None
