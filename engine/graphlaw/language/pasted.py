"""Reads a constructed value as `query` prints it: `buffer_of(conv/relu, 0)`, with no quotes around the names."""

from __future__ import annotations

import re

from graphlaw.language.comments import code_only
from graphlaw.language.program import Relation, Role
from graphlaw.language.scope import Scope

NUMBER, TEXT = r"(-?\d+)", r'([^"()]+?)'


def with_quotes(question: str, scope: Scope) -> str:
    """A word that the question also has outside such values stays a variable."""
    constructors = {name: each for name, each in scope.relations.items() if each.role is Role.CONSTRUCTOR}
    patterns = {name: _pattern(each) for name, each in constructors.items()}
    rest = question
    for pattern in patterns.values():
        rest = pattern.sub("", rest)
    variables = set(re.findall(r"\w+\b(?!\s*\()", code_only(rest)))

    def quoted(match: re.Match[str]) -> str:
        name, *values = match.groups()[1:]
        arguments = (
            value if column.type.base == "number" or value in variables else '"' + value.replace("\\", "\\\\") + '"'
            for value, column in zip(values, constructors[name].columns, strict=False)
        )
        return f"{name}({', '.join(arguments)})"

    for pattern in patterns.values():
        question = pattern.sub(quoted, question)
    return question


def _pattern(constructor: Relation) -> re.Pattern[str]:
    """The whole value may stand in quotes, as a node's name does."""
    arguments = ", ".join(NUMBER if column.type.base == "number" else TEXT for column in constructor.columns[:-1])
    return re.compile(rf'("?)\b({re.escape(constructor.name)})\({arguments}\)\1')
