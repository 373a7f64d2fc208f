"""What it takes to evaluate a relation, worked out once for each program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from graphlaw.datalog.demands import Demand, demands
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.values import Values, coder
from graphlaw.language import program as p


class Definition(NamedTuple):
    relation: p.Relation
    facts: Callable[[Values], set[Row]] | None
    rules: Sequence[tuple[p.Rule, Sequence[Demand]]]
    """Those that have a body, and read nothing of the relation's own stratum."""
    is_recursive: bool
    keyed_by: int | None
    """For an input that can be read in parts, the column that selects them."""


class Definitions(dict[str, Definition]):
    """Filled on demand, since a run needs only some of a program's relations."""

    def __init__(self, program: p.Program) -> None:
        self._program = program

    def __missing__(self, name: str) -> Definition:
        program = self._program
        stratum = program.strata[name] if program.is_recursive(name) else ()
        self[name] = _definition(program.relations[name], program.rules[name], stratum)
        return self[name]


definitions_of = lru_cache(maxsize=256)(Definitions)


def _definition(relation: p.Relation, rules: Sequence[p.Rule], stratum: tuple[str, ...]) -> Definition:
    keyed_by = None
    if relation.input and "by" in relation.input and not rules and not relation.subsumptions:
        keyed_by = [column.name for column in relation.columns].index(relation.input["by"])
    heads = [rule.head for rule in rules if not rule.body]
    first = [(rule, demands(rule.body)) for rule in rules if rule.body and not (stratum and p.atoms_of(stratum, rule))]
    return Definition(relation, _facts(heads) if heads else None, first, bool(stratum), keyed_by)


def _facts(heads: Sequence[p.Atom]) -> Callable[[Values], set[Row]]:
    width = len(heads[0].arguments)
    codes = coder([term for head in heads for term in head.arguments if isinstance(term, p.Const)])
    return lambda values: set(zip(*[codes(values)] * width, strict=True)) if width else {()}
