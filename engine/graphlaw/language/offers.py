"""What a file offers to others, and what it keeps for its own folder."""

from __future__ import annotations

from os.path import abspath
from pathlib import PurePath

from graphlaw.language import syntax as s
from graphlaw.language.imports import Files, statements
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics, Source

HELPERS = (s.Role.RELATION, s.Role.TABLE, s.Role.COMPUTED, s.Role.CONSTRUCTOR)
NOTHING = "nothing"
"""What a file exports if all its helpers are private."""


def private_names(file: s.File) -> set[str]:
    lists = [each.names for each in file.statements if isinstance(each, s.Export)]
    if not lists:
        return set()
    lists += (each.names for each in file.statements if isinstance(each, s.InputOutput) and each.direction == "input")
    offered = {name.text for names in lists for name in names}
    declared = (each for each in statements(file) if isinstance(each, s.Declaration))
    return {each.name.text for each in declared if each.role in HELPERS and not each.hook} - offered


def deprecated_names(file: s.File) -> dict[str, str]:
    """Each with what replaces it."""
    return {each.name.text: str(each.advice.value) for each in file.statements if isinstance(each, s.Deprecation)}


def may_use_private(user: Source, owner: Source) -> bool:
    """The files of its folder may, and the one that the folder is named after, and the tests beside the folder.

    The shipped files are released together, so they count as one folder.
    """
    path, folder = PurePath(abspath(user.path)), PurePath(abspath(owner.path)).parent  # noqa: PTH100 (drops "..")
    if owner.is_shipped and user.is_shipped:
        return True
    return folder in (path.parent, path.with_suffix("")) or path.is_relative_to(folder / "tests")


def mark_offers(files: Files, scope: Scope, diagnostics: Diagnostics) -> None:
    for file in files.files:
        declared = {each.name.text: each for each in statements(file) if isinstance(each, s.Declaration)}
        _check_marks(file, set(declared), diagnostics)
        private, deprecated = private_names(file), deprecated_names(file)
        for name in declared.keys() & scope.relations.keys():
            relation = scope.relations[name]
            relation.private, relation.hook = name in private, declared[name].hook
            relation.deprecated = deprecated.get(name)


def _check_marks(file: s.File, declared: set[str], diagnostics: Diagnostics) -> None:
    for each in file.statements:
        marked = each.names if isinstance(each, s.Export) else (each.name,) if isinstance(each, s.Deprecation) else ()
        for name in (name for name in marked if name.text not in declared and name.text != NOTHING):
            message = f"this file declares no relation '{name.text}'{diagnostics.hint(name.text, declared)}"
            diagnostics.undeclared(name.span, name.text, message)
