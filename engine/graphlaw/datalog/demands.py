"""What a body needs in order to have any solution, which can be tested without a join."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from graphlaw.language import program as p


class Demand(NamedTuple):
    """The atom's relation has a row, and has one of the listed constants in each of those columns."""

    atom: p.Atom
    beside: p.Body
    columns: list[tuple[int, tuple[p.Const, ...]]]


@lru_cache(maxsize=1 << 14)
def demands(body: p.Body) -> tuple[Demand, ...]:
    """In written order. A count or a sum has a value even without a solution, so its body demands nothing."""
    options = {literal.variable.name: literal.options for literal in body if isinstance(literal, p.OneOf)}
    found: list[Demand] = []
    for literal in body:
        if isinstance(literal, p.Atom):
            columns = [
                (position, (term,) if isinstance(term, p.Const) else options[term.name])
                for position, term in enumerate(literal.arguments)
                if isinstance(term, p.Const) or options.get(term.name)
            ]
            found.append(Demand(literal, body, columns))
        elif isinstance(literal, p.Aggregation) and (literal.keys or literal.function in ("min", "max")):
            found += demands(literal.body)
    return tuple(found)
