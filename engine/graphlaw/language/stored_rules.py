"""A compiled policy in a form that loads quickly: a relation's rules are unpickled only when they are first read."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING, Any, NamedTuple

from graphlaw.language.source import Source
from graphlaw.language.types import Type

if TYPE_CHECKING:
    from graphlaw.language.policy import Policy
    from graphlaw.language.program import Program, Rule

    Rules = tuple[Rule, ...]

_MOST_KEPT = 1 << 12


class _Pickled(NamedTuple):
    content: bytes
    shared: tuple[Source | Type, ...]
    """What many relations have in common. The content refers to these by their places."""


@lru_cache(maxsize=_MOST_KEPT)
def _pickled(versions: tuple[Rules, ...]) -> _Pickled:
    """The policies of one process share most of their rules."""
    shared: list[Source | Type] = []

    def refer(value: Source | Type) -> tuple[object, ...]:
        shared.append(value)
        return _shared, (len(shared) - 1,)

    pickler = pickle.Pickler(stream := BytesIO())
    pickler.dispatch_table = {Source: refer, Type: refer}  # type: ignore[dict-item]
    pickler.dump(versions)
    return _Pickled(stream.getvalue(), tuple(shared))


def _shared(place: int) -> object:
    raise pickle.UnpicklingError(f"only an _Unpickler has the shared value {place}")


class _Unpickler(pickle.Unpickler):
    shared: tuple[object, ...]

    def find_class(self, module: str, name: str) -> Any:
        return self.shared.__getitem__ if name == _shared.__name__ else _named(module, name)


@cache
def _named(module: str, name: str) -> object:
    return getattr(import_module(module), name)


@lru_cache(maxsize=_MOST_KEPT)
def _unpickled(pickled: _Pickled) -> tuple[Rules, ...]:
    """Stored policies share equal rules, as compiled ones do, and so the plans that were made for them."""
    unpickler = _Unpickler(BytesIO(pickled.content))
    unpickler.shared = pickled.shared
    versions: tuple[Rules, ...] = unpickler.load()
    return versions


class _Shelf:
    """For each relation, the versions of its rules that the programs of one policy have."""

    def __init__(self, versions: Mapping[str, tuple[Rules, ...]]) -> None:
        self.pickles = {name: _pickled(each) for name, each in versions.items()}
        self.with_users_rules = [
            name
            for name, (_, shared) in self.pickles.items()
            if any(isinstance(each, Source) and each.is_users for each in shared)
        ]
        self._loaded: dict[str, tuple[Rules, ...]] = {}

    def versions(self, name: str) -> tuple[Rules, ...]:
        if name not in self._loaded:
            self._loaded.setdefault(name, _unpickled(self.pickles[name]))  # Another thread may have been quicker.
        return self._loaded[name]


class StoredRules(Mapping[str, "Rules"]):
    def __init__(self, shelf: _Shelf, version_of: Mapping[str, int]) -> None:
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

    def unlike(self, other: object) -> set[str] | None:
        """The relations whose rules may differ. None unless both are of one policy."""
        if isinstance(other, StoredRules) and other._shelf is self._shelf:
            return {*self._version_of, *other._version_of}
        return None


def for_storage(policy: Policy) -> Policy:
    """An equal policy. Its programs share each tuple of names, which a pickle then holds once."""
    programs = policy.programs
    versions = {name: tuple({each.rules[name]: 0 for each in programs}) for name in policy.program.rules}
    shelf = _Shelf(versions)
    known: dict[tuple[str, ...], tuple[str, ...]] = {}

    def stored(program: Program) -> Program:
        numbers = {name: versions[name].index(rules) for name, rules in program.rules.items()}
        return replace(
            program,
            rules=StoredRules(shelf, {name: number for name, number in numbers.items() if number}),
            needs={name: known.setdefault(names, names) for name, names in program.needs.items()},
            strata={name: known.setdefault(names, names) for name, names in program.strata.items()},
        )

    passes = {
        name: each._replace(phases=tuple(phase._replace(program=stored(phase.program)) for phase in each.phases))
        for name, each in policy.passes.items()
    }
    return replace(policy, program=stored(policy.program), passes=passes)
