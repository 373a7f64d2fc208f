"""Multiplies out `;`, up to a limit, since the result can be exponentially larger than what was written."""

from __future__ import annotations

from itertools import chain, product
from math import prod

from graphlaw.language import syntax as s

MAX_ALTERNATIVES = 1024
MAX_CONDITIONS = 256

Conjunction = tuple[s.Call | s.Comparison | s.Not, ...]


class TooLarge(Exception):
    """Names the limit that a rule is past."""


def alternatives(condition: s.Condition | None) -> list[Conjunction]:
    """The disjunctive normal form. A negation stays one condition."""
    if condition is None:
        return [()]
    count, longest = _size(condition)
    if count > MAX_ALTERNATIVES:
        raise TooLarge(f"{MAX_ALTERNATIVES:,} alternatives once ';' is multiplied out")
    if longest > MAX_CONDITIONS:
        raise TooLarge(f"{MAX_CONDITIONS} conditions in one alternative")
    return _expand(condition)


def _size(condition: s.Condition) -> tuple[int, int]:
    """How many alternatives there are, and how long the longest is."""
    if not isinstance(condition, s.And | s.Or):
        return 1, 1
    counts, lengths = zip(*map(_size, condition.parts), strict=True)
    if isinstance(condition, s.Or):
        return sum(counts), max(lengths)
    return min(prod(counts[: MAX_CONDITIONS + 1]), MAX_ALTERNATIVES + 1), sum(lengths)


def _expand(condition: s.Condition) -> list[Conjunction]:
    match condition:
        case s.Or():
            return [each for part in condition.parts for each in _expand(part)]
        case s.And():
            return [tuple(chain(*choice)) for choice in product(*map(_expand, condition.parts))]
        case _:
            return [(condition,)]
