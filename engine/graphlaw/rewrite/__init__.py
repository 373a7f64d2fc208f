"""Applies a phase's actions to a graph, all or nothing. Knows no rules."""

from typing import TYPE_CHECKING

from graphlaw.rewrite.request import ACTIONS, Conflict
from graphlaw.rewrite.rewriter import apply

if TYPE_CHECKING:
    from graphlaw.rewrite.changes import Edit, edits

__all__ = ["ACTIONS", "Conflict", "Edit", "apply", "edits"]


def __getattr__(name: str) -> object:
    """Defining the kinds of edit takes as long as rewriting a small graph, and most runs list none."""
    if name not in ("Edit", "edits"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from graphlaw.rewrite import changes

    return getattr(changes, name)
