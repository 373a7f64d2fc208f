"""Finds, in a lowered rule, the conditions that its author wrote."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from graphlaw.language import program as p
from graphlaw.language.program import Role
from graphlaw.language.types import Type


class Condition(NamedTuple):
    literal: p.Literal
    lookups: p.Body
    """What gives values to the sets and labels written in it."""

    @property
    def body(self) -> p.Body:
        return (*self.lookups, self.literal)


def conditions(body: p.Body) -> list[Condition]:
    """In the order in which they are written. The lookups of a rule's head belong to none of them."""
    lookups = [literal for literal in body if is_lookup(literal)]
    return [Condition(literal, tuple(lookups_for(literal, lookups))) for literal in body if not is_lookup(literal)]


def lookups_for(literal: p.Literal, body: Collection[p.Literal]) -> Iterator[p.Literal]:
    names = {variable.name for variable in p.variables_of(literal)}
    for each in reversed(list(body)):
        if is_lookup(each) and p.variables_of(each)[0].name in names:
            names.update(variable.name for variable in p.variables_of(each))
            yield each


def in_reading_order(body: p.Body, given: Collection[str], types: Mapping[str, Type]) -> Iterator[Condition]:
    """As written, except that a condition waits for the values that it needs, and a guess for the joins."""
    waiting, bound = conditions(body), set(given)
    while waiting:
        ready = [each for each in waiting if p.binds(each.literal, bound | _names(each.lookups)) is not None]
        chosen = ready[0]
        if _is_guess(chosen, bound, types):
            atoms = (each for each in ready if isinstance(each.literal, p.Atom))
            chosen = next((each for each in atoms if not _is_guess(each, bound, types)), chosen)
        waiting.remove(chosen)
        bound |= _names(chosen.body)
        yield chosen


def is_intermediate(literal: p.Literal) -> bool:
    """It only names the value of an expression or an aggregate, which says nothing when it succeeds."""
    if not isinstance(literal, p.Compare) or literal.operator != "=" or not isinstance(literal.left, p.Var):
        return False
    return not literal.left.written and literal.left.span == literal.span


def excludes_set(literal: p.Literal) -> bool:
    """It was written `x != {a, b}`, and is a negation only once lowered."""
    last = literal.body[-1] if isinstance(literal, p.Negation) and literal.body else None
    return isinstance(last, p.OneOf | p.Compare) and last.span == literal.span


def veto_conditions(literal: p.Literal) -> p.Body | None:
    """If the literal stands for a veto, what was written after its pattern."""
    if isinstance(literal, p.Negation) and literal.pattern is not None:
        return literal.body[literal.pattern :]
    return None


def helper_atom(literal: p.Literal, program: p.Program) -> p.Atom | None:
    """The atom in a literal, negated or not, if it reads a row or the cases of a decision list."""
    atom = literal.body[0] if isinstance(literal, p.Negation) and len(literal.body) == 1 else literal
    return atom if isinstance(atom, p.Atom) and program.relations[atom.relation].role is Role.INTERNAL else None


def is_lookup(literal: p.Literal) -> bool:
    """The compiler gives the variable that stands for a set or a label the same span as the literal that binds it."""
    first = next(iter(p.variables_of(literal)), None) if isinstance(literal, p.Atom | p.OneOf) else None
    return first is not None and not first.written and first.span == literal.span


def _is_guess(condition: Condition, bound: set[str], types: Mapping[str, Type]) -> bool:
    """An atom that is about none of the things at hand. If it has opaque values, those are what it is about."""
    names = _names([condition.literal])
    about = {name for name in names if types[name].is_opaque} or names
    return isinstance(condition.literal, p.Atom) and bool(about) and about.isdisjoint(bound | _names(condition.lookups))


def _names(body: Collection[p.Literal]) -> set[str]:
    return {variable.name for literal in body for variable in p.variables_of(literal)}
