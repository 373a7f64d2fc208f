"""The values that a caller gives to a policy's `.param`s."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from numbers import Integral
from typing import NamedTuple

from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.language.functions import TRUTH
from graphlaw.language.source import Source, Span
from graphlaw.language.types import NUMBER, Type

Params = Mapping[str, int | str]


class Typed(str):
    """A value as it was typed on a command line, where a number is text too."""


class Parameter(NamedTuple):
    name: str
    type: Type
    default: int | str
    span: Span
    files: frozenset[str]
    """The paths of the files that declare it or may use it. In any other, its name is that of a variable."""
    in_questions: bool

    def is_known_in(self, source: Source) -> bool:
        return source.path in self.files or (self.in_questions and source.path == "<query>")

    def checked(self, value: object) -> int | str:
        if self.type.base != NUMBER.base:
            if isinstance(value, str) and (not self.type.members or value in self.type.members):
                return str(value)
        elif isinstance(number := _number(value), Integral) and -1 << 63 <= int(number) < 1 << 63:
            return int(number)
        kind = "a whole number of 64 bits" if self.type.base == NUMBER.base else "a string"
        wanted = f"one of {', '.join(self.type.members)}" if self.type.members else kind
        raise GraphlawError(f"the parameter '{self.name}' is {wanted}, unlike {value!r}")


def checked_params(given: object, declared: Mapping[str, Parameter]) -> dict[str, int | str]:
    if not isinstance(given, Mapping):
        raise GraphlawError(f'params are a dict, as in {{"limit": 10}}, not {type(given).__name__}')
    for name in given:
        if name not in declared:
            hint = did_you_mean(str(name), declared) or f"; it has {', '.join(declared) or 'none'}"
            raise GraphlawError(f"the policy has no parameter {name!r}{hint}")
    return {name: declared[name].checked(value) for name, value in given.items()}


def _number(value: object) -> object:
    if not isinstance(value, Typed):
        return value
    with contextlib.suppress(ValueError):
        return int(value, 0 if "0x" in value or "0b" in value else 10)
    return TRUTH.get(value)
