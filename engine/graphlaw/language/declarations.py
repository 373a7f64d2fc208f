"""Collects the types and relations that a set of files declares."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from graphlaw.errors import did_you_mean
from graphlaw.language import syntax as s
from graphlaw.language.algorithms import link_algorithms
from graphlaw.language.functions import CAST, FUNCTIONS, TEXT_TESTS
from graphlaw.language.program import SEVERITIES, Column, Listing, Placeholder, Relation, Template
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics, Span
from graphlaw.language.type_declarations import declare_types
from graphlaw.language.types import NUMBER, SYMBOL

MAX_COLUMNS = 100
TEMPLATE_PART = re.compile(r"\{\{|\}\}|\{\s*(\w+)\s*(?:\(([\w\s,]*)\))?\s*\}|[^{}]+|[{}]")


def template(text: str, span: Span, variables: Collection[str], scope: Scope, diagnostics: Diagnostics) -> Template:
    parts: list[str | Placeholder | Listing] = []
    for match in TEMPLATE_PART.finditer(text):
        name, arguments = match.groups()
        if name is None:
            earlier = parts.pop() if parts and isinstance(parts[-1], str) else ""
            parts.append(f"{earlier}{match[0][0] if match[0] in ('{{', '}}') else match[0]}")
            continue
        used = (name,) if arguments is None else tuple(re.findall(r"\w+", arguments))
        for variable in used:
            if variable not in variables:
                hint = did_you_mean(variable, variables)
                diagnostics.error(span, f"the text mentions {{{variable}}}, which has no value here{hint}")
        if arguments is None:
            parts.append(Placeholder(name))
        elif relation := scope.relation(s.Word(name, span), diagnostics):
            if len(used) >= len(relation.columns) or relation.role in (s.Role.BUILTIN, s.Role.CONSTRUCTOR):
                diagnostics.error(span, f"{match[0]} leaves no column of '{name}' to list")
            parts.append(Listing(name, used))
    return tuple(parts)


def declare(statements: Sequence[s.Statement], diagnostics: Diagnostics) -> Scope:
    scope = Scope(declare_types([each for each in statements if isinstance(each, s.TypeDeclaration)], diagnostics))
    declarations = [each for each in statements if isinstance(each, s.Declaration) and _add(each, scope, diagnostics)]
    for declaration in declarations:
        _complete(declaration, scope, diagnostics)
    for statement in statements:
        if isinstance(statement, s.InputOutput) and statement.direction == "input":
            _mark_inputs(statement, scope, diagnostics)
        elif isinstance(statement, s.TypeDeclaration) and statement.form is s.TypeForm.OPAQUE:
            for name in statement.parts:
                _expect_columns(name, [statement.name.text, SYMBOL.base], scope, diagnostics)
    link_algorithms(statements, scope, diagnostics)
    return scope


def _add(declaration: s.Declaration, scope: Scope, diagnostics: Diagnostics) -> bool:
    name = declaration.name
    if earlier := scope.relations.get(name.text):
        if name.span.source.is_shipped and not earlier.span.source.is_shipped:
            advice = f'which is needed too; rename this one, or use that by .import "{name.span.source.name}"'
            diagnostics.error(earlier.span, f"'{name.text}' is also declared at {name.span.citation}, {advice}")
        else:
            diagnostics.error(name.span, f"'{name.text}' is already declared, at {earlier.span.citation}")
        return False
    if name.text in TEXT_TESTS or (declaration.role is s.Role.CONSTRUCTOR and name.text in (*FUNCTIONS, CAST)):
        diagnostics.error(name.span, f"'{name.text}' is built into the language")
        return False
    if len(declaration.columns) > MAX_COLUMNS:
        diagnostics.error(name.span, f"a relation may have at most {MAX_COLUMNS} columns")
        scope.broken.add(name.text)
        return False
    columns = [
        Column(column.name.text, type_)
        for column in declaration.columns
        if (type_ := scope.types.find(column.type, diagnostics))
    ]
    if len(columns) < len(declaration.columns):
        scope.broken.add(name.text)
        return False
    scope.relations[name.text] = Relation(name.text, tuple(columns), declaration.role, name.span, declaration.doc)
    return True


def _complete(declaration: s.Declaration, scope: Scope, diagnostics: Diagnostics) -> None:
    """Fills in the parts that refer to other relations."""
    relation = scope.relations[declaration.name.text]
    names = [column.name for column in relation.columns]
    relation.message, relation.remedy = (
        template(str(text.value), text.span, names, scope, diagnostics) if text else ()
        for text in (declaration.message, declaration.remedy)
    )
    if severity := declaration.severity:
        relation.severity = severity.text
        if severity.text not in SEVERITIES:
            hint = did_you_mean(severity.text, SEVERITIES)
            diagnostics.error(severity.span, f"a severity is one of {', '.join(SEVERITIES)}{hint}")
    if declaration.bytes:
        relation.bytes = declaration.bytes.text
        bases = [column.type.base for column in relation.columns]
        _expect_columns(declaration.bytes, [*bases, NUMBER.base], scope, diagnostics)
    if declaration.algorithm:
        relation.algorithm = declaration.algorithm.text
        relation.operands = tuple(name.text for name in declaration.operands if scope.relation(name, diagnostics))
    if relation.role is s.Role.CONSTRUCTOR and not relation.columns[-1].type.is_opaque:
        diagnostics.error(declaration.columns[-1].type.span, "a constructor makes values of an .opaque type")


def _expect_columns(name: s.Word, bases: list[str], scope: Scope, diagnostics: Diagnostics) -> None:
    relation = scope.relation(name, diagnostics)
    if relation and [column.type.base for column in relation.columns] != bases:
        diagnostics.error(name.span, f"to be used here, '{name.text}' needs the columns ({', '.join(bases)})")


def _mark_inputs(statement: s.InputOutput, scope: Scope, diagnostics: Diagnostics) -> None:
    options = dict(statement.options)
    for name in statement.names:
        if not (relation := scope.relation(name, diagnostics)):
            continue
        keys = [column.name for column in relation.columns if column.type.base == SYMBOL.base]
        if relation.role is not s.Role.RELATION:
            diagnostics.error(name.span, f"'{name.text}' is not declared by a plain .decl, so it cannot be an input")
        elif "by" in options and options["by"] not in keys:
            diagnostics.error(name.span, f"'{name.text}' has no symbol column named '{options['by']}'")
        else:
            relation.input = options
