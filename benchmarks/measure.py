"""Runs each piece of work in a process of its own, for its CPU time and peak memory."""

from __future__ import annotations

import multiprocessing
import os
import resource
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE


@dataclass
class Measured:
    seconds: float = 0.0
    """CPU time, that of child processes included."""
    peak: int = 0
    """Bytes resident at the most."""
    answer: object = None
    part: Measured | None = None
    """A stretch of the work that was timed on its own too."""

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.peak / 1e6:,.0f} MB"


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


@contextmanager
def stopwatch() -> Iterator[Measured]:
    measured, start = Measured(), cpu_seconds()
    yield measured
    measured.seconds = cpu_seconds() - start
    measured.peak = _bytes(resource.getrusage(resource.RUSAGE_SELF))


def peak_of_children() -> int:
    return _bytes(resource.getrusage(resource.RUSAGE_CHILDREN))


def isolated(work: Callable[..., Measured], *arguments: object) -> Measured:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def python(*arguments: object, environment: Mapping[str, str] | None = None) -> Measured:
    """A whole interpreter, from start to exit. Its answer is its exit status, which must not be a refusal."""
    return isolated(_python, arguments, environment)


def _python(arguments: tuple[object, ...], environment: Mapping[str, str] | None) -> Measured:
    """It runs in a small process, since Linux counts a child's peak memory as at least that of its parent."""
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=DEVNULL, stderr=PIPE, text=True, env=environment)
    complaints = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{process.args} ended with status {process.returncode}:\n{complaints}")
    return Measured(usage.ru_utime + usage.ru_stime, _bytes(usage), process.returncode)


def graphlaw(*arguments: object, environment: Mapping[str, str] | None = None) -> Measured:
    return python("-m", "graphlaw", *arguments, environment=environment)


def best_in_turns(works: Collection[Callable[[], Measured]], rounds: int) -> list[Measured]:
    """The works take turns, so that a slow spell of the machine cannot fall on one side of a ratio alone."""
    results = [[work() for work in works] for _ in range(rounds)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*results, strict=True)]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def agree(what: str, *answers: object) -> None:
    if any(answer != answers[0] for answer in answers):
        raise SystemExit(f"{what}: the results differ: {answers}")


def _bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
