"""What an explanation is made of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

END = "end"
"""Stands in place of a phase for the graph that the last one leaves."""


@dataclass(frozen=True)
class Reason:
    """One line of an explanation, with the lines that account for it."""

    text: str
    """A fact or a condition, with its values. Empty for a rule that was tried."""
    holds: bool = True
    note: str = ""
    source: str = ""
    """The rule, table cell or veto, as `file.dl:LINE`."""
    rule: str = ""
    """The text of that rule."""
    phase: str = ""
    """Whose graph this line and those below it are about, where that changes. Otherwise empty."""
    omitted: Literal["", "repeated", "depth"] = ""
    """Why its children are left out, if they are."""
    children: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class Account:
    """The answer to one question."""

    holds: bool
    reasons: tuple[Reason, ...]
    """The proofs of the first few matches, or else the failure in each phase that could have derived one."""
    notes: tuple[str, ...] = ()
