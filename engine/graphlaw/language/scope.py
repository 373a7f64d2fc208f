"""The names that a policy declares. A compiled policy holds these, and so needs nothing of the syntax to load."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING

from graphlaw.errors import did_you_mean
from graphlaw.language.functions import TRUTH
from graphlaw.language.parameters import Parameter
from graphlaw.language.program import Relation, Role
from graphlaw.language.source import Diagnostics
from graphlaw.language.types import NUMBER, SYMBOL, Type

if TYPE_CHECKING:
    from graphlaw.language.syntax import Word


@dataclass(eq=False, repr=False)
class Types:
    """The declared types."""

    named: dict[str, Type] = field(default_factory=lambda: {"number": NUMBER, "symbol": SYMBOL})
    declared: set[str] = field(default_factory=set)
    """With those whose declaration has an error."""
    label_relations: dict[str, str] = field(default_factory=dict)
    members: set[str] = field(default_factory=set)
    """Of all enums."""

    def find(self, name: Word, diagnostics: Diagnostics) -> Type | None:
        if name.text in ("float", "unsigned") and name.text not in self.named:
            diagnostics.error(name.span, f"{name.text} is not supported; numbers are signed 64-bit integers")
        elif name.text not in self.named and name.text not in self.declared:
            hint = diagnostics.hint(name.text, chain(self.named, self.declared))
            diagnostics.undeclared(name.span, name.text, f"unknown type '{name.text}'{hint}")
        return self.named.get(name.text)

    def labels(self, type_: Type) -> str | None:
        """The relation that lets a string stand for a value of an opaque type."""
        return self.label_relations.get(type_.base)


@dataclass(eq=False, repr=False)
class Scope:
    """All declared names."""

    types: Types
    relations: dict[str, Relation] = field(default_factory=dict)
    parameters: dict[str, Parameter] = field(default_factory=dict)
    broken: set[str] = field(default_factory=set)
    """Relations whose declaration has an error, which their uses need not repeat."""

    def parameter(self, word: Word) -> Parameter | None:
        found = self.parameters.get(word.text)
        return found if found and found.is_known_in(word.span.source) else None

    def is_variable(self, word: Word) -> bool:
        return not (word.text in TRUTH or word.text in self.types.members or self.parameter(word))

    def relation(self, name: Word, diagnostics: Diagnostics) -> Relation | None:
        if name.text in self.broken:
            diagnostics.errors += 1
        elif name.text not in self.relations:
            hint = self.hint(name.text, diagnostics.hint) or "; declare it with .decl, or import the file that does"
            diagnostics.undeclared(name.span, name.text, f"unknown relation '{name.text}'{hint}")
        return self.relations.get(name.text)

    def hint(self, name: str, closest: Callable[[str, Iterable[str]], str] = did_you_mean) -> str:
        """A private or deprecated name is suggested only if no offered one is close."""
        named = [each for each in self.relations.values() if each.role is not Role.INTERNAL]
        offered = [each.name for each in named if each.is_offered]
        return closest(name, offered) or closest(name, (each.name for each in named if not each.is_offered))
