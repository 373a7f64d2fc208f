"""Limits that stop a rule which would never stop deriving."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphlaw.language.source import RuleError, Span

BASE_ROWS, ROWS_PER_FACT = 20_000_000, 50
BASE_ROUNDS, ROUNDS_PER_FACT = 200_000, 10
TEXT_BYTES = 1 << 29


@dataclass(frozen=True)
class Budget:
    """The most rows in one relation or join, and the most rounds of one recursion or `repeat` phase.

    By default each is a base amount, plus an amount for each row of the largest input read so far.
    """

    rows: int | None = None
    rounds: int | None = None

    def max_rows(self, facts: int) -> int:
        return BASE_ROWS + ROWS_PER_FACT * facts if self.rows is None else self.rows

    def max_rounds(self, facts: int) -> int:
        return BASE_ROUNDS + ROUNDS_PER_FACT * facts if self.rounds is None else self.rounds


class OverBudget(Exception):
    """Says what ran out. The database adds which rule did it."""

    @classmethod
    def rows(cls, limit: int) -> OverBudget:
        return cls(f"needs more than {limit:,} rows; if that is meant, raise --max-rows")

    @classmethod
    def rounds(cls, limit: int) -> OverBudget:
        return cls(f"is still deriving after {limit:,} rounds; if that is meant, raise --max-rounds")

    def at(self, span: Span, relation: str = "") -> RuleError:
        subject = f"this rule for '{relation.partition('/')[0]}'" if relation else "this"
        return RuleError.at(span, f"{subject} {self}")


@contextmanager
def blaming(span: Span, relation: str = "") -> Iterator[None]:
    try:
        yield
    except OverBudget as error:
        raise error.at(span, relation) from None
