"""A compact text form of a graph, for tests and examples. docs/notation.md explains it."""

from graphlaw.formats.notation.printer import to_notation
from graphlaw.formats.notation.reader import read

__all__ = ["read", "to_notation"]
