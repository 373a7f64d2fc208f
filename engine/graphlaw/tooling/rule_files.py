"""Finds the rule files that a command was given."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from graphlaw.errors import GraphlawError
from graphlaw.language import syntax as s
from graphlaw.language.parser import parse
from graphlaw.language.source import RuleError, Source


def rule_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once. A folder stands for the `.dl` files below it, nearest first, but for hidden or installed ones."""
    found: dict[Path, Path] = {}
    for path in paths:
        for file in _below(path) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _below(folder: Path) -> list[Path]:
    names = (file.relative_to(folder) for file in folder.rglob("*.dl") if file.is_file())
    environments = {marker.parent.name for marker in folder.glob("*/pyvenv.cfg")}
    own = (name for name in names if name.parts[0] not in environments)
    visible = [name for name in own if not any(part.startswith(".") for part in name.parts)]
    if not visible:
        raise GraphlawError(f"{folder}: there is no .dl file in this folder")
    return [folder / name for name in sorted(visible, key=lambda name: (name.parent.parts, name.name))]


def parse_whole(source: Source) -> s.File:
    """Raises RuleError unless every statement parses."""
    file = parse(source)
    if file.errors:
        raise RuleError(sorted(file.errors, key=lambda error: error.span.start))
    return file
