"""Spelling hints among the names of a graph, which may number a million."""

from bisect import bisect
from collections.abc import Iterable

from graphlaw.errors import did_you_mean

_NEIGHBOURS = 1000


def name_hint(word: str, names: Iterable[str]) -> str:
    """Like `did_you_mean`, but weighs only the names that start or end most like the word."""
    forwards = [name for name in names if name.isprintable()]
    backwards = _nearest(word[::-1], [name[::-1] for name in forwards])
    return did_you_mean(word, [*_nearest(word, forwards), *(name[::-1] for name in backwards)])


def _nearest(word: str, names: list[str]) -> list[str]:
    ordered = sorted(names)
    place = bisect(ordered, word)
    return ordered[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]
