"""Finds, or changes, every name that a piece of syntax mentions."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from enum import Enum, auto
from functools import cache
from operator import is_
from typing import Any, TypeVar

from graphlaw.language import syntax as s
from graphlaw.language.functions import CAST
from graphlaw.language.source import Span

Node = TypeVar("Node")


class Kind(Enum):
    RELATION = auto()
    """Or a constructor, or a function."""
    TYPE = auto()
    VALUE = auto()
    """A variable or an enum member."""
    OTHER = auto()
    """A column, a pass, a phase, a severity or an algorithm."""


Change = Callable[[Kind, s.Word], str]

LISTING = re.compile(r"(?<=\{)\s*(\w+)(?=\s*\()")
TEXT_FIELDS = ("doc", "message", "remedy")
RELATION_FIELDS = ("name", "names", "operands", "follows", "bytes", "when", "findings", "refusals")
OTHER_FIELDS = ("severity", "algorithm", "neighbour", "phase", "passes")
NAME_NO_RELATION = (s.Column, s.Pass, s.Phase, s.OverridePass, s.Parameter, s.ParamStep, s.Algorithm, s.Operand)


def mentions(node: object, *kinds: Kind) -> list[s.Word]:
    """A relation that a message lists is placed at the message."""
    found: list[s.Word] = []

    def note(kind: Kind, word: s.Word) -> str:
        found.extend([word] if kind in kinds else [])
        return word.text

    renamed(node, note)
    return found


def renamed(node: Node, change: Change) -> Node:
    """With each word as `change` spells it."""
    result: Node = _renamed(node, change, Kind.VALUE)
    return result


def defined(statement: s.Statement) -> list[s.Word]:
    """The relations, types and members that a statement declares, gives rows to or takes rows from."""
    match statement:
        case s.Clause():
            return [head.name for head in statement.heads]
        case s.Decision():
            return [statement.head.name]
        case s.Subsumption():
            return [statement.weaker.name]
        case s.Veto():
            return [statement.pattern.name]
        case s.TypeDeclaration():
            return [statement.name, *members(statement)]
        case s.InputOutput(direction="input"):
            return list(statement.names)
        case (
            s.Declaration() | s.Deprecation() | s.Facts() | s.OverrideRelation() | s.OverrideCell() | s.OverrideCells()
        ):
            return [statement.name]
    return []


def members(statement: s.Statement) -> tuple[s.Word, ...]:
    if isinstance(statement, s.TypeDeclaration) and statement.form in (s.TypeForm.ENUM, s.TypeForm.MORE_MEMBERS):
        return statement.parts
    return ()


def _renamed(node: Any, change: Change, kind: Kind) -> Any:
    """What has not changed stays the same object."""
    form: type = type(node)
    if form is s.Word:
        return node if (text := change(kind, node)) == node.text else s.Word(text, node.span)
    if form is tuple:
        items = tuple([_renamed(item, change, kind) for item in node])
        return node if all(map(is_, items, node)) else items
    changed = {name: new for name in _fields(form) if (new := _field(node, name, change)) is not getattr(node, name)}
    return replace(node, **changed) if changed else node


@cache
def _fields(form: type) -> list[str]:
    """Those that may hold a name."""
    return [each.name for each in fields(form) if each.name != "span"] if is_dataclass(form) else []


def _field(parent: Any, field: str, change: Change) -> Any:
    if not (value := getattr(parent, field)) or isinstance(parent, s.Constant):
        return value
    if field in TEXT_FIELDS and isinstance(value, s.Constant):
        text = _listed(str(value.value), value.span, change)
        return value if text == value.value else replace(value, value=text)
    if field in TEXT_FIELDS:
        return _listed(value, parent.span, change)
    if field == "arguments" and parent.name.text == CAST and len(value) == 2:
        return _renamed(value[0], change, Kind.VALUE), _renamed(value[1], change, Kind.TYPE)
    return _renamed(value, change, _kind(parent, field))


def _listed(text: str, span: Span, change: Change) -> str:
    return LISTING.sub(lambda match: change(Kind.RELATION, s.Word(match[1], span)), text)


def _kind(parent: object, field: str) -> Kind:
    if isinstance(parent, s.TypeDeclaration) and field == "parts":
        return Kind.VALUE if members(parent) else Kind.RELATION if parent.form is s.TypeForm.OPAQUE else Kind.TYPE
    if isinstance(parent, s.TypeDeclaration) or field == "type":
        return Kind.TYPE
    if field in OTHER_FIELDS or (field == "name" and isinstance(parent, NAME_NO_RELATION)):
        return Kind.OTHER
    return Kind.RELATION if field in RELATION_FIELDS else Kind.VALUE
