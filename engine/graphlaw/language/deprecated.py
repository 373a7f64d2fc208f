"""Brings in the part of `deprecated.dl` that users' files name. A policy that names none never reads it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from graphlaw.language import syntax as s
from graphlaw.language.hiding import PREFIX
from graphlaw.language.imports import Files, read_files, statements
from graphlaw.language.mentions import Kind, defined, members, mentions
from graphlaw.language.scope import Scope
from graphlaw.language.shipped import DEPRECATED
from graphlaw.language.source import Diagnostics, Source


def add_deprecated(files: Files, diagnostics: Diagnostics, unsaved: Mapping[Path, str]) -> None:
    users = [file for file in files.files if file.source.is_users]
    if not users:
        return
    present = _declared(file for file in files.files if file.source.is_shipped)
    if not (gone := files.released.names - present):
        return
    own = _declared(users)
    wants = {file.source: _wanted(_needed(file.statements), own) & gone for file in users}
    if not (wanted := set[str]().union(*wants.values())):
        return
    library = read_files([Source.read(DEPRECATED)], diagnostics, unsaved)
    shipped = {file.source for file in files.files if not file.source.is_users}
    loaded = {source.name for source in shipped}
    parts = _parts([file for file in library.files if file.source.name not in loaded], wanted, present)
    first = next((i for i, file in enumerate(files.files) if wants.get(file.source)), len(files.files))
    files.files[first:first] = parts
    for file in users:
        files.imported[file.source].update(part.source for part in parts)
    files.imported |= {part.source: shipped | library.imported[part.source] for part in parts}


def on_demand(files: Files, scope: Scope) -> set[str]:
    """The released relations that are not there yet, as a question would spell them."""
    own = {name for name, relation in scope.relations.items() if not relation.span.source.is_shipped}
    names = (files.released.helpers | files.released.reserved) - scope.types.declared
    return {PREFIX * (name in own) + name for name in names} - scope.relations.keys()


def warn_of_changes(files: Files, diagnostics: Diagnostics) -> None:
    """No shipped rule reads a deprecated name, so a user's change to one is lost on them."""
    marks = {each.name.text: each for each in files.statements() if isinstance(each, s.Deprecation)}
    for file in files.files if marks else ():
        for name in (name for each in statements(file) for name in defined(each)):
            mark = marks.get(name.text)
            if mark and mark.span.source.is_shipped and not file.source.is_shipped:
                message = f"this no longer changes what the shipped rules do: '{name.text}' is deprecated"
                diagnostics.warn(name.span, f"{message}; {mark.advice.value}", "lost-change")


def _wanted(names: Collection[str], own: set[str]) -> set[str]:
    hidden = {name.removeprefix(PREFIX) for name in names if name.startswith(PREFIX)}
    return (set(names) - own) | (hidden & own)


def _declared(files: Iterable[s.File]) -> set[str]:
    found = (each for file in files for each in statements(file) if isinstance(each, s.Declaration | s.TypeDeclaration))
    return {word.text for each in found for word in (each.name, *members(each))}


def _needed(node: object) -> set[str]:
    capitalised = (word for word in mentions(node, Kind.VALUE) if word.text[0].isupper())
    return {word.text for word in (*mentions(node, Kind.RELATION, Kind.TYPE), *capitalised)}


def _parts(files: list[s.File], wanted: set[str], present: set[str]) -> list[s.File]:
    """Just what defines the wanted names and what they need, so that no import adds a pass or a finding."""
    defining = defaultdict(list)
    for statement in (each for file in files for each in statements(file)):
        for name in defined(statement):
            defining[name.text].append(statement)
    kept: set[int] = set()
    queue, seen = list(wanted), wanted | present
    while queue:
        for statement in defining[queue.pop()]:
            kept.add(id(statement))
            queue += (new := _needed(statement) - seen)
            seen |= new
    parts = (replace(file, statements=tuple(_kept(file.statements, kept))) for file in files)
    return [part for part in parts if part.statements]


def _kept(block: Iterable[s.Statement], kept: set[int]) -> Iterator[s.Statement]:
    for each in block:
        if isinstance(each, s.Pass):
            phases = (replace(phase, statements=tuple(_kept(phase.statements, kept))) for phase in each.phases)
            if used := tuple(phase for phase in phases if phase.statements):
                yield replace(each, phases=used)
        elif id(each) in kept:
            yield each
