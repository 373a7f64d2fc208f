"""Lays out rule text. Only white space changes, and the author's line breaks stay."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass
from typing import Any, TypeAlias

from graphlaw.language.comments import comments
from graphlaw.language.parser import lark_parser
from graphlaw.language.source import Source
from graphlaw.tooling.lines import Indent, Line, Piece, Stop, render
from graphlaw.tooling.rule_files import parse_whole

STEP = 4
WIDE_GAP = 2
"""Between the columns of a grid or a decision list, and before a `//` comment."""
LAST_RANK = 1 << 30
LINE_ENDS = re.compile(r"[^\S\n]*(\n|/[/*])")

# Rules of the grammar.
BLOCKS = ("pass_", "phase", "decision", "test")
"""Their braces hold statements."""
PREFIXED = ("negation", "unary", "negative")
WITH_MEMBERS = ("enum", "enum_extension", "union")

Tree: TypeAlias = Any
Token: TypeAlias = Any
"""Lark's own types leave every position optional."""


def format_rules(source: Source) -> str:
    """Raises RuleError if the text does not parse."""
    parse_whole(source)
    return render(Layout(source).lines(lark_parser(keep_all_tokens=True).parse(source.text, "file")))


@dataclass
class Level:
    """Where lines start within one statement or one pair of brackets."""

    inside: Indent
    closing: Indent
    """For the closing bracket. Of a statement, its own indent."""
    separator: Indent | None = None
    """For a line that starts with `;` or `|`."""


