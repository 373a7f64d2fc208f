"""The same work on many files, here or on any executor."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.file_result import FileResult, Item
from graphlaw.analysis.queries import Question
from graphlaw.analysis.setup import Setup
from graphlaw.errors import GraphlawError
from graphlaw.graph import Graph
from graphlaw.interpreter import with_room_for_frames

if TYPE_CHECKING:
    from concurrent.futures import Executor

Work = Callable[[Analysis], list[Item]]
Read = Callable[[str], Graph]


@dataclass(frozen=True)
class Batch:
    """Distinct files, and how to work through them. With an executor, `read`, the work and its items must pickle."""

    paths: Sequence[str]
    read: Read
    executor: Executor | None = None
    progress: Callable[[str], object] = lambda _: None

    def run(self, setup: Setup, work: Work[Item]) -> list[FileResult[Item]]:
        """A result for each path, in their order."""
        paths, job = self.paths, (self.read, setup, work)
        results: dict[str, FileResult[Item]] = {}
        self.progress(f"reading {paths[0]}" if len(paths) == 1 else f"0 of {len(paths):,} files done")
        if self.executor:
            arriving = _spread(paths, pickle.dumps(job), self.executor)
        else:
            arriving = (_examine(path, *job) for path in paths)
        for result in arriving:
            results[result.path] = result
            self.progress(f"{len(results):,} of {len(paths):,} files done: {result.path}")
        return [results[path] for path in paths]


@with_room_for_frames
def _examine(path: str, read: Read, setup: Setup, work: Work[Item]) -> FileResult[Item]:
    if Path(path).is_dir():
        return FileResult(path, error=f"{path}: found no graph in this folder")
    try:
        graph = read(path)
        analysis = setup.analyse(graph)
        items = work(analysis)
        doubts = work.doubts(analysis) if isinstance(work, Question) else analysis.doubts()
        notes = (*graph.origin.notes, *dict.fromkeys(doubts))
        return FileResult(path, items, notes=notes, graph_name=graph.graph_names[0])
    except GraphlawError as error:
        return FileResult(path, error=str(error) if str(error).startswith(path) else f"{path}: {error}")
    except MemoryError:
        return FileResult(path, error=f"{path}: out of memory")


def _spread(paths: Sequence[str], parcel: bytes, executor: Executor) -> Iterator[FileResult[Any]]:
    """Workers get absolute paths, since they may have another current folder."""
    from concurrent.futures import as_completed

    futures = {executor.submit(_examine_parcel, str(Path(path).absolute()), parcel): path for path in paths}
    try:
        for future in as_completed(futures):
            path = futures[future]
            if failure := future.exception():
                yield FileResult(path, error=f"{path}: the worker failed: {failure!r}")
            else:
                result = future.result()
                yield replace(result, path=path, error=result.error.replace(result.path, path))
    finally:
        for future in futures:
            future.cancel()


def _examine_parcel(path: str, parcel: bytes) -> FileResult[Any]:
    return _examine(path, *_opened(parcel))


@lru_cache(maxsize=2)
def _opened(parcel: bytes) -> tuple[Read, Setup, Work[Any]]:
    """A worker that keeps one Policy object from file to file also keeps the plans of its rules."""
    contents: tuple[Read, Setup, Work[Any]] = pickle.loads(parcel)
    return contents
