"""The array idioms that the algorithms share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


class Adjacency(NamedTuple):
    """The targets of vertex v are `targets[starts[v] : starts[v + 1]]`, in the order of their edges."""

    starts: list[int]
    targets: list[int]


def adjacency(size: int, src: Column, dst: Column) -> Adjacency:
    starts, targets = adjacency_columns(size, src, dst)
    return Adjacency(starts.tolist(), targets.tolist())


def adjacency_columns(size: int, src: Column, dst: Column) -> tuple[Column, Column]:
    starts = np.append(0, np.cumsum(np.bincount(src, minlength=size)))
    by_source = np.sort(src.astype(np.int64) << 32 | np.arange(len(src))) & 0xFFFFFFFF
    return starts, dst.take(by_source)


def starts_of_runs(ordered: Column) -> Mask:
    """Where a value differs from the one before it."""
    starts = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def distinct(values: Column) -> Column:
    """In ascending order."""
    values = np.sort(values)
    return values[starts_of_runs(values)]


def spans(starts: Column, counts: Column) -> tuple[Column, Column]:
    """Each i, beside each of the `counts[i]` numbers from `starts[i]` on."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) + (starts - np.cumsum(counts) + counts)[rows]


def places(sequence: Column) -> Column:
    """For a permutation, the place of each number in it."""
    inverse = np.empty(len(sequence), np.int32)
    inverse[sequence] = np.arange(len(sequence))
    return inverse
