"""The graph model. Knows no file format and no rule."""

from graphlaw.graph.model import Graph

__all__ = ["Graph"]
