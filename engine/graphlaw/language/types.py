"""Types, as sets of values that can be intersected."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from graphlaw.language import syntax as s
from graphlaw.language.source import Diagnostics

MAX_TYPES = 2000


@dataclass(frozen=True)
class Type:
    name: str
    base: str
    """How values are stored: `number`, `symbol`, or the name of an opaque type."""
    parts: frozenset[str] | None = None
    """The subtypes, or enum members, that it is made of. None is all of the base."""
    members: tuple[str, ...] = ()
    """Not empty for an enum."""

    @property
    def is_opaque(self) -> bool:
        return self.base not in ("number", "symbol")

    @property
    def widest(self) -> Type:
        return Type(self.base, self.base)

    def meet(self, other: Type) -> Type | None:
        """The values that both have, or None if there is none."""
        if self.base != other.base:
            return None
        if self.parts is None or other.parts is None:
            return other if self.parts is None else self
        narrower = min(self, other, key=lambda type_: len(type_.parts or ()))
        parts = self.parts & other.parts
        members = tuple(member for member in narrower.members if member in parts)
        return replace(narrower, parts=parts, members=members) if parts else None


NUMBER = Type("number", "number")
SYMBOL = Type("symbol", "symbol")


@dataclass
class Types:
    named: dict[str, Type] = field(default_factory=lambda: {"number": NUMBER, "symbol": SYMBOL})
    declarations: dict[str, s.TypeDeclaration] = field(default_factory=dict)
    members: set[str] = field(default_factory=set)
    """Of all enums."""

    def find(self, name: s.Word, diagnostics: Diagnostics) -> Type | None:
        if name.text in ("float", "unsigned") and name.text not in self.named:
            diagnostics.error(name.span, f"{name.text} is not supported; numbers are signed 64-bit integers")
        elif name.text not in self.named and name.text not in self.declarations:
            hint = diagnostics.hint(name.text, chain(self.named, self.declarations))
            diagnostics.undeclared(name.span, name.text, f"unknown type '{name.text}'{hint}")
        return self.named.get(name.text)

    def labels(self, type_: Type) -> s.Word | None:
        """The relation that lets a string stand for a value of an opaque type."""
        return next(iter(self.declarations[type_.base].parts), None) if type_.is_opaque else None


def declare_types(statements: Sequence[s.TypeDeclaration], diagnostics: Diagnostics) -> Types:
    types = Types()
    for statement in statements:
        name = statement.name
        earlier = types.declarations.get(name.text)
        if statement.form is s.TypeForm.MORE_MEMBERS:
            if earlier and earlier.form is s.TypeForm.ENUM:
                types.declarations[name.text] = replace(earlier, parts=earlier.parts + statement.parts)
            else:
                hint = diagnostics.hint(name.text, types.declarations.keys() - {name.text})
                diagnostics.undeclared(name.span, name.text, f"there is no enum '{name.text}' to add to{hint}")
        elif earlier or name.text in types.named:
            where = f", at {earlier.span.citation}" if earlier else ""
            diagnostics.error(name.span, f"the type '{name.text}' is already declared{where}")
        elif len(types.declarations) == MAX_TYPES:
            diagnostics.error(name.span, f"there may be at most {MAX_TYPES:,} types")
        else:
            types.declarations[name.text] = statement
    order = _definition_order(types, diagnostics)
    below = {name: {name} for name in order}
    for name_text in reversed(order):
        statement = types.declarations[name_text]
        if statement.form in (s.TypeForm.SUBTYPE, s.TypeForm.UNION) and len(statement.parts) == 1:
            below.get(statement.parts[0].text, set()).update(below[name_text])
    for name_text in order:
        if type_ := _define(types.declarations[name_text], frozenset(below[name_text]), types, diagnostics):
            types.named[name_text] = type_
            types.members.update(type_.members)
    return types


def _definition_order(types: Types, diagnostics: Diagnostics) -> list[str]:
    """Each type after those that it is made from."""
    uses = {
        name: [part.text for part in statement.parts if part.text in types.declarations]
        if statement.form in (s.TypeForm.SUBTYPE, s.TypeForm.UNION)
        else []
        for name, statement in types.declarations.items()
    }
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1]
        diagnostics.error(types.declarations[cycle[0]].name.span, f"a type is made from itself: {' -> '.join(cycle)}")
        return [name for name, parts in uses.items() if not parts]


def _define(statement: s.TypeDeclaration, below: frozenset[str], types: Types, diagnostics: Diagnostics) -> Type | None:
    name = statement.name.text
    if statement.form is s.TypeForm.OPAQUE:
        return Type(name, name)
    if statement.form is s.TypeForm.ENUM:
        for member in statement.parts:
            if not member.text[0].isupper():
                diagnostics.error(member.span, "an enum member starts with a capital, to tell it from a variable")
        members = tuple(dict.fromkeys(member.text for member in statement.parts))
        return Type(name, "symbol", frozenset(members), members)
    parts = [part for word in statement.parts if (part := types.find(word, diagnostics))]
    if len(parts) < len(statement.parts):
        return None
    if len({part.base for part in parts}) > 1:
        diagnostics.error(statement.name.span, f"'{name}' mixes {' and '.join(sorted({p.base for p in parts}))}")
        return None
    if statement.form is s.TypeForm.SUBTYPE:
        return Type(name, parts[0].base, below)
    if any(part.parts is None for part in parts):
        return Type(name, parts[0].base)
    members = tuple(dict.fromkeys(m for part in parts for m in part.members)) if all(p.members for p in parts) else ()
    return Type(name, parts[0].base, below.union(*(part.parts or () for part in parts)), members)
