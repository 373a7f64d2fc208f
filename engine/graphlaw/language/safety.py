"""Checks that every variable gets its value from somewhere, and on the way tells witnesses from outer variables."""

from __future__ import annotations

from collections.abc import Iterable

from graphlaw.errors import did_you_mean
from graphlaw.language import program as p
from graphlaw.language.source import Diagnostics


def check_safety(body: p.Body, needed: Iterable[p.Var], given: Iterable[p.Var], diagnostics: Diagnostics) -> None:
    bound = {variable.name for variable in given}
    waiting = _settle(list(body), bound)
    while extreme := _with_witnesses(waiting, bound):
        extreme.witnesses = tuple(variable for variable in extreme.outer if variable.name not in bound)
        extreme.outer = tuple(variable for variable in extreme.outer if variable.name in bound)
        waiting = _settle(waiting, bound)

    used = (*needed, *(variable for literal in waiting for variable in p.variables_of(literal)))
    unbound = {variable.name: variable for variable in reversed(used) if variable.name not in bound}
    known = {name for name in bound if "#" not in name}
    for variable in unbound.values():
        if variable.written == "_":
            diagnostics.error(variable.span, "'_' has no value here")
        elif variable.written[:1].isupper() and variable.written in diagnostics.unreadable:
            diagnostics.errors += 1  # It is likely a member of an enum that did not parse.
        elif variable.written:
            hint = did_you_mean(variable.written, known) or "; bind it by a positive atom or by '='"
            diagnostics.error(variable.span, f"'{variable.written}' has no value here{hint}")
    if unbound and not any(variable.written for variable in unbound.values()):
        diagnostics.error(next(iter(unbound.values())).span, "this has no value here")

    for literal in body:
        if isinstance(literal, p.Negation):
            check_safety(literal.body, (), literal.outer, diagnostics)
        elif isinstance(literal, p.Aggregation):
            results = (*literal.witnesses, literal.target) if literal.target else ()
            check_safety(literal.body, results, literal.outer, diagnostics)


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
