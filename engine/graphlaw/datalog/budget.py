"""Limits that stop a rule which would never stop deriving."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from graphlaw.language.source import RuleError, Span

ROWS_PER_FACT, ROUNDS_PER_FACT = 50, 10
TEXT_BYTES = 1 << 29


class Limits(NamedTuple):
    """Only a recursive rule that computes new values can go on for ever, so two limits are for such a rule alone."""

    rows: int
    """In one relation, or held at once by a rule."""
    joined_rows: int
    """Out of the joins of one run of a rule."""
    rounds: int
    """Of one recursion."""
    invented_rows: int
    """In the relation of such a rule."""
    work: int
    """Rows out of all steps of its recursion, which stops one whose rounds get ever longer."""


@dataclass(frozen=True)
class Budget:
    """The most rows in one relation or join, and the most rounds of one recursion or `repeat` phase.

    By default each is the back end's base amount, plus an amount for each row of the largest input read so far.
    """

    rows: int | None = None
    rounds: int | None = None

    def limits(self, base: Limits, facts: int) -> Limits:
        invented_rows = base.invented_rows + ROWS_PER_FACT * facts
        growth = max(invented_rows, self.rows or 0) / base.invented_rows
        return Limits(
            rows=base.rows + ROWS_PER_FACT * facts if self.rows is None else self.rows,
            joined_rows=int(base.joined_rows * growth) if self.rows is None else self.rows,
            rounds=base.rounds + ROUNDS_PER_FACT * facts if self.rounds is None else self.rounds,
            invented_rows=invented_rows if self.rows is None else self.rows,
            work=int(base.work * growth),
        )


class OverBudget(Exception):
    """Says what ran out. The database adds which rule did it."""

    @classmethod
    def rows(cls, limit: int) -> OverBudget:
        return cls(f"needs more than {limit:,} rows; if that is meant, raise --max-rows")

    @classmethod
    def rounds(cls, limit: int) -> OverBudget:
        return cls(f"is still deriving after {limit:,} rounds; if that is meant, raise --max-rounds")

    @classmethod
    def work(cls, limit: int) -> OverBudget:
        return cls(f"is still deriving after working through {limit:,} rows; if that is meant, raise --max-rows")

    def at(self, span: Span, relation: str = "") -> RuleError:
        subject = f"this rule for '{relation.partition('/')[0]}'" if relation else "this"
        return RuleError.at(span, f"{subject} {self}")


class Overflow(OverBudget):
    """A join is too large to be held at once, though it may be done in slices."""

    def __init__(self, size: int) -> None:
        super().__init__(f"needs a join of {size:,} rows")
        self.size = size


@contextmanager
def blaming(span: Span, relation: str = "") -> Iterator[None]:
    try:
        yield
    except OverBudget as error:
        raise error.at(span, relation) from None
