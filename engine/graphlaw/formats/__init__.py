"""One package for each file format: each reads a file to a Graph, and writes one where it can. Knows no rules."""

from graphlaw.formats.storage import dumps, load, loads, save

__all__ = ["dumps", "load", "loads", "save"]
