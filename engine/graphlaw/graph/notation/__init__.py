"""A compact text form of a graph, for tests and examples. docs/notation.md explains it."""

from graphlaw.graph.notation.printer import to_notation
from graphlaw.graph.notation.reader import read

__all__ = ["read", "to_notation"]
