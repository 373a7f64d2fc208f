"""Reports a set of rule files' errors or, for those that compile, what is probably a mistake."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from graphlaw.analysis.actions import unimplemented
from graphlaw.analysis.doubts import misspelt_in
from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.compiler import examine
from graphlaw.language.hiding import PREFIX
from graphlaw.language.imports import read_files, statements
from graphlaw.language.mentions import Kind, mentions
from graphlaw.language.offers import may_use_private
from graphlaw.language.parser import parse
from graphlaw.language.policy import Policy
from graphlaw.language.scope import Scope
from graphlaw.language.shipped import RULES
from graphlaw.language.source import Diagnostic, Diagnostics, Source, Span
from graphlaw.tooling.cross_products import unjoined_atoms
from graphlaw.tooling.words import relations_read, value_words

RESULTS = (s.Role.ACTION, s.Role.FINDING)


def lint(sources: Sequence[Source], unsaved: Mapping[Path, str]) -> list[Diagnostic]:
    """A file that another of them imports is judged as part of it. Any other import can add only errors."""
    given = {_place(source): source for source in sources}
    found: list[Diagnostic] = []
    read: dict[Path, set[str]] = {}
    in_doubt: set[Path] = set()
    for root in _roots([*map(_as_imported, sources)], unsaved):
        diagnostics = Diagnostics()
        policy = examine([root], diagnostics, unsaved)
        files = {_place(source): parse(source) for source in policy.sources}
        found += diagnostics.sorted()
        if diagnostics.errors:
            in_doubt |= files.keys()
            continue
        names = set[str]().union(*(_read_in(file, policy.scope) for file in files.values()))
        for place in files.keys() & given.keys():
            if place not in read:
                found += _singletons(files[place], policy.scope)
            found += _unoffered(files[place], policy.scope)
            read.setdefault(place, set()).update(names)
        found += misspelt_in(policy)
        found += _idle_actions(policy)
        found += _cross_products(policy, {file.source.path for place, file in files.items() if place in given})
    for place in read.keys() - in_doubt:
        found += _unused(parse(_as_imported(given[place])), read[place])
    return _shown(found, given)


@lru_cache(maxsize=1024)
def _names_in(source: Source) -> tuple[set[str], list[s.Word], list[s.Word]]:
    """The relations that a file reads, one mention of each value, and every mention of a relation."""
    file = parse(source)
    values = {word.text: word for word in mentions(file.statements, Kind.VALUE)}
    read = {name for each in statements(file) for name in relations_read(each)}
    return read, [*values.values()], mentions(file.statements, Kind.RELATION)


def _read_in(file: s.File, scope: Scope) -> set[str]:
    relations, values, _ = _names_in(file.source)
    return relations | {f".param {word.text}" for word in values if scope.parameter(word)}


def _as_imported(source: Source) -> Source:
    """Under one path, a shipped file is parsed and lowered once."""
    return Source(str(RULES / source.name), source.text) if source.is_shipped else source


def _place(source: Source) -> Path:
    return Path(source.path).resolve()


def _roots(sources: Sequence[Source], unsaved: Mapping[Path, str]) -> Iterator[Source]:
    """The fewest files that import all the others."""
    reach: dict[Path, set[Path]] = {}
    for source in sources:
        if _place(source) not in reach:
            imported = read_files([source], Diagnostics(), unsaved).imported
            places = {each: _place(each) for each in imported}
            reach |= {places[each]: {places[each], *map(places.__getitem__, imported[each])} for each in imported}
    covered: set[Path] = set()
    for source in sorted(sources, key=lambda each: -len(reach[_place(each)])):
        if _place(source) not in covered:
            covered |= reach[_place(source)]
            yield source


def _shown(found: Iterable[Diagnostic], given: Mapping[Path, Source]) -> list[Diagnostic]:
    """Each once and in order, under the name by which its file was given."""
    shown: dict[tuple[Path, int, str], Diagnostic] = {}
    for each in found:
        place = _place(each.span.source)
        if each.severity == "error" or (place in given and not each.is_allowed):
            span = each.span._replace(source=given.get(place, each.span.source))
            shown.setdefault((place, span.start, each.code or each.message), replace(each, span=span))
    return [shown[key] for key in sorted(shown)]


def _warning(span: Span, message: str, code: str) -> Diagnostic:
    return Diagnostic(span, message, "warning", code)


def _unused(file: s.File, read: Container[str]) -> Iterator[Diagnostic]:
    """A file without results of its own is a library, and what it documents is there for those who import it."""
    declarations = [each for each in statements(file) if isinstance(each, s.Declaration)]
    is_library = not any(map(_gives_results, file.statements))
    remedy = "document it with /// if it is meant for importers" if is_library else "remove it, or mark it .output"
    for each in declarations:
        if each.name.text not in read and each.role not in RESULTS and not (is_library and each.doc):
            yield _warning(each.name.span, f"nothing reads '{each.name.text}'; {remedy}", "unused-relation")
    for parameter in (each for each in file.statements if isinstance(each, s.Parameter)):
        if f".param {parameter.name.text}" not in read and not (is_library and parameter.doc):
            yield _warning(parameter.name.span, f"nothing uses '{parameter.name.text}'", "unused-parameter")


def _unoffered(file: s.File, scope: Scope) -> Iterator[Diagnostic]:
    source = file.source
    for word in _names_in(source)[2]:
        renamed = scope.relations.get(PREFIX + word.text) if source.is_shipped else None
        relation = renamed or scope.relations.get(word.text)
        if not relation or relation.span.source.path == source.path or (source.is_shipped and source.is_users):
            continue
        if relation.deprecated is not None:
            yield _warning(word.span, f"'{word.text}' is deprecated; {relation.deprecated}", "deprecated")
        elif relation.private and not may_use_private(source, relation.span.source):
            message = f"'{word.text}' is private to {relation.span.source.name}, which does not .export it"
            yield _warning(word.span, message, "private-name")


def _idle_actions(policy: Policy) -> Iterator[Diagnostic]:
    for program in policy.programs[1:]:
        for name in (name for name in unimplemented(program) if program.rules[name]):
            message = f"nothing implements '{name}'; derive other actions from it, or make it a .finding"
            yield _warning(program.relations[name].span, message, "idle-action")


def _gives_results(statement: s.Statement) -> bool:
    if isinstance(statement, s.InputOutput):
        return statement.direction != "input"
    return isinstance(statement, s.Pass) or (isinstance(statement, s.Declaration) and statement.role is s.Role.FINDING)


def _singletons(file: s.File, scope: Scope) -> Iterator[Diagnostic]:
    for statement in statements(file):
        for word in _used_once(statement):
            if scope.is_variable(word) and not word.text.startswith("_"):
                message = f"'{word.text}' occurs only once; if that is meant, write _ or _{word.text}"
                yield _warning(word.span, message, "singleton-variable")


def _used_once(statement: s.Statement) -> Iterator[s.Word]:
    if isinstance(statement, s.Clause | s.Veto | s.Subsumption):
        in_reason = re.findall(r"\w+", " ".join(re.findall(r"\{[^{}]*\}", statement.doc)))
        yield from _once(value_words(statement), in_reason)
    elif isinstance(statement, s.Decision):
        head, domain = list(value_words(statement.head)), list(value_words(statement.domain))
        yield from _once(domain, [word.text for word in (*head, *value_words(statement.rows))])
        for row in statement.rows:
            yield from _once(value_words(row), [word.text for word in (*head, *domain)])


def _once(words: Iterable[s.Word], elsewhere: Iterable[str]) -> Iterator[s.Word]:
    words = list(words)
    counts = Counter([*elsewhere, *(word.text for word in words)])
    return (word for word in words if counts[word.text] == 1)


def _cross_products(policy: Policy, paths: Container[str]) -> Iterator[Diagnostic]:
    for rule in policy.rules:
        if rule.span.source.path in paths:
            for atom in _unjoined(rule):
                message = "no variable joins this to the rest of the rule, so every row is paired with every row"
                yield _warning(atom.span, message + _lost_witness(atom, rule), "cross-product")


@lru_cache(maxsize=1 << 13)
def _unjoined(rule: p.Rule) -> list[p.Atom]:
    return [*unjoined_atoms(rule.body, p.variables_in(rule.head.arguments))]


def _lost_witness(atom: p.Atom, rule: p.Rule) -> str:
    names = {variable.name for variable in p.variables_of(atom)}
    for each in rule.body:
        if isinstance(each, p.Aggregation) and each.function in ("min", "max") and each.span.end < atom.span.end:
            for name in (variable.name for variable in each.outer if variable.name in names):
                return f"; it binds '{name}', which is therefore no witness of the {each.function}"
    return ""
