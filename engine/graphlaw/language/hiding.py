"""Lets users declare a name that a shipped policy happens to use.

The policies have hundreds of helper relations, and gain more. Were those names taken, a user's file could break with
any release. So where a user's file declares one, the shipped files use it as `shipped_NAME`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any

from graphlaw.language import syntax as s
from graphlaw.language.imports import Files
from graphlaw.language.passes import phase_statements
from graphlaw.language.source import Diagnostics

PREFIX = "shipped_"
HIDEABLE = (s.Role.RELATION, s.Role.TABLE, s.Role.COMPUTED, s.Role.CONSTRUCTOR)
LISTING = re.compile(r"(?<=\{)\s*(\w+)(?=\s*\()")

RELATION_FIELDS: dict[type, tuple[str, ...]] = {
    s.Declaration: ("name", "operands", "bytes"),
    s.InputOutput: ("names",),
    s.Pass: ("when",),
    **dict.fromkeys((s.Call, s.Facts, s.OverrideRelation, s.OverrideCell, s.OverrideCells), ("name",)),
}
TEXT_FIELDS = ("doc", "message", "remedy")


def hide_shipped_helpers(files: Files, diagnostics: Diagnostics) -> None:
    declarations = [each for each in (*files.statements(), *phase_statements(files)) if isinstance(each, s.Declaration)]
    helpers = {each.name.text: each for each in _helpers(declarations, files)}
    hiders = [each for each in declarations if each.name.text in helpers and not each.span.source.is_shipped]
    for own in hiders:
        hidden = helpers[own.name.text]
        same_columns = [column.type.text for column in own.columns] == [column.type.text for column in hidden.columns]
        if same_columns and files.overrides(own, hidden):
            message = (
                f"this hides the relation at {hidden.span.citation}; to add to that one, leave out the declaration"
            )
            diagnostics.warn(own.name.span, message, "hidden-relation")
    if names := {each.name.text for each in hiders}:
        files.files = [_renamed(file, names) if file.source.is_shipped else file for file in files.files]


def _helpers(declarations: list[s.Declaration], files: Files) -> Iterator[s.Declaration]:
    """The files directly in rules/ are the fixed vocabulary, and Python knows inputs and findings by name."""
    directives = (each for each in files.statements() if isinstance(each, s.InputOutput))
    inputs = {name.text for each in directives if each.span.source.is_shipped for name in each.names}
    for each in declarations:
        source = each.span.source
        if source.is_shipped and "/" in source.name and each.role in HIDEABLE and each.name.text not in inputs:
            yield each


def _renamed(node: Any, names: Collection[str], field: str = "", parent: type | None = None) -> Any:
    """`node` is the value of that field of a `parent`."""
    if type(node) is tuple:
        return tuple(_renamed(item, names, field, parent) for item in node)
    if isinstance(node, s.Word):
        hidden = parent and field in RELATION_FIELDS.get(parent, ()) and node.text in names
        return replace(node, text=PREFIX + node.text) if hidden else node
    if field in TEXT_FIELDS and isinstance(node, s.Constant):
        return replace(node, value=_renamed(node.value, names, field))
    if field in TEXT_FIELDS and isinstance(node, str):
        return LISTING.sub(lambda match: PREFIX * (match[1] in names) + match[1], node)
    if is_dataclass(node) and not isinstance(node, type) and field != "source":
        changed = {each.name: _renamed(getattr(node, each.name), names, each.name, type(node)) for each in fields(node)}
        return replace(node, **changed)
    return node
