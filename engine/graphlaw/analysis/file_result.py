"""What came of one file among many."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class FileResult(Generic[Item]):
    path: str
    items: list[Item] = field(default_factory=list)
    """Its findings, or its rows."""
    error: str = ""
    """Why the file could not be used. Empty if it could."""
    notes: tuple[str, ...] = ()
    """What the reader chose, and what the format leaves unknown."""
    graph_name: str = ""
    """The name of its root graph."""
