"""What the reader of a file format hands over."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphlaw.graph.model import Counts, Graph
from graphlaw.graph.schema import ModelDef
from graphlaw.graph.sources import Sources
from graphlaw.graph.steps import Steps


class Trace(NamedTuple):
    """What a converting reader knows of its ops, graph after graph."""

    names: Sequence[str]
    made_up: Sequence[bool]
    functions: Sequence[str]
    """One for each graph."""


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    """What a reader makes of a file."""

    model: ModelDef | bytes
    """Parsed, or still encoded."""
    format: str
    counts: Counts | None = None
    """Of the file, where they differ from those of the model."""
    notes: tuple[str, ...] = ()
    find_steps: Callable[[Graph], Steps | None] | None = None
    """Called if the caller names no nodes to keep."""
    only_steps: bool = False
    """The file names its steps, so what they do not need is not even loaded."""
    producers: Mapping[str, str] = field(default_factory=dict)
    """The node of the root graph that makes each tensor, where a format gives tensors names of their own."""
    lines: Sequence[int] = ()
    """For messages: the line of each op, graph after graph."""
    locate: Callable[[Sources], Sequence[int]] | None = None
    """Finds those lines afterwards, where the parser does not give them."""
    trace: Trace | None = None
    """None if the ops are the file's own."""
