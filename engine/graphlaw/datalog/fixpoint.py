"""The semi-naive loop: each round runs the rules only from the rows that the last round found."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from graphlaw.datalog.budget import OverBudget
from graphlaw.datalog.growing import Growing
from graphlaw.datalog.joins import Operation, Rows
from graphlaw.datalog.table import Table
from graphlaw.language.program import Rule

DEEP = 256

Shortcut = Callable[[int, Mapping[str, Rows]], bool]
"""Offered the number of rounds and the recent rows, every DEEP rounds. Says whether it has derived all the rest."""


class Trigger(NamedTuple):
    """A rule, run from new rows of one of its atoms."""

    rule: Rule
    head: Growing
    run: Operation


class Limits(Protocol):
    """These grow as inputs are read, so one that seems to be reached is read again."""

    @property
    def max_rows(self) -> int: ...

    @property
    def max_rounds(self) -> int: ...


def saturate(
    recent: Mapping[str, Rows], triggers: Mapping[str, Sequence[Trigger]], limits: Limits, shortcut: Shortcut | None
) -> None:
    rounds = max_rounds = max_rows = 0
    recent = {name: rows for name, rows in recent.items() if len(rows)}
    while recent:
        rounds += 1
        found: dict[str, Rows] = {}
        for name, rows in recent.items():
            for rule, head, run in triggers[name]:
                derives = rule.head.relation
                try:
                    if not (derived := run(rows)) or not (new := head.add(derived)):
                        continue
                    if head.size > max_rows and head.size > (max_rows := limits.max_rows):
                        raise OverBudget.rows(max_rows)
                    if rounds > max_rounds and rounds > (max_rounds := limits.max_rounds):
                        raise OverBudget.rounds(max_rounds)
                except OverBudget as error:
                    raise error.at(rule.span, derives) from None
                found[derives] = (
                    Table.union([found[derives], new], head.width, disjoint=True) if derives in found else new
                )
        recent = found
        if shortcut and not rounds % DEEP and recent and shortcut(rounds, recent):
            return
