"""Checks that every variable gets its value from somewhere, and on the way tells witnesses from outer variables."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from graphlaw.language import program as p
from graphlaw.language.source import Diagnostics


def check_safety(
    body: p.Body, needed: Iterable[p.Var], given: Iterable[p.Var], diagnostics: Diagnostics, stands_alone: bool = False
) -> None:
    bound = {variable.name for variable in given}
    waiting = _settle(list(body), bound)
    while extreme := _with_witnesses(waiting, bound):
        extreme.witnesses = tuple(variable for variable in extreme.outer if variable.name not in bound)
        extreme.outer = tuple(variable for variable in extreme.outer if variable.name in bound)
        waiting = _settle(waiting, bound)

    used = (*needed, *(variable for literal in waiting for variable in p.variables_of(literal)))
    if unbound := {variable.name: variable for variable in reversed(used) if variable.name not in bound}:
        # What would follow from an aggregate's result is not to blame if the aggregate cannot run.
        follows = bound | {each.result.name for each in waiting if isinstance(each, p.Aggregation)}
        _settle(waiting, follows)
        causes = [variable for name, variable in unbound.items() if name not in follows]
        _report(causes or unbound.values(), bound, body, diagnostics, stands_alone)

    for literal in body:
        if isinstance(literal, p.Negation):
            check_safety(literal.body, (), literal.outer, diagnostics)
        elif isinstance(literal, p.Aggregation):
            check_safety(literal.body, literal.needed, literal.outer, diagnostics, stands_alone=bool(literal.keys))


def _report(unbound: Collection[p.Var], bound: set[str], body: p.Body, diagnostics: Diagnostics, alone: bool) -> None:
    """Blames the named variables, if there are any: the others may lack a value only because those do."""
    named = [variable for variable in unbound if variable.written not in ("", "_")]
    for variable in named:
        name = variable.written
        if name[0].isupper() and name in diagnostics.unreadable:
            diagnostics.errors += 1  # It is likely a member of an enum that did not parse.
        else:
            advice = "; with 'by', it must be bound after the colon" if alone else _advice(variable, body)
            hint = diagnostics.hint(name, (each for each in bound if "#" not in each)) or advice
            diagnostics.error(variable.span, f"'{name}' has no value here{hint}")
    if unbound and not named:
        variable = max(unbound, key=lambda each: each.written)
        diagnostics.error(variable.span, "'_' has no value here" if variable.written else "this has no value here")


def _advice(variable: p.Var, body: p.Body) -> str:
    for literal in body:
        if any(each.name == variable.name for each in p.variables_of(literal)):
            if isinstance(literal, p.Builtin):
                return f"; '{literal.relation}' only tests values, so bind it by another atom"
            if isinstance(literal, p.Aggregation) and literal.function in ("count", "sum"):
                return f"; to {literal.function} for each of its values, bind it by an atom outside the aggregate"
    if body:
        return "; bind it by a positive atom or by '='"
    return "; a fact has no variables, and a string is written in quotes"


def _settle(waiting: list[p.Literal], bound: set[str]) -> list[p.Literal]:
    """Adds to `bound` all that the literals can bind, and returns those that still cannot run."""
    while True:
        still = []
        for literal in waiting:
            if (variables := p.binds(literal, bound)) is None:
                still.append(literal)
            else:
                bound.update(variable.name for variable in variables)
        if len(still) == len(waiting):
            return still
        waiting = still


def _with_witnesses(waiting: list[p.Literal], bound: set[str]) -> p.Aggregation | None:
    """A `min` or `max` that waits for variables which nothing else will bind."""
    extremes = [each for each in waiting if isinstance(each, p.Aggregation) and each.function in ("min", "max")]
    for candidate in extremes:
        without = bound | {each.result.name for each in extremes if each is not candidate}
        _settle([literal for literal in waiting if literal is not candidate], without)
        if not any(variable.name in without - bound for variable in candidate.outer):
            return candidate
    return None
