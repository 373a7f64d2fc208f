"""The way back from a node to the file that it was read from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from graphlaw.graph.model import Ids, Mask


class Source(NamedTuple):
    name: str
    """As the file has it. Empty if the file gives none."""
    function: str
    """The function or subgraph of the file that holds the node. Empty for the main graph."""
    line: int
    """The line of the node's name. 0 if it is unknown, or the file is binary or packed."""
    made_up: bool
    """The file has no such node: the reader made it for an argument, a weight or the results."""


@dataclass(frozen=True, eq=False)
class Sources:
    """Columns over the nodes as they were read, which no rewrite changes. Most are shared with the Graph."""

    names: Sequence[str]
    graph_of: Ids
    functions: Sequence[str]
    """By the number that a graph had when it was read."""
    made_up: Mask
    lines: Ids

    def of(self, node: int) -> Source | None:
        if node >= len(self.names):
            return None
        function = self.functions[self.graph_of[node]]
        return Source(self.names[node], function, int(self.lines[node]), bool(self.made_up[node]))
