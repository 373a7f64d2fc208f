"""Keeps Python's own housekeeping from slowing a run."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_FRAME_SLOTS = 1 << 16


@contextmanager
def collector_paused() -> Iterator[None]:
    """An evaluation makes no cycles, but so many tuples that the collector would keep searching the whole process."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def leave_untidied() -> None:
    """For the exit. Python's last acts would be to free each rule and plan in turn, and to search all for cycles."""
    held: list[object] = [
        vars(module).copy() for name, module in [*sys.modules.items()] if name.startswith("graphlaw.")
    ]
    held.append(held)
    gc.freeze()


def with_room_for_frames(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """CPython holds frames in chunks of 16 kB, and maps and unmaps one at each call across the end of another. A loop
    that happens to lie there runs several times as long. A huge frame gets a chunk twice its size, which it leaves
    untouched, and in which all deeper calls fit.
    """

    @wraps(function)
    def roomy(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        return function(*arguments, **named)

    roomy.__code__ = roomy.__code__.replace(co_stacksize=_FRAME_SLOTS)  # type: ignore[attr-defined]
    return roomy