class Layout:
    def __init__(self, source: Source) -> None:
        self._text = source.text
        self._comments = deque(comments(source))
        self._lines: list[Line] = []
        self._levels = [Level(Indent(), Indent())]
        self._paragraph = 0
        self._end = 0
        """Of the last token or comment."""
        self._gap = 1
        self._stop: Stop | None = None
        """The gap and the stop are those of the next token."""
        self._opening: tuple[Line, int] | None = None
        """The line that the current statement starts, and where its block starts. None if it starts in mid-line."""

    def lines(self, file: Tree) -> list[Line]:
        for statement in file.children:
            self._statement(statement, 0)
        self._comments_before(len(self._text))
        return self._lines

    # Trees

    def _statement(self, tree: Tree, block: int) -> None:
        indent = self._levels[-1].inside
        self._comments_before(tree.meta.start_pos)
        self._opening = (self._lines[-1], block) if self._break_before(tree.meta.start_pos, indent) else None
        self._levels.append(Level(indent + STEP, indent))
        self._tree(tree)
        self._levels.pop()

    def _tree(self, tree: Tree) -> None:
        if tree.data == "grid":
            self._grid(tree)
        elif tree.data == "heads":
            self._heads(tree)
        else:
            in_block = False
            for child in filter(None, tree.children):
                if isinstance(child, str):
                    self._token(child, tree.data)
                    in_block = in_block or (child == "{" and tree.data in BLOCKS)
                elif in_block:
                    self._statement(child, tree.meta.start_pos)
                else:
                    self._tree(child)

    def _heads(self, heads: Tree) -> None:
        """Heads stand under each other. The arguments of the first may line up with those of its neighbours."""
        level = self._levels[-1]
        level.inside = level.closing
        first, *others = heads.children
        for rank, child in enumerate(first.children):
            if rank > 2 and not isinstance(child, str):
                self._stop = self._optional_stop(first.children[0], rank, child.meta.start_pos)
            self._node(child, "call")
        for child in others:
            self._node(child, "heads")
        level.inside = level.closing + STEP

    def _grid(self, grid: Tree) -> None:
        opening, *cells, closing = grid.children
        rows: list[list[Tree]] = []
        for cell in cells:
            if not rows or rows[-1][-1].meta.end_line != cell.meta.line:
                rows.append([])
            rows[-1].append(cell)
        has_heading = len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1
        self._token(opening, "grid")
        for row in rows:
            for position, cell in enumerate(row):
                self._comments_before(cell.meta.start_pos)
                self._gap = WIDE_GAP if position else 1
                if opening.line != cell.meta.line == row[0].meta.line:
                    self._stop = Stop(opening.start_pos, position + (has_heading and row is rows[0]))
                self._tree(cell)
        self._token(closing, "grid")

    def _node(self, node: Tree | Token, parent: str) -> None:
        if isinstance(node, str):
            self._token(node, parent)
        else:
            self._tree(node)

    # Tokens

    def _token(self, token: Token, parent: str) -> None:
        self._comments_before(token.start_pos)
        self._break_before(token.start_pos, self._indent(token, parent))
        piece = Piece(str(token), self._gap, self._stop, was_padded=token.start_pos - self._end > 1)
        if _hugs_left(token, parent) and not self._text.endswith("->", 0, self._end):
            piece.gap = 0
        elif parent == "row" and token in ("if", "otherwise"):
            piece.gap = WIDE_GAP
            if self._opening and self._opening[0] is self._lines[-1]:
                piece.stop = Stop(self._opening[1], LAST_RANK)
        elif (token == ":-" or _starts_members(token, parent)) and self._more_follows(token):
            piece.stop = self._optional_stop(token[-1], LAST_RANK, token.start_pos)
        self._add(piece, token.end_pos)
        self._gap, self._stop = 0 if _hugs_right(token, parent) else 1, None
        self._nest(token, parent, piece)

    def _optional_stop(self, kind: str, rank: int, start: int) -> Stop | None:
        """Shared by the first lines of the statements of one paragraph."""
        if self._opening and self._opening[0] is self._lines[-1] and "\n" not in self._text[self._end : start]:
            return Stop((str(kind), self._opening[1], self._paragraph), rank, optional=True)
        return None

    def _indent(self, token: Token, parent: str) -> Indent:
        level = self._levels[-1]
        if token in (")", "}") or (token == "{" and parent in (*BLOCKS, "grid")):
            return level.closing
        return level.separator if level.separator and token in (";", "|") else level.inside

    def _nest(self, token: Token, parent: str, piece: Piece) -> None:
        """Lines hang under what follows a bracket on its line. If nothing does, they are indented by a step."""
        level, here = self._levels[-1], Indent(0, piece)
        if token in (")", "}"):
            self._levels.pop()
        elif token == "{" and parent in (*BLOCKS, "grid"):
            self._levels.append(Level(level.closing + STEP, level.closing))
        elif token in ("(", "{"):
            indent = self._lines[-1].indent
            hanging = Level(here + 1 + self._gap, here, here)
            self._levels.append(hanging if self._more_follows(token) else Level(indent + STEP, indent))
        elif ((parent, token) == ("row", "if") or _starts_members(token, parent)) and self._more_follows(token):
            level.inside, level.separator = here + (len(token) + 1), here + (len(token) - 1)

    def _more_follows(self, token: Token) -> bool:
        return not LINE_ENDS.match(self._text, token.end_pos)

    # Lines

    def _comments_before(self, offset: int) -> None:
        while self._comments and self._comments[0].start < offset:
            comment = self._comments.popleft()
            self._paragraph += self._break_before(comment.start, self._levels[-1].inside)
            self._add(Piece(comment.text, WIDE_GAP if comment.text.startswith("//") else 1), comment.end)
            self._gap = max(self._gap, 1)

    def _break_before(self, offset: int, indent: Indent) -> bool:
        """Starts a line if the author did. Several blank lines become one."""
        breaks = self._text.count("\n", self._end, offset)
        if self._lines and not breaks:
            return False
        if self._lines and breaks > 1:
            self._lines.append(Line(Indent()))
            self._paragraph += 1
        self._lines.append(Line(indent))
        self._end = offset
        return True

    def _add(self, piece: Piece, end: int) -> None:
        pieces = self._lines[-1].pieces
        piece.gap = piece.gap if pieces else 0
        pieces.append(piece)
        self._end = end


def _starts_members(token: Token, parent: str) -> bool:
    return parent in WITH_MEMBERS and token in ("=", "+=")


def _hugs_left(token: Token, parent: str) -> bool:
    if token == "(":
        return parent != "group"
    return token in (",", ")", ".") or (token, parent) in ((":", "column"), (":", "parameter"), ("}", "choice"))


def _hugs_right(token: Token, parent: str) -> bool:
    if token in ("!", "-"):
        return parent in PREFIXED
    return token == "(" or (token, parent) in (("{", "choice"), (".", "override_phase"))
