"""What it takes to evaluate a relation, worked out once for each program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from graphlaw.datalog.symbols import Row
from graphlaw.datalog.values import Values, coder
from graphlaw.language import program as p
from graphlaw.language.outlines import outline_of


class Definition(NamedTuple):
    relation: p.Relation
    facts: Callable[[Values], set[Row]] | None
    rules: Sequence[p.Rule]
    """The other rules that read nothing of the relation's own stratum."""
    recursive_rules: Sequence[p.Rule]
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
    rows, first, recursive = [], [], []
    for rule in rules:
        if (outline := outline_of(rule)).row is not None:
            rows.append(outline.row)
        elif stratum and any(name in stratum for name, _ in outline.demands):
            recursive.append(rule)
        else:
            first.append(rule)
    return Definition(relation, _facts(rows) if rows else None, (*first,), (*recursive,), bool(stratum), keyed_by)


def _facts(rows: Sequence[p.Constants]) -> Callable[[Values], set[Row]]:
    width, codes = len(rows[0]), coder([value for row in rows for value in row])
    return lambda values: set(zip(*[codes(values.symbols)] * width, strict=True)) if width else {()}
