"""The row that a rule states, or what its body needs in order to have any solution. Neither takes a join to test."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from graphlaw.language import program as p
from graphlaw.language.program import Constants, Demand, Outline


def outline_of(rule: p.Rule) -> Outline:
    if rule.outline is None:
        row = None if rule.body else _plain(rule.head.arguments)
        rule.outline = Outline(rule.head.relation, rule.in_phase, row, demands(rule.body))
    return rule.outline


@lru_cache(maxsize=1 << 14)
def demands(body: p.Body) -> tuple[Demand, ...]:
    """One for each of `demanded_atoms`."""
    return tuple((atom.relation, tuple(_columns(atom, beside))) for atom, beside in demanded_atoms(body))


def demanded_atoms(body: p.Body) -> list[tuple[p.Atom, p.Body]]:
    """In written order, each with the body that it stands in. A count or a sum has a value even without a solution."""
    found: list[tuple[p.Atom, p.Body]] = []
    for literal in body:
        if isinstance(literal, p.Atom):
            found.append((literal, body))
        elif isinstance(literal, p.Aggregation) and (literal.keys or literal.function in ("min", "max")):
            found += demanded_atoms(literal.body)
    return found


def _columns(atom: p.Atom, body: p.Body) -> Iterator[tuple[int, Constants]]:
    options = {literal.variable.name: literal.options for literal in body if isinstance(literal, p.OneOf)}
    for position, term in enumerate(atom.arguments):
        if constants := _plain((term,) if isinstance(term, p.Const) else options.get(term.name, ())):
            yield position, constants


def _plain(terms: tuple[p.Term, ...]) -> Constants | None:
    """None if the value of one is not known until a run."""
    values = tuple([term.value for term in terms if isinstance(term, p.Const) and not term.parameter])
    return values if len(values) == len(terms) else None
