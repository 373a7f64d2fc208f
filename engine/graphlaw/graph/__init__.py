"""The graph model and its file formats. Knows no rules."""

from graphlaw.graph.model import Graph
from graphlaw.graph.storage import dumps, load, loads, save

__all__ = ["Graph", "dumps", "load", "loads", "save"]
