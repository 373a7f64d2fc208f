"""What the reader of a file format hands over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graphlaw.graph.model import Counts
from graphlaw.graph.schema import ModelDef


@dataclass(frozen=True)
class Reading:
    model: ModelDef | bytes
    """Parsed, or still encoded."""
    format: str
    counts: Counts | None = None
    """Of the file, where they differ from those of the model."""
    notes: tuple[str, ...] = ()
    default_keep: tuple[str, ...] = ()
    """The nodes to keep if the caller names none. Empty to keep all."""
    default_keep_notes: tuple[str, ...] = ()
    """Further notes, for when `default_keep` applies."""
    producers: Mapping[str, str] = field(default_factory=dict)
    """The node of the root graph that makes each tensor, where a format gives tensors names of their own."""
    lines: Sequence[int] = ()
    """For messages: the line of each op, graph after graph."""
