"""Where the time of an evaluation went."""

from __future__ import annotations

from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from time import perf_counter
from typing import TypeVar

from graphlaw.language.source import Span

Result = TypeVar("Result", bound=Sized)


@dataclass
class Cost:
    """Of one rule, or of reading or computing one relation, over every evaluation."""

    relation: str
    span: Span
    rows: int = 0
    rounds: int = 0
    seconds: float = 0.0
    """Without the time spent on the relations that it reads."""
    order: tuple[str, ...] = ()
    """The conditions, in the order in which they last ran."""


@dataclass
class Profile:
    """What each rule and input has cost so far."""

    costs: dict[tuple[str, Span], Cost] = field(default_factory=dict)
    _accounted: float = 0.0

    def cost(self, relation: str, span: Span) -> Cost:
        return self.costs.setdefault((relation, span), Cost(relation, span))

    def measure(self, cost: Cost, work: Callable[[], Result]) -> Result:
        start, accounted = perf_counter(), self._accounted
        result = work()
        own = perf_counter() - start - (self._accounted - accounted)
        self._accounted += own
        cost.seconds += own
        cost.rounds += 1
        cost.rows += len(result)
        return result
