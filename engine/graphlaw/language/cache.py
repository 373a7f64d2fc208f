"""Keeps compiled policies, since compiling the shipped rules takes longer than running them on a small graph."""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from graphlaw.caches import cache_file
from graphlaw.errors import GraphlawError
from graphlaw.files import replacing
from graphlaw.language.policy import Policy
from graphlaw.language.shipped import GRAMMAR, policy_path
from graphlaw.language.source import Source

PolicyName = str | os.PathLike[str]


def load_policy(*names: PolicyName) -> Policy:
    """Compiles a shipped policy or a file, and any further files on top of it."""
    return load_roots([Source.read(policy_path(name)) for name in names])


def load_roots(roots: Sequence[Source]) -> Policy:
    """A root need not be a file, but then the policy is compiled each time."""
    places = tuple((str(Path(root.path).absolute()), root.path) for root in roots)
    slot = _slot(places, tuple(root.text for root in roots))
    if not slot or not _is_current(slot[0]):
        slot[:] = [_from_disk(roots, hashlib.sha256(ascii(places).encode()).hexdigest()[:32])]
    return slot[0]


@lru_cache(maxsize=16)
def _slot(*_key: object) -> list[Policy]:
    """Where this process keeps the policy of those roots."""
    return []


def _is_current(policy: Policy) -> bool:
    try:
        unchanged = all(Source.read(Path(source.path)).text == source.text for source in policy.sources)
    except GraphlawError:
        return False
    return unchanged and not any(Path(path).is_file() for path in policy.absent)


def _from_disk(roots: Sequence[Source], name: str) -> Policy:
    """The file starts with the version of the compiler that wrote it."""
    path = cache_file(f"{name}.pickle")
    code = [GRAMMAR, *sorted(Path(__file__).parent.glob("*.py"))]
    version = hashlib.sha256(b"".join(file.read_bytes() for file in code)).digest()
    with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), path.open("rb") as file:
        if file.read(len(version)) == version:
            stored: Policy = pickle.load(file)
            if [root.text for root in stored.roots] == [root.text for root in roots] and _is_current(stored):
                return stored
    from graphlaw.language.compiler import compile_policy

    policy = compile_policy(roots)
    with contextlib.suppress(GraphlawError, RecursionError), replacing(path) as draft:
        draft.write_bytes(version + pickle.dumps(policy))
    return policy
