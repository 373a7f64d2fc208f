"""Finding the graphs in folders, and reading the names that GE gives its dumps."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

from graphlaw.files import StrPath
from graphlaw.formats.recognition import FORMATS, starts_like_a_graph

_SUFFIXES = tuple(suffix for signs in FORMATS for suffix in signs.suffixes)
_BUNDLES = {name: beside for signs in FORMATS for name, beside in signs.bundles.items()}
_DUMP = re.compile(r"ge_(proto|onnx)_([0-9]+)_(?:graph_([0-9]+)_)?(.+)\.(?:pb)?txt")
_PARTITION, _SUBGRAPH_STAGE = re.compile(r"partition[0-9]+_rank[0-9]+_"), re.compile(r"_sub_graph_[0-9]+$")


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


def is_part(dump: Dump, graph_name: str) -> bool:
    """GE also dumps each subgraph, and each engine's partition, by itself and with the id of the whole graph."""
    return bool(_PARTITION.match(graph_name) or _SUBGRAPH_STAGE.search(dump.stage))


def graph_file(path: str) -> str:
    """The file with the graph, if the path is the folder of a model. Any other path stays as it is."""
    files = (Path(path, name) for name in _BUNDLES)
    return next((str(file) for file in files if file.is_file()), path) if Path(path).is_dir() else path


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
        folders[:] = _searched(folders, names)
        yield from (str(file) for name in _searched(names, names) if _may_be_graph(file := Path(folder, name)))
    yield from (error.filename for error in unlisted)


def _searched(entries: list[str], files: list[str]) -> list[str]:
    """The entries of a folder with those files that are neither hidden nor mere parts of a model."""
    parts = {part for name in _BUNDLES.keys() & files for part in _BUNDLES[name]}
    return sorted(entry for entry in entries if not entry.startswith(".") and entry not in parts)


def _may_be_graph(file: Path) -> bool:
    """A file with a graph's suffix counts however damaged it is, so that it gets its refusal."""
    if _unpacked_name(file.name).lower().endswith(_SUFFIXES):
        return not file.is_fifo()
    return file.is_file() and starts_like_a_graph(str(file))


def _unpacked_name(path: str) -> str:
    return PurePath(path).name.removesuffix(".gz").removesuffix(".tar")


def _is_other_text(path: str) -> bool:
    return path.lower().endswith(".txt") and not dump_of(path) and not starts_like_a_graph(path)
