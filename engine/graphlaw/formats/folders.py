"""Finding the graphs in folders, and reading the names that GE gives its dumps."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

from graphlaw.files import StrPath
from graphlaw.formats.recognition import NOTATION_SUFFIX, starts_like_a_graph

_SUFFIXES = (".air", ".om", ".onnx", ".meta", ".pb", ".pbtxt", ".txt", NOTATION_SUFFIX)
_DUMP = re.compile(r"ge_(proto|onnx)_([0-9]+)_(?:graph_([0-9]+)_)?(.+)\.(?:pb)?txt")


class Dump(NamedTuple):
    kind: str
    """`proto` or `onnx`. Each kind has a sequence of its own."""
    sequence: int
    graph_id: int | None
    """Older dumps have none."""
    stage: str


@dataclass
class Found:
    paths: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """The .txt files that lie among GE's dumps, and are no graphs."""


def dump_of(path: str) -> Dump | None:
    """What the name of a file says, if GE chose it."""
    if not (match := _DUMP.fullmatch(_unpacked_name(path))):
        return None
    kind, sequence, graph_id, stage = match.groups()
    return Dump(kind, int(sequence), int(graph_id) if graph_id else None, stage)


def find_graphs(paths: StrPath | Iterable[StrPath]) -> Found:
    """The files as they are given, with each folder replaced by the graphs at any depth in it. No file comes twice.

    A folder that cannot be listed or has no graph stays as it is, so that loading it fails in its place.
    """
    found = Found()
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        files = list(_candidates(path)) if Path(path).is_dir() else []
        # GE dumps into a job's working folder, which holds logs and notes too.
        among_dumps = any(map(dump_of, files))
        inside: list[str] = []
        for file in files:
            (found.passed_over if among_dumps and _is_other_text(file) else inside).append(file)
        found.paths += inside or [path]
    first_spelling = {os.path.realpath(path): path for path in reversed(found.paths)}
    found.paths = list(dict.fromkeys(first_spelling[os.path.realpath(path)] for path in found.paths))
    return found


def _candidates(top: str) -> Iterator[str]:
    unlisted: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=unlisted.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and _may_be_graph(file := Path(folder, name)):
                yield str(file)
    yield from (error.filename for error in unlisted)


def _may_be_graph(file: Path) -> bool:
    """A file with a graph's suffix counts however damaged it is, so that it gets its refusal."""
    if _unpacked_name(file.name).lower().endswith(_SUFFIXES):
        return not file.is_fifo()
    return file.is_file() and starts_like_a_graph(str(file))


def _unpacked_name(path: str) -> str:
    return PurePath(path).name.removesuffix(".gz").removesuffix(".tar")


def _is_other_text(path: str) -> bool:
    return path.lower().endswith(".txt") and not dump_of(path) and not starts_like_a_graph(path)
