"""Lines of tokens, whose columns are worked out only when all lines are known."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len


class Stop(NamedTuple):
    """Pieces with the same stop start equally far into their lines."""

    group: Hashable
    rank: int
    """Along a line, ranks rise."""
    optional: bool = False
    """It counts only if the author has padded one of its pieces."""


@dataclass(eq=False)
class Piece:
    """A token or a comment."""

    text: str
    gap: int
    """The spaces before it."""
    stop: Stop | None = None
    was_padded: bool = False
    column: int = 0


@dataclass(frozen=True)
class Indent:
    """So many columns right of a piece on an earlier line, or else of the margin."""

    spaces: int = 0
    anchor: Piece | None = None

    def __add__(self, spaces: int) -> Indent:
        return Indent(self.spaces + spaces, self.anchor)

    @property
    def column(self) -> int:
        return self.spaces + (self.anchor.column if self.anchor else 0)


@dataclass(eq=False)
class Line:
    indent: Indent
    pieces: list[Piece] = field(default_factory=list)

    def place(self, column: int) -> None:
        for piece in self.pieces:
            piece.column = column + piece.gap
            column = piece.column + cell_len(piece.text)

    @property
    def ends_in_comment(self) -> bool:
        return len(self.pieces) > 1 and self.pieces[-1].text.startswith("//")

    def __str__(self) -> str:
        return (" " * self.indent.column + "".join(" " * piece.gap + piece.text for piece in self.pieces)).rstrip()


def render(lines: Sequence[Line]) -> str:
    columns: dict[Stop, list[tuple[Line, Piece]]] = defaultdict(list)
    for line in lines:
        for piece in line.pieces:
            if piece.stop:
                columns[piece.stop].append((line, piece))
    for stop in sorted(columns, key=lambda stop: stop.rank):
        if not stop.optional or any(piece.was_padded for _, piece in columns[stop]):
            for line, _ in columns[stop]:
                line.place(0)
            _align([piece for _, piece in columns[stop]])
    for line in lines:
        line.place(line.indent.column)
    for commented, run in groupby(lines, key=lambda line: line.ends_in_comment):
        if commented:
            _align([line.pieces[-1] for line in run])
    return "".join(f"{line}\n" for line in lines)


def _align(pieces: Sequence[Piece]) -> None:
    rightmost = max(piece.column for piece in pieces)
    for piece in pieces:
        piece.gap += rightmost - piece.column
