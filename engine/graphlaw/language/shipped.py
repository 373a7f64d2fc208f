"""The rule files that come with graphlaw."""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from pathlib import Path

from graphlaw.errors import GraphlawError, did_you_mean

RULES = Path(*import_module("graphlaw.rules").__path__)
_RESOLVED = RULES.resolve()
GRAMMAR = Path(*import_module("graphlaw.grammar").__path__, "rules.lark")
ALGORITHMS = RULES / "algorithms.dl"
DEPRECATED = RULES / "deprecated.dl"
JUDGE = RULES / "verify" / "policy.dl"
POLICIES = ("safe", "lean", "ge2020", "ge2026")
DEFAULT_POLICY = POLICIES[0]


def policy_path(policy: str | PathLike[str]) -> Path:
    """The file of a shipped policy, given its name, or else the path as it is."""
    if policy in POLICIES:
        return RULES / f"{policy}.dl"
    path = Path(policy)
    if path.exists():
        return path
    if (RULES / path).is_file():
        return RULES / path
    hint = did_you_mean(path.stem, POLICIES) or f"; the shipped ones are {', '.join(POLICIES)}"
    raise GraphlawError(f"{policy}: there is no such policy or file{hint}")


def is_shipped(path: str | PathLike[str]) -> bool:
    return Path(path).resolve().is_relative_to(_RESOLVED)


def audits() -> dict[str, Path]:
    return {path.stem: path for path in sorted((RULES / "audits").glob("*.dl"))}
