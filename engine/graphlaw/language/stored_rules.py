"""The rules of a compiled policy in a form that loads quickly. Most rules never hold on a given graph, so a relation's
outlines are unpickled when it is first read, and a rule only when more than its outline is asked for."""

from __future__ import annotations

import pickle
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import lru_cache
from io import BytesIO
from threading import Lock
from typing import Any, NamedTuple

from graphlaw.language import program as p
from graphlaw.language.outlines import outline_of
from graphlaw.language.source import Source, Span
from graphlaw.language.types import Type

Rules = tuple[p.Rule, ...]

_MOST_KEPT = 1 << 12
_LOADED = -1
_LOADING = Lock()
"""Literals are told apart by identity, so threads must agree on one copy of a rule."""
_TUPLES = (Span, p.Var, p.Const, p.Apply)
_MAKERS: tuple[object, ...] = (tuple.__new__, *_TUPLES, p.Atom, p.OneOf, p.Compare, p.Negation, p.Aggregation)
_FIELDS = [each.name for each in fields(p.Rule) if each.init]


class _Pickled(NamedTuple):
    """The versions of one relation's rules."""

    outlines: bytes
    """Of each rule, with the place where its pickle starts; and the numbers of the rules in each version."""
    rules: bytes
    """Their pickles, compressed as one."""
    shared: tuple[Source | Type, ...]
    """What many relations have in common."""


class _Pickler(pickle.Pickler):
    """Refers to classes and to shared values by their places, so that unpickling runs no Python code."""

    def __init__(self, stream: BytesIO) -> None:
        super().__init__(stream)
        self.shared: dict[Source | Type, int] = {}

    def persistent_id(self, value: Any) -> int | None:
        if type(value) in (Source, Type):
            return len(_MAKERS) + self.shared.setdefault(value, len(self.shared))
        return _MAKERS.index(value) if callable(value) and value in _MAKERS else None

    def reducer_override(self, value: Any) -> Any:
        return (tuple.__new__, (type(value), tuple(value))) if type(value) in _TUPLES else NotImplemented


@lru_cache(maxsize=_MOST_KEPT)
def _pickled(versions: tuple[Rules, ...]) -> _Pickled:
    """The policies of one process share most of their rules."""
    numbers = {rule: number for number, rule in enumerate(dict.fromkeys(rule for each in versions for rule in each))}
    pickler, outlines = _Pickler(stream := BytesIO()), []
    for rule in numbers:
        outlines.append((tuple(outline_of(rule)), stream.tell()))
        pickler.dump([getattr(rule, name) for name in _FIELDS])
        pickler.clear_memo()
    members = [[numbers[rule] for rule in each] for each in versions]
    return _Pickled(pickle.dumps((outlines, members)), zlib.compress(stream.getvalue()), tuple(pickler.shared))


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: BytesIO, shared: tuple[object, ...]) -> None:
        self.persistent_load = (_MAKERS + shared).__getitem__  # type: ignore[method-assign]
        super().__init__(stream)


class _StoredRule(p.Rule):
    """Has only its outline, until something else is read."""

    __slots__ = ("_pickled", "_start")
    _pickled: _Pickled
    _start: int

    def __getattr__(self, name: str) -> Any:
        if name not in _FIELDS:
            raise AttributeError(name)
        with _LOADING:
            if self._start != _LOADED:
                (stream := BytesIO(_decompressed(self._pickled.rules))).seek(self._start)
                for field, value in zip(_FIELDS, _Unpickler(stream, self._pickled.shared).load(), strict=True):
                    setattr(self, field, value)
                self._start = _LOADED
        return getattr(self, name)


_decompressed = lru_cache(maxsize=4)(zlib.decompress)


@lru_cache(maxsize=_MOST_KEPT)
def _unpickled(pickled: _Pickled) -> tuple[Rules, ...]:
    """Stored policies share equal rules, as compiled ones do, and so the plans that were made for them."""
    outlines, members = pickle.loads(pickled.outlines)
    rules = [_StoredRule.__new__(_StoredRule) for _ in outlines]
    for rule, (outline, start) in zip(rules, outlines, strict=True):
        rule.outline, rule._pickled, rule._start = p.Outline._make(outline), pickled, start
    return tuple([tuple([rules[number] for number in each]) for each in members])


class Shelf:
    """For each relation, the versions of its rules that the programs of one policy have."""

    def __init__(self, versions: Mapping[str, tuple[Rules, ...]]) -> None:
        pickles = {name: _pickled(each) for name, each in versions.items()}
        known: dict[Any, Any] = {}
        self.pickles = {name: tuple(known.setdefault(part, part) for part in each) for name, each in pickles.items()}
        self.with_users_rules = [
            name
            for name, (_, _, shared) in pickles.items()
            if any(isinstance(each, Source) and each.is_users for each in shared)
        ]
        self._loaded: dict[str, tuple[Rules, ...]] = {}

    def versions(self, name: str) -> tuple[Rules, ...]:
        if name not in self._loaded:  # Another thread may be quicker.
            self._loaded.setdefault(name, _unpickled(_Pickled._make(self.pickles[name])))
        return self._loaded[name]


class StoredRules(p.LazyRules):
    def __init__(self, shelf: Shelf, version_of: Mapping[str, int]) -> None:
        """`version_of` leaves out the relations that have their first version."""
        self._shelf = shelf
        self._version_of = version_of
        self.with_users_rules = shelf.with_users_rules

    def __getitem__(self, name: str) -> Rules:
        return self._shelf.versions(name)[self._version_of.get(name, 0)]

    def __contains__(self, name: object) -> bool:
        return name in self._shelf.pickles

    def __iter__(self) -> Iterator[str]:
        return iter(self._shelf.pickles)

    def __len__(self) -> int:
        return len(self._shelf.pickles)
