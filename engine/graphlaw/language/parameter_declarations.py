"""Collects the `.param`s of a set of files."""

from __future__ import annotations

from graphlaw.errors import GraphlawError
from graphlaw.language import syntax as s
from graphlaw.language.functions import TRUTH
from graphlaw.language.imports import Files
from graphlaw.language.parameters import Parameter
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics, RuleError


def declare_parameters(files: Files, scope: Scope, diagnostics: Diagnostics) -> None:
    """A file may declare one again that it imports, to give it another default."""
    last: dict[str, s.Parameter] = {}
    for statement in (each for each in files.statements() if isinstance(each, s.Parameter)):
        name, source = statement.name.text, statement.span.source
        if not (type_ := scope.types.find(statement.type, diagnostics)):
            continue
        earlier = scope.parameters.get(name)
        if type_.is_opaque:
            diagnostics.error(statement.type.span, "a parameter is a number, a symbol or an enum; a name is a symbol")
        elif name in TRUTH or name in scope.types.members or name == "_":
            diagnostics.error(statement.name.span, f"'{name}' already has a meaning; choose another name")
        elif earlier and not (earlier.type == type_ and files.overrides(statement, last[name])):
            advice = "only a file that imports that one can give it another default, of the same type"
            diagnostics.error(
                statement.name.span, f"'{name}' is already declared, at {earlier.span.citation}; {advice}"
            )
        else:
            # A shipped one stays out of users' files, whose variables a new release would otherwise capture.
            importers = (each for each, imported in files.imported.items() if source in imported)
            users = {each.path for each in (source, *importers) if each.is_shipped or not source.is_shipped}
            users.update(earlier.files if earlier else ())
            parameter = Parameter(name, type_, 0, statement.name.span, frozenset(users), not source.is_shipped)
            try:
                parameter = parameter._replace(default=value_of(statement.default, parameter))
            except RuleError as error:
                diagnostics.error(statement.default.span, error.diagnostics[0].message)
            scope.parameters[name], last[name] = parameter, statement


def value_of(written: s.Word | s.Constant, parameter: Parameter) -> int | str:
    if isinstance(written, s.Word) and parameter.type.base == "symbol" and not parameter.type.members:
        raise RuleError.at(written.span, "a string is written in quotes")
    try:
        return parameter.checked(
            TRUTH.get(written.text, written.text) if isinstance(written, s.Word) else written.value
        )
    except GraphlawError as error:
        raise RuleError.at(written.span, str(error)) from None
