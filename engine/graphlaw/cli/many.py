"""What `check` and `query` share: running on files and folders."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphlaw.analysis.file_result import FileResult, Item
from graphlaw.batch.files import Batch
from graphlaw.cli import UNUSABLE
from graphlaw.cli.options import Loader
from graphlaw.cli.terminal import progress, warn
from graphlaw.formats.folders import find_graphs
from graphlaw.session import Session

if TYPE_CHECKING:
    from concurrent.futures import Executor

jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(1), default=1, metavar="N", help="Work on this many files at a time."
)


def are_many(paths: Sequence[str]) -> bool:
    """Goes by the arguments, so that the shape of the output does not depend on what a folder holds."""
    return len(paths) > 1 or Path(paths[0]).is_dir()


def run(
    paths: Sequence[str], session: Session, loader: Loader, jobs: int, work: Callable[[Batch], list[FileResult[Item]]]
) -> list[FileResult[Item]]:
    """Tells on standard error of the files that were passed over or unusable, and of the readers' notes."""
    if session.profile and jobs > 1:
        raise click.UsageError("--profile measures one process; leave out --jobs")
    found = find_graphs(paths)
    with progress() as status, _workers(min(jobs, len(found.paths))) as executor:
        results = work(Batch(found.paths, loader.load, executor, status))
    warn(*(f"{path}: note: skipped, since it does not look like a graph" for path in found.passed_over))
    _tell(results)
    return results


def exit_if_unusable(results: Sequence[FileResult[Any]]) -> None:
    if any(result.error for result in results):
        click.get_current_context().exit(UNUSABLE)


def show_csv(text: str) -> None:
    """As bytes, so that no platform changes the encoding or the line ends."""
    click.echo(text.encode(), nl=False)


def _tell(results: Sequence[FileResult[Any]]) -> None:
    """A note that many files share, as all ge_onnx dumps do, is given once."""
    noted: dict[str, list[str]] = {}
    for result in results:
        for note in result.notes:
            noted.setdefault(note, []).append(result.path)
    for note, (path, *others) in noted.items():
        warn(f"{path}{f' and {len(others):,} more' if others else ''}: note: {note}")
    warn(*(line for result in results if result.error for line in result.error.split("\n")))


def _workers(count: int) -> AbstractContextManager[Executor | None]:
    if count <= 1:
        return nullcontext()
    from graphlaw.cli.workers import workers

    return workers(count)
