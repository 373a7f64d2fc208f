"""Applies a phase's actions to a graph, all or nothing. Knows no rules."""

from graphlaw.rewrite.changes import Edit, edits
from graphlaw.rewrite.request import ACTIONS, Conflict
from graphlaw.rewrite.rewriter import apply

__all__ = ["ACTIONS", "Conflict", "Edit", "apply", "edits"]
