"""What came of one file among many."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from graphlaw.analysis.coverage import Coverage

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
    coverage: Coverage | None = field(default=None, compare=False)
    """From `check_files`: what was checked."""
    copies: tuple[str, ...] = ()
    """From `check_files`, in a stage dump: the names of its copies."""
    lines: Mapping[str, int] | None = field(default=None, repr=False, compare=False)
    """Internal: the lines of the findings' nodes, where they are known."""
