"""Checks what callers pass, so that a slip gets a message and no traceback from deep inside."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from graphlaw.analysis.facts.inputs import input_named
from graphlaw.datalog.given import Value
from graphlaw.errors import GraphlawError
from graphlaw.files import StrPath
from graphlaw.graph import Graph
from graphlaw.language.policy import Policy
from graphlaw.language.program import Relation

FactSource = Mapping[str, Iterable[Sequence[Value] | Mapping[str, Value]]] | StrPath
"""Rows by relation, or a file of them."""
FactSources = FactSource | Iterable[FactSource]
Given = TypeVar("Given")


def a_graph(value: object) -> Graph:
    if isinstance(value, Graph):
        return value
    if isinstance(getattr(value, "graph", None), Graph):
        raise GraphlawError(f"expected a Graph, not a {type(value).__name__}; pass its .graph")
    raise _unlike("a Graph", value, "; graphlaw.load(path) and graphlaw.loads(text) give one")


def of_kind(value: Given, kind: Any, expected: str) -> Given:
    if not isinstance(value, kind):
        raise _unlike(expected, value)
    return value


def paths_in(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    listed: Iterable[Any] = paths if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    return [of_kind(path, str | PathLike, "the path of a file or folder") for path in listed]


def given_facts(sources: FactSources, policies: Sequence[Policy]) -> dict[str, list[Sequence[Value]]]:
    """The rows of all sources, by relation. Each relation must be an input of one of the policies."""
    many = isinstance(sources, Iterable) and not isinstance(sources, str | Mapping)
    listed: Any = sources if many else [sources]
    facts: dict[str, list[Sequence[Value]]] = {}
    for source in listed:
        if isinstance(source, str | PathLike):
            from graphlaw.tooling.given_facts import read_facts

            source = read_facts(Path(source), policies)
        for name, rows in of_kind(source, Mapping, "facts as {relation: rows} or as a file").items():
            relation = input_named(str(name), policies)
            rows = of_kind(rows, Iterable, f"a list of rows for '{name}'")
            facts.setdefault(name, []).extend(_row(row, relation) for row in rows)
    return facts


def _row(row: Any, relation: Relation) -> Sequence[Value]:
    """A row may name its columns, as those of `query` do. Further keys are ignored."""
    names = [column.name for column in relation.columns]
    if isinstance(row, Mapping) and all(name in row for name in names):
        return [row[name] for name in names]
    if isinstance(row, str | Mapping) or not isinstance(row, Iterable):
        raise _unlike(f"a row of '{relation.name}' as [{', '.join(names)}]", row)
    return tuple(row)


def _unlike(expected: str, value: object, hint: str = "") -> GraphlawError:
    return GraphlawError(f"expected {expected}, not {reprlib.repr(value)} ({type(value).__name__}){hint}")
