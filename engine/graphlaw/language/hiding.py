"""Lets users declare a name that the shipped rules have too.

The shipped rules have hundreds of names, and gain more. Were those taken, a user's file could break with any release.
So where a user's file declares one that the last release did not reserve, the shipped files use it as `shipped_NAME`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from graphlaw.language import syntax as s
from graphlaw.language.imports import Files, statements
from graphlaw.language.mentions import Kind, defined, members, mentions, renamed
from graphlaw.language.new_members import taken_for_variables
from graphlaw.language.released import released_by, released_files
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics

PREFIX = "shipped_"

Key = tuple[Kind, str]


def hide_shipped_names(files: Files, diagnostics: Diagnostics) -> set[str]:
    """Returns the relations that the shipped files now call otherwise."""
    own = [pair for file in files.files if not file.source.is_shipped for pair in _declarations(file)]
    shipped = dict(pair for file in files.files if own and file.source.is_shipped for pair in _declarations(file))
    clashes = [(key, each, shipped[key]) for key, each in own if key in shipped and _hides(key, each, shipped, files)]
    hidden = {key for key, _, _ in clashes} | {(Kind.VALUE, name) for name in taken_for_variables(files)}

    def spelling(kind: Kind, word: s.Word) -> str:
        prefix = PREFIX.capitalize() if kind is Kind.VALUE else PREFIX
        return prefix * ((kind, word.text) in hidden) + word.text

    feeds = {
        mine: _feed(mine, theirs)
        for _, mine, theirs in clashes
        if isinstance(mine, s.Declaration) and isinstance(theirs, s.Declaration)
        if _settle(mine, theirs, files, diagnostics)
    }
    for i, file in enumerate(files.files if hidden else ()):
        added = tuple(feed for mine, feed in feeds.items() if mine.span.source is file.source)
        changed = renamed(file.statements, spelling) if file.source.is_shipped else file.statements + added
        files.files[i] = replace(file, statements=changed)
    return {name for kind, name in hidden if kind is Kind.RELATION}


def name_for_host(scope: Scope, hidden: set[str], files: Files) -> None:
    """The host supplies inputs and applies actions by name. Those that it has learnt since are the shipped ones."""
    for name in hidden:
        if relation := scope.relations.get(PREFIX + name):
            relation.alias = name
    if {file.source.is_shipped for file in files.files} == {True, False}:
        known = released_by(set(released_files())).reserved
        for relation in scope.relations.values():
            if not relation.span.source.is_shipped and relation.name not in known:
                relation.alias = f"own {relation.name}"


def _declarations(file: s.File) -> Iterator[tuple[Key, s.Statement]]:
    for each in statements(file):
        if isinstance(each, s.Declaration):
            yield (Kind.RELATION, each.name.text), each
        elif isinstance(each, s.TypeDeclaration):
            if each.form is not s.TypeForm.MORE_MEMBERS:
                yield (Kind.TYPE, each.name.text), each
            yield from (((Kind.VALUE, member.text), each) for member in members(each))


def _hides(key: Key, mine: s.Statement, shipped: Mapping[Key, s.Statement], files: Files) -> bool:
    """Two enums may share a member, so one clashes only where it is added to a shipped enum."""
    kind, name = key
    if kind is Kind.VALUE:
        adds = isinstance(mine, s.TypeDeclaration) and mine.form is s.TypeForm.MORE_MEMBERS
        return adds and defined(mine)[0].text == defined(shipped[key])[0].text and name not in files.released.members
    return name not in files.released.reserved


def _settle(mine: s.Declaration, theirs: s.Declaration, files: Files, diagnostics: Diagnostics) -> bool:
    """Warns of a declaration that may have been meant to add to the shipped one. Says whether it does so after all."""
    name, place = mine.name, theirs.span.citation
    alike = [column.type.text for column in mine.columns] == [column.type.text for column in theirs.columns]
    if not files.overrides(mine, theirs) or not (alike or theirs.hook):
        return False
    if not (alike and theirs.hook):
        message = f"this hides the relation at {place}; to add to that one, leave out the declaration"
        diagnostics.warn(name.span, message, "hidden-relation")
        return False
    # A hook that came after the user's file was written cannot be what that file meant.
    feeds = name.text in files.released.helpers and mine.role is s.Role.RELATION and _can_feed(name.text, files)
    if feeds:
        message = f"'{name.text}' is the hook at {place}, and gets these rows too; leave out the declaration"
    else:
        message = f"this hides the hook at {place}, which gets none of these rows; leave out the declaration"
    diagnostics.warn(name.span, f"{message}, or rename a relation of your own", "redeclared-hook")
    return feeds


def _can_feed(hook: str, files: Files) -> bool:
    """Not a hook with one value for each key, nor from a relation that is worked out from what the hook decides."""
    reads: dict[str, set[str]] = defaultdict(set)
    for file in files.files:
        spelt = {hook: PREFIX + hook} if file.source.is_shipped else {}
        for each in statements(file):
            heads = {spelt.get(word.text, word.text) for word in defined(each)}
            if isinstance(each, s.Decision) and PREFIX + hook in heads:
                return False
            for head in heads:
                reads[head].update(spelt.get(word.text, word.text) for word in mentions(each, Kind.RELATION))
    reached, frontier = set[str](), {hook}
    while frontier:
        reached |= frontier
        frontier = set[str]().union(*(reads[name] for name in frontier)) - reached
    return PREFIX + hook not in reached


def _feed(mine: s.Declaration, hook: s.Declaration) -> s.Clause:
    span = mine.span
    variables = tuple(s.Word(f"column{i}", span) for i in range(len(mine.columns)))
    head = s.Call(s.Word(PREFIX + hook.name.text, span), variables, span)
    return s.Clause(span, "", (head,), s.Call(mine.name, variables, span))
