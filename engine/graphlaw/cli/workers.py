"""The processes of --jobs, none of which outlives the command."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any


class _Pool(ProcessPoolExecutor):
    """Its work cannot be cancelled, and ends with the workers.

    Python 3.11 trips over a cancelled future when a worker dies, and then waits for ever to send the next file.
    """

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = super().submit(fn, *args, **kwargs)
        future.cancel = lambda: False  # type: ignore[method-assign]
        return future


@contextmanager
def workers(count: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    # Not forked, since the spinner is a thread.
    with _Pool(count, multiprocessing.get_context("spawn"), _start) as executor:
        try:
            yield executor
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _start() -> None:
    """Ctrl-C reaches every process of the terminal, and is for the command to answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
