"""The semi-naive loop: each round runs the rules only from the rows that the last round found."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from graphlaw.datalog.budget import Limits, OverBudget
from graphlaw.datalog.growing import Growing
from graphlaw.datalog.joins import Operation, Rows
from graphlaw.datalog.table import Table
from graphlaw.language.program import Rule

DEEP = 256

Shortcut = Callable[[int, Mapping[str, Rows]], bool]
"""Offered the number of rounds and the recent rows, every DEEP rounds. Says whether it has derived all the rest."""
Choice = Callable[[Mapping[str, Rows]], Mapping[str, Rows]]
"""From the rows that a round found, to those that the next starts from."""


class Trigger(NamedTuple):
    """A rule, run from new rows of one of its atoms."""

    rule: Rule
    head: Growing
    run: Operation
    invents: bool
    """Whether the head can have a value that none of the rule's atoms has."""


class Meter(Protocol):
    work: int

    @property
    def limits(self) -> Limits: ...


def saturate(
    recent: Mapping[str, Rows],
    triggers: Mapping[str, Sequence[Trigger]],
    meter: Meter,
    shortcut: Shortcut | None,
    choose: Choice | None,
) -> None:
    rounds, limits = 0, meter.limits
    recent = {name: rows for name, rows in recent.items() if len(rows)}
    while recent := choose(recent) if choose else recent:
        rounds += 1
        found: dict[str, Rows] = {}
        for name, rows in recent.items():
            for trigger in triggers[name]:
                rule, head, run, _ = trigger
                derives = rule.head.relation
                try:
                    if not (derived := run(rows)) or not (new := head.add(derived)):
                        continue
                    if _excess(trigger, rounds, meter.work, limits):
                        limits = meter.limits  # They grow as inputs are read.
                        if excess := _excess(trigger, rounds, meter.work, limits):
                            raise excess
                except OverBudget as error:
                    raise error.at(rule.span, derives) from None
                found[derives] = (
                    Table.union([found[derives], new], head.width, disjoint=True) if derives in found else new
                )
        recent = found
        if shortcut and not rounds % DEEP and recent and shortcut(rounds, recent):
            return


def _excess(trigger: Trigger, rounds: int, work: int, limits: Limits) -> OverBudget | None:
    if trigger.head.size > (most_rows := limits.invented_rows if trigger.invents else limits.rows):
        return OverBudget.rows(most_rows)
    if rounds > limits.rounds:
        return OverBudget.rounds(limits.rounds)
    return OverBudget.work(limits.work) if trigger.invents and work > limits.work else None
