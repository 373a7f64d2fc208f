"""Walks the syntax of rule files, to tell what each word stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass

from graphlaw.language import syntax as s
from graphlaw.language.functions import CAST
from graphlaw.language.source import Span

LISTING = re.compile(r"\{\s*(\w+)\s*\(")


def walk(node: object) -> Iterator[object]:
    """The syntax node, or tuple of them, and all that it holds."""
    if isinstance(node, tuple) and not isinstance(node, Span):
        for item in node:
            yield from walk(item)
    elif is_dataclass(node):
        yield node
        if not isinstance(node, s.Word | s.Constant):
            yield from walk(tuple(getattr(node, field.name) for field in fields(node)))


def value_words(node: object) -> Iterator[s.Word]:
    """The words that stand where a variable can."""
    for each in walk(node):
        match each:
            case s.Call(s.Word(name), (value, _)) if name == CAST:
                values: tuple[s.Value | None, ...] = (value,)
            case s.Call():
                values = each.arguments
            case s.Comparison():
                values = (each.left, each.right)
            case s.Aggregate():
                values = each.values
            case s.DecisionRow():
                values = (each.value,)
            case _:
                values = ()
        yield from (value for value in values if isinstance(value, s.Word))


def relations_read(statement: s.Statement) -> set[str]:
    """The relations whose rows, or constructors whose values, a statement uses. Recursion is no use."""
    listed = set(LISTING.findall(statement.doc))
    match statement:
        case s.Clause(heads=heads):
            called = _called((statement.body, *(head.arguments for head in heads)))
            return (listed | called) - ({heads[0].name.text} if len(heads) == 1 else set())
        case s.Subsumption():
            return _called(statement.body)
        case s.Decision():
            return _called((statement.domain, statement.rows)) - {statement.head.name.text}
        case s.Declaration():
            texts = (str(text.value) for text in (statement.message, statement.remedy) if text)
            named = (word.text for word in (*statement.operands, statement.follows, statement.bytes) if word)
            return {*named, *LISTING.findall(" ".join(texts))}
        case s.InputOutput():
            return set() if statement.direction == "input" else {name.text for name in statement.names}
        case s.TypeDeclaration(form=s.TypeForm.OPAQUE):
            return {name.text for name in statement.parts}
        case s.Pass():
            return {statement.when.text} if statement.when else set()
        case s.Export():
            return {name.text for name in statement.names}
        case s.Deprecation():
            return {statement.name.text}
        case s.Phase():
            return set()
        case _:
            return _called(statement)


def _called(node: object) -> set[str]:
    return {each.name.text for each in walk(node) if isinstance(each, s.Call)}
