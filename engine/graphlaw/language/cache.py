"""Keeps compiled policies, since compiling the shipped rules takes longer than running them on a small graph."""

from __future__ import annotations

import contextlib
import os
import pickle
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from graphlaw.caches import recalling, store
from graphlaw.digests import blake2b
from graphlaw.errors import GraphlawError
from graphlaw.language.policy import Policy
from graphlaw.language.shipped import ALGORITHMS, GRAMMAR, policy_path
from graphlaw.language.source import Source, stamp_of
from graphlaw.language.variants import differences

PolicyName = str | os.PathLike[str]
TEXT = "<policy>"
"""Stands for the path of rule text, whose imports are looked for in the current folder."""


def load_policy(*names: PolicyName) -> Policy:
    """Compiles a shipped policy, a file or rule text, and any further files on top of it."""
    return load_roots([_root(name) for name in names])


def _root(policy: PolicyName) -> Source:
    """A string is rule text if it has what a statement needs and a name seldom has, and no file is called that."""
    if not isinstance(policy, str | os.PathLike):
        raise GraphlawError(f"a policy is a shipped name, a path or rule text, not {type(policy).__name__}")
    is_text = isinstance(policy, str) and ("\n" in policy or (re.search('["(]', policy) and not policy.endswith(".dl")))
    if is_text and not os.path.exists(policy):  # noqa: PTH110, since Path raises on a name that is too long.
        return Source(TEXT, str(policy).removeprefix("\ufeff").replace("\r\n", "\n"))
    return Source.read(policy_path(policy))


def load_roots(roots: Sequence[Source], only: tuple[str, ...] = ()) -> Policy:
    """A root need not be a file. With `only`, the policy is good for nothing but those relations, and loads sooner."""
    places = tuple((str(Path(root.path).absolute()), root.path) for root in roots)
    slot = _slot(places, only, tuple(root.text for root in roots))
    if not slot or not _is_current(slot[0]):
        slot[:] = [_from_disk(roots, only, blake2b(ascii((places, only)).encode(), digest_size=16).hexdigest())]
    return slot[0]


@lru_cache(maxsize=16)
def _slot(*_key: object) -> list[Policy]:
    """Where this process keeps the policy of those roots."""
    return []


def _is_current(policy: Policy) -> bool:
    try:
        unchanged = all(map(_is_unchanged, policy.sources))
    except (GraphlawError, OSError):
        return False
    return unchanged and not any(map(os.path.isfile, policy.absent))


def _is_unchanged(source: Source) -> bool:
    """A user's file may be written twice within one tick of the clock, so it is always read."""
    if not source.is_shipped:
        return source.path[:1] + source.path[-1:] == "<>" or _has_text(source.path, source.text)
    stamp = stamp_of(source.path)
    return stamp == source.stamp or _had_text(source.path, source.text, *stamp)


def _has_text(path: str, text: str, *_stamp: int) -> bool:
    return Source.read(Path(path)).text == text


_had_text = lru_cache(maxsize=1024)(_has_text)


@cache
def compiler_version() -> bytes:
    code = [GRAMMAR, ALGORITHMS, *sorted(Path(__file__).parent.glob("*.py"))]
    return blake2b(b"".join(file.read_bytes() for file in code)).digest()


def _from_disk(roots: Sequence[Source], only: tuple[str, ...], name: str) -> Policy:
    """An entry is good only for the version of the compiler that wrote it."""
    entry, version = f"{name}.pickle", compiler_version()
    with recalling(entry, version) as content:
        stored: Policy | None = pickle.load(content) if content else None
    if stored and [root.text for root in stored.roots] == [root.text for root in roots] and _is_current(stored):
        return stored
    from graphlaw.language.compiler import compile_policy
    from graphlaw.language.stored_policies import pickled

    policy = _cut(compile_policy(roots), only) if only else compile_policy(roots)
    with contextlib.suppress(RecursionError):
        store(entry, pickled(policy), version)
    return policy


def _cut(whole: Policy, only: tuple[str, ...]) -> Policy:
    policy = whole.cut_to(only)
    if not (earlier := whole.roots[:-1]):
        return policy
    changed = differences(whole.program, load_roots(earlier).program)
    return replace(policy, inherited=frozenset(policy.program.relations.keys() - changed))
