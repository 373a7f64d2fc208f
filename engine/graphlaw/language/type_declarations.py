"""Works out the types that a set of files declares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from graphlaw.language import syntax as s
from graphlaw.language.scope import Types
from graphlaw.language.source import Diagnostics
from graphlaw.language.types import Type

MAX_TYPES = 2000

Declarations = dict[str, s.TypeDeclaration]


def declare_types(statements: Sequence[s.TypeDeclaration], diagnostics: Diagnostics) -> Types:
    declarations: Declarations = {}
    types = Types()
    for statement in statements:
        name = statement.name
        earlier = declarations.get(name.text)
        if statement.form is s.TypeForm.MORE_MEMBERS:
            if earlier and earlier.form is s.TypeForm.ENUM:
                declarations[name.text] = replace(earlier, parts=earlier.parts + statement.parts)
            else:
                hint = diagnostics.hint(name.text, declarations.keys() - {name.text})
                diagnostics.undeclared(name.span, name.text, f"there is no enum '{name.text}' to add to{hint}")
        elif earlier or name.text in types.named:
            where = f", at {earlier.span.citation}" if earlier else ""
            diagnostics.error(name.span, f"the type '{name.text}' is already declared{where}")
        elif len(declarations) == MAX_TYPES:
            diagnostics.error(name.span, f"there may be at most {MAX_TYPES:,} types")
        else:
            declarations[name.text] = statement
    types.declared.update(declarations)
    types.label_relations = {
        name: each.parts[0].text for name, each in declarations.items() if each.form is s.TypeForm.OPAQUE and each.parts
    }
    order = _definition_order(declarations, diagnostics)
    below = {name: {name} for name in order}
    for name_text in reversed(order):
        statement = declarations[name_text]
        if statement.form in (s.TypeForm.SUBTYPE, s.TypeForm.UNION) and len(statement.parts) == 1:
            below.get(statement.parts[0].text, set()).update(below[name_text])
    for name_text in order:
        if type_ := _define(declarations[name_text], frozenset(below[name_text]), types, diagnostics):
            types.named[name_text] = type_
            types.members.update(type_.members)
    return types


def _definition_order(declarations: Declarations, diagnostics: Diagnostics) -> list[str]:
    """Each type after those that it is made from."""
    uses = {
        name: [part.text for part in statement.parts if part.text in declarations]
        if statement.form in (s.TypeForm.SUBTYPE, s.TypeForm.UNION)
        else []
        for name, statement in declarations.items()
    }
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1]
        diagnostics.error(declarations[cycle[0]].name.span, f"a type is made from itself: {' -> '.join(cycle)}")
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
