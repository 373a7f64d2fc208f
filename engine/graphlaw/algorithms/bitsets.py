"""Sets of members, each held as the bits of a Python integer: bit i stands for member i of a block.

One operation on such a set settles a node against thousands of members, where a test of pairs would look at each.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from graphlaw.algorithms.columns import Column, distinct
from graphlaw.algorithms.dag import Dag
from graphlaw.algorithms.order import Order

BLOCK_BITS = 1 << 14
"""The most members in a block, which bounds the memory of a set."""


def blocks(count: int) -> list[slice]:
    return [slice(first, min(first + BLOCK_BITS, count)) for first in range(0, count, BLOCK_BITS)]


def meeting(block: slice, starts: Column, ends: Column) -> Column:
    """The indexes of the ranges of members that have one in the block."""
    return np.flatnonzero(np.maximum(starts, block.start) < np.minimum(ends, block.stop))


def within(block: slice, starts: Column, ends: Column) -> Iterator[int]:
    """For each range of members, the set of those in the block."""
    lows, highs = (np.clip(column, block.start, block.stop) - block.start for column in (starts, ends))
    return ((1 << high) - (1 << low) for low, high in zip(lows.tolist(), highs.tolist(), strict=True))


def grouped(values: Iterable[int]) -> dict[int, int]:
    """For each value, the set of its indexes."""
    sets: dict[int, int] = {}
    for number, value in enumerate(values):
        sets[value] = union(sets.get(value, 0), 1 << number)
    return sets


def union(a: int, b: int) -> int:
    """Makes no new integer where one is empty, so that equal sets mostly share their memory."""
    return a | b if a and b and a is not b else a or b


def elements(bits: int) -> Iterator[int]:
    """In descending order."""
    while bits:
        number = bits.bit_length() - 1
        yield number
        bits ^= 1 << number


def before(order: Order, members: Column, nodes: Column) -> list[int]:
    """For each node, the members that precede it."""
    return reaching(*forwards(order, members, nodes))


def after(order: Order, members: Column, nodes: Column) -> list[int]:
    """For each node, the members that it precedes."""
    return reaching(*backwards(order, members, nodes))


def forwards(order: Order, members: Column, nodes: Column) -> tuple[Dag, Column, Column]:
    """The DAG, the sources and the targets for `before`."""
    return order.dag, order.finish[members], order.start[nodes]


def backwards(order: Order, members: Column, nodes: Column) -> tuple[Dag, Column, Column]:
    """The same for `after`."""
    return order.dag.mirror, order.dag.mirrored(order.start[members]), order.dag.mirrored(order.finish[nodes])


def reaching(dag: Dag, sources: Column, targets: Column, or_same: bool = False) -> list[int]:
    """For each target, the sources from which one or more edges lead to it, and with `or_same` those that are it."""
    found = dict(arrivals(dag, sources, targets, or_same))
    return [found.get(vertex, 0) for vertex in targets.tolist()]


def arrivals(dag: Dag, sources: Column, targets: Column, or_same: bool = False) -> Iterator[tuple[int, int]]:
    """Like `reaching`, for each distinct target in turn. It leaves out those that lie before all sources."""
    own: dict[int, list[int]] = {}
    for number, vertex in enumerate(sources.tolist()):
        own.setdefault(vertex, []).append(number)
    asked = set(targets.tolist())
    stops = distinct(np.concatenate([sources, targets]))
    passed = int(sources.min(initial=dag.size))
    moving: dict[int, int] = {}
    for vertex in stops[(stops >= passed) & (stops <= targets.max(initial=-1))].tolist():
        dag.carry(moving, passed, vertex)
        passed, arrived = vertex, moving.get(vertex, 0)
        moving[vertex] = union(arrived, sum([1 << number for number in own.pop(vertex, ())]))
        if vertex in asked:
            yield vertex, moving[vertex] if or_same else arrived
