"""The parts of a policy that can fire, and the bodies that tell whether they did."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from graphlaw.datalog.proofs.written import helper_atom, veto_conditions
from graphlaw.language import program as p
from graphlaw.language.policy import Policy
from graphlaw.language.program import Role
from graphlaw.language.source import Span


class Target(NamedTuple):
    kind: str
    """`rule`, `decision row`, `table cell` or `veto`."""
    span: Span
    text: str

    @property
    def file(self) -> str:
        return os.path.normpath(self.span.source.path)

    @property
    def line(self) -> int:
        return self.span.line


def targets_in(policy: Policy) -> Iterator[Target]:
    """The same one can come several times, as for each alternative of a rule."""
    programs = (policy.program, *(phase.program for each in policy.passes.values() for phase in each.phases))
    homes = {rule: program for program in programs for rules in program.rules.values() for rule in rules}
    return (target for rule, program in homes.items() for target in _targets_of(rule, program))


def _targets_of(rule: p.Rule, program: p.Program) -> Iterator[Target]:
    name, role = rule.head.relation, program.relations[rule.head.relation].role
    yield from (Target("veto", each.span, _one_line(each.span)) for each in rule.body if is_veto(each))
    if role is Role.INTERNAL:
        return
    if rule.body and helper_atom(rule.body[0], program):
        yield Target("decision row", rule.span, f"{name}: {_one_line(rule.span)}")
    elif role is Role.TABLE:
        *keys, value = (term.span.text for term in rule.head.arguments)
        yield Target("table cell", rule.span, f"{name}({', '.join(keys)}) = {value}")
    elif any(each.span.start >= rule.head.span.end and not is_veto(each) for each in rule.body):
        yield Target("rule", rule.span, _one_line(rule.span))  # A fact's sets and labels lie in its head.


def _one_line(span: Span) -> str:
    return " ".join(span.text.split())


def is_veto(literal: p.Literal) -> bool:
    return veto_conditions(literal) is not None


def vetoes_in(body: p.Body) -> Iterator[tuple[p.Literal, p.Body]]:
    """Each veto, at any level of nesting, with a body that has a solution if it stops something."""
    for literal in body:
        if isinstance(literal, p.Negation) and is_veto(literal):
            yield literal, inside(body, literal)
        elif isinstance(literal, p.Negation | p.Aggregation):
            for veto, context in vetoes_in(literal.body):
                # A waiver stands both in a ranking and around it.
                around = tuple(each for each in body if not (is_veto(each) and each.span == veto.span))
                yield veto, inside(around, literal, context)


def table_reads(body: p.Body, program: p.Program) -> Iterator[tuple[p.Atom, p.Body]]:
    """Each atom of a table, with a body whose solutions give the keys that it looks up."""
    return ((atom, _whatever_the_value(atom, context)) for atom, context in _table_atoms(body, program))


def _table_atoms(body: p.Body, program: p.Program) -> Iterator[tuple[p.Atom, p.Body]]:
    """Each comes with the literals around it, at every level of nesting."""
    for literal in body:
        if isinstance(literal, p.Atom) and program.relations[literal.relation].role is Role.TABLE:
            yield literal, body
        elif isinstance(literal, p.Negation | p.Aggregation):
            for atom, context in _table_atoms(literal.body, program):
                yield atom, inside(body, literal, context)


def inside(body: p.Body, nest: p.Negation | p.Aggregation, inner: p.Body | None = None) -> p.Body:
    """The body with the inside of a negation or an aggregation in its place, less what needs an aggregate's result."""
    outside = [literal for literal in body if literal is not nest]
    return _runnable([*outside, *(nest.body if inner is None else inner)])[0]


def _whatever_the_value(atom: p.Atom, body: p.Body) -> p.Body:
    """A rule that asks whether a given cell has some value uses that cell even if the answer is no."""
    rest, bound = _runnable([literal for literal in body if literal is not atom])
    is_question = isinstance(atom.arguments[-1], p.Const) and all(each.name in bound for each in p.variables_of(atom))
    return rest if is_question else body


def _runnable(waiting: list[p.Literal]) -> tuple[p.Body, set[str]]:
    """Those of the literals whose variables can get values, and those variables."""
    kept: list[p.Literal] = []
    bound: set[str] = set()
    while ready := [literal for literal in waiting if p.binds(literal, bound) is not None]:
        kept += ready
        bound.update(variable.name for literal in ready for variable in p.variables_of(literal))
        waiting = [literal for literal in waiting if literal not in ready]
    return tuple(kept), bound
