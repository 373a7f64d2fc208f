"""The same work on many files, here or on any executor."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.facts.inputs import Facts, Stores
from graphlaw.analysis.facts.stores import store_facts
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.engines import database_class
from graphlaw.datalog.profile import Profile
from graphlaw.errors import GraphlawError
from graphlaw.formats.storage import Keep, load
from graphlaw.language.cache import PolicyName, load_policy
from graphlaw.language.policy import Policy

if TYPE_CHECKING:
    from concurrent.futures import Executor

Item = TypeVar("Item")
Work = Callable[[Analysis], list[Item]]


@dataclass(frozen=True)
class FileResult(Generic[Item]):
    path: str
    items: list[Item] = field(default_factory=list)
    """Its findings, or its rows."""
    error: str = ""
    """Why the file could not be used. Empty if it could."""
    notes: tuple[str, ...] = ()
    """What the reader chose, and what the format leaves unknown."""
    graph_name: str = ""
    """The name of its root graph."""


@dataclass(frozen=True)
class Setup:
    """All that a worker needs besides the graph. It holds no path, so rule files and stores need not be shared."""

    policy: Policy
    keep: Keep
    engine: str
    facts: Facts
    budget: Budget | None
    profile: Profile | None

    @classmethod
    def of(
        cls,
        policy: PolicyName,
        keep: Keep,
        engine: str,
        stores: Stores | None,
        budget: Budget | None,
        profile: Profile | None = None,
    ) -> Setup:
        """Refuses here, once, what would fail on every file."""
        database_class(engine)
        compiled = load_policy(policy)
        facts = {name: rows for name, rows in store_facts(stores or ()).items() if name in compiled.program.relations}
        return cls(compiled, keep if isinstance(keep, str) else list(keep or ()), engine, facts, budget, profile)


def survey(
    paths: Sequence[str],
    setup: Setup,
    work: Work[Item],
    executor: Executor | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> list[FileResult[Item]]:
    """A result for each of the distinct paths, in their order. With an executor, `work` and its items must pickle."""
    results: dict[str, FileResult[Item]] = {}
    arriving = _spread(paths, setup, work, executor) if executor else (_examine(path, setup, work) for path in paths)
    progress(f"reading {paths[0]}" if len(paths) == 1 else f"0 of {len(paths):,} files done")
    for result in arriving:
        results[result.path] = result
        progress(f"{len(results):,} of {len(paths):,} files done: {result.path}")
    return [results[path] for path in paths]


def _examine(path: str, setup: Setup, work: Work[Item]) -> FileResult[Item]:
    if Path(path).is_dir():
        return FileResult(path, error=f"{path}: found no graph in this folder")
    try:
        graph = load(path, setup.keep)
        analysis = Analysis(
            graph, setup.policy, engine=setup.engine, facts=setup.facts, budget=setup.budget, profile=setup.profile
        )
        return FileResult(path, work(analysis), notes=graph.origin.notes, graph_name=graph.graph_names[0])
    except GraphlawError as error:
        return FileResult(path, error=str(error) if str(error).startswith(path) else f"{path}: {error}")
    except MemoryError:
        return FileResult(path, error=f"{path}: out of memory")


def _spread(paths: Sequence[str], setup: Setup, work: Work[Item], executor: Executor) -> Iterator[FileResult[Item]]:
    """Workers get absolute paths, since they may have another current folder."""
    from concurrent.futures import as_completed

    parcel = pickle.dumps((setup, work))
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
def _opened(parcel: bytes) -> tuple[Setup, Work[Any]]:
    """A worker that keeps one Policy object from file to file also keeps the plans of its rules."""
    contents: tuple[Setup, Work[Any]] = pickle.loads(parcel)
    return contents
