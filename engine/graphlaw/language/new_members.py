"""Keeps users' files working when a shipped enum gains a member, or the shipped rules gain a table."""

from __future__ import annotations

from collections.abc import Iterator

from graphlaw.language import syntax as s
from graphlaw.language.imports import Files, statements
from graphlaw.language.mentions import members
from graphlaw.language.program import Relation


def taken_for_variables(files: Files) -> set[str]:
    """The new members that a user's rule binds as variables, which may start with a capital."""
    own = [file for file in files.files if not file.source.is_shipped]
    if not own or not (new := _members(files, shipped=True) - files.released.members - _members(files, shipped=False)):
        return set()
    everything = [each for file in files.files for each in statements(file)]
    enums: set[str] = set()
    for each in everything:
        if isinstance(each, s.TypeDeclaration) and (members(each) or any(part.text in enums for part in each.parts)):
            enums.add(each.name.text)
    columns = {each.name.text: each.columns for each in everything if isinstance(each, s.Declaration)}

    def bound(node: object) -> Iterator[s.Value]:
        match node:
            case s.Clause(body=inner) | s.Not(inner) | s.DecisionRow(condition=inner) | s.ExpectStep(body=inner):
                yield from bound(inner)
            case s.Aggregate(body=inner):
                yield from bound(inner)
            case s.Decision(domain=first, rows=rest) | s.Veto(pattern=first, body=rest):
                yield from bound((first, rest))
            case s.And(parts) | s.Or(parts) | s.Test(steps=parts) | (tuple() as parts):
                yield from (value for part in parts for value in bound(part))
            case s.Comparison(operator, left, right):
                computed = any(isinstance(side, s.Call | s.Aggregate | s.Constant) for side in (left, right))
                yield from (left, right) if operator == "=" and computed else ()
                yield from bound((left, right))
            case s.Call(name, arguments):
                pairs = zip(arguments, columns.get(name.text, ()), strict=False)
                yield from (value for value, column in pairs if column.type.text not in enums)

    values = (value for file in own for each in statements(file) for value in bound(each))
    return new.intersection(value.text for value in values if isinstance(value, s.Word))


def unforeseen_by(table: Relation, files: Files) -> set[str]:
    """The members that a table need not cover, since one of the two is new and the other is a user's."""
    if not table.span.source.is_shipped:
        return _members(files, shipped=True) - files.released.members
    own = _members(files, shipped=False)
    return own - _members(files, shipped=True) if own and table.host_name not in files.released.names else set()


def _members(files: Files, *, shipped: bool) -> set[str]:
    declaring = (each for each in files.statements() if each.span.source.is_shipped == shipped)
    return {member.text for each in declaring for member in members(each)}
