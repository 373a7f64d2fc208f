"""Breaks names into lines for a drawing. They are set in a fixed-width font, so their size is known without one."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from graphlaw.report.text import printable

COLUMNS, MAX_LINES = 26, 8
CELL_WIDTH, LINE_HEIGHT = 7.25, 15
"""In pixels, at the size that page.css sets."""
_BREAKS = tuple(map(re.compile, ("(?<=[/ ])", "(?<=[_.:-])(?![_.:-])", "(?<=[a-z])(?=[A-Z])")))
"""A line ends after a scope if it can, or else after a separator, or else before a capital."""


class Size(NamedTuple):
    width: int
    height: int


@lru_cache(maxsize=4096)
def wrapped(name: str) -> tuple[str, ...]:
    """Only a name of more than `MAX_LINES` lines loses its middle."""
    lines = [""]
    for piece in _pieces(printable(name).replace("\t", "\\t"), 0):
        if cell_len(lines[-1] + piece) > COLUMNS:
            lines.append("")
        lines[-1] += piece
    if len(lines) > MAX_LINES:
        lines[MAX_LINES // 2 - 1 : -MAX_LINES // 2] = ["…"]
    return tuple(lines)


def size_of(*lines: str) -> Size:
    """Widths come in a few steps, so that many drawings share a layout."""
    cells = max(map(cell_len, lines))
    columns = next((step for step in (14, 20) if cells <= step), max(cells, COLUMNS))
    return Size(round(CELL_WIDTH * columns), LINE_HEIGHT * len(lines))


def _pieces(text: str, level: int) -> list[str]:
    if cell_len(text) <= COLUMNS:
        return [text]
    if level == len(_BREAKS):
        return chop_cells(text, COLUMNS)
    return [piece for part in _BREAKS[level].split(text) for piece in _pieces(part, level + 1)]
