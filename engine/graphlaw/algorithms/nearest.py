"""The nearest members of a set before or after a node.

Both functions take the relations `members` and `queries`, of rows (key, node). They give the rows (key, node, member)
where the member has that key and lies before (or after) the queried node, with no member of that key in between.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphlaw.algorithms.bitsets import elements
from graphlaw.algorithms.columns import Column, Mask, spans, starts_of_runs
from graphlaw.algorithms.dag import Dag
from graphlaw.algorithms.order import Order
from graphlaw.algorithms.reach import SWEEP_BITS

# Bisecting costs each query a step for every chain of its key, so a key with more chains than this is swept.
_MOST_CHAINS = 32
_SMALL_GRAPH = 256


class _Timeline(NamedTuple):
    """An order, or its reverse."""

    dag: Dag
    start: Column
    finish: Column
    precedes: Callable[[Column, Column], Mask]


class _Keyed(NamedTuple):
    """Rows sorted by key, then by the start of the node."""

    keys: Column
    nodes: Column

    def at(self, rows: Column | Mask | slice) -> "_Keyed":
        return _Keyed(self.keys[rows], self.nodes[rows])

    def between(self, first_key: int, last_key: int) -> "_Keyed":
        return self.at(slice(self.keys.searchsorted(first_key), self.keys.searchsorted(last_key, "right")))

    def rows(self) -> Iterator[tuple[int, int]]:
        return zip(self.keys.tolist(), self.nodes.tolist(), strict=True)


def nearest_before(order: Order, members: Sequence[Column], queries: Sequence[Column]) -> list[Column]:
    line = _Timeline(order.dag, order.start, order.finish, order.precedes)
    return _nearest(line, _sorted(line, *members), _sorted(line, *queries))


def nearest_after(order: Order, members: Sequence[Column], queries: Sequence[Column]) -> list[Column]:
    dag = order.dag
    line = _Timeline(
        dag.mirror, dag.mirrored(order.finish), dag.mirrored(order.start), lambda a, b: order.precedes(b, a)
    )
    return _nearest(line, _sorted(line, *members), _sorted(line, *queries))


def _sorted(line: _Timeline, keys: Column, nodes: Column) -> _Keyed:
    return _Keyed(keys, nodes).at(np.lexsort((line.start[nodes], keys)))


def _nearest(line: _Timeline, members: _Keyed, queries: _Keyed) -> list[Column]:
    """One sweep does for a small graph. Otherwise the members are cut into chains, in which each precedes the next."""
    if len(members.keys) <= SWEEP_BITS and line.dag.size <= _SMALL_GRAPH:
        return _sweep_all(line, members, queries)
    members = members.at(np.isin(members.keys, queries.keys))
    starts_key = starts_of_runs(members.keys)
    starts_chain = starts_key.copy()
    later = np.flatnonzero(~starts_key)
    starts_chain[later] = ~line.precedes(members.nodes[later - 1], members.nodes[later])
    key_number = np.cumsum(starts_key) - 1
    wide = np.bincount(key_number[starts_chain])[key_number] > _MOST_CHAINS
    swept = _sweep_all(line, members.at(wide), queries.at(np.isin(queries.keys, members.keys[wide])))
    query, member = _bisect(line, members.at(~wide), np.flatnonzero(starts_chain[~wide]), queries)
    nearest = _latest(line, query, member)
    bisected = (*queries.at(query[nearest]), member[nearest])
    return [np.concatenate(parts) for parts in zip(swept, bisected, strict=True)]


def _bisect(line: _Timeline, members: _Keyed, chain_starts: Column, queries: _Keyed) -> tuple[Column, Column]:
    """The index of each query, beside the last member before it in each chain of its key."""
    chain_keys = members.keys[chain_starts]
    first_chain = chain_keys.searchsorted(queries.keys)
    query, chain = spans(first_chain, chain_keys.searchsorted(queries.keys, "right") - first_chain)
    low, high = chain_starts[chain], np.append(chain_starts[1:], len(members.keys))[chain]
    pending = np.arange(len(query))
    while len(pending):
        middle = (low[pending] + high[pending]) // 2
        before = line.precedes(members.nodes[middle], queries.nodes[query[pending]])
        low[pending[before]] = middle[before] + 1
        high[pending[~before]] = middle[~before]
        pending = pending[low[pending] < high[pending]]
    found = low > chain_starts[chain]
    return query[found], members.nodes[low[found] - 1]


def _latest(line: _Timeline, groups: Column, nodes: Column) -> Mask:
    """Which nodes precede no other of their group. They come sorted by group, then by start."""
    latest = np.zeros(len(nodes), np.bool_)
    pending = np.arange(len(nodes))[::-1]
    while len(pending):
        leads = starts_of_runs(groups[pending])
        latest[pending[leads]] = True
        leader = pending[leads][np.cumsum(leads) - 1]
        pending = pending[~leads & ~line.precedes(nodes[pending], nodes[leader])]
    return latest


def _sweep_all(line: _Timeline, members: _Keyed, queries: _Keyed) -> list[Column]:
    rows: list[tuple[int, int, int]] = []
    for first in range(0, len(members.keys), SWEEP_BITS):
        block = members.at(slice(first, first + SWEEP_BITS))
        keys = (block.keys[0], block.keys[-1])
        rows += _Sweep(line, block, members.between(*keys)).answer(queries.between(*keys))
    keys_found, nodes, found = np.array(rows, np.int64).reshape(-1, 3).T
    return [keys_found.astype(queries.keys.dtype), nodes.astype(np.int32), found.astype(np.int32)]


class _Sweep:
    """Carries two sets of a block's members along the edges, as bits.

    At a vertex, `seen` are those that precede it, and `hidden` those that also do so through a member of their key.
    """

    def __init__(self, line: _Timeline, block: _Keyed, all_members: _Keyed) -> None:
        self.dag = line.dag
        self.start, self.finish = line.start.data, line.finish.data
        self.members: list[int] = block.nodes.tolist()
        self.key_bits: defaultdict[int, int] = defaultdict(int)
        self.own_bits: defaultdict[int, int] = defaultdict(int)
        for number, (key, node) in enumerate(block.rows()):
            self.key_bits[key] |= 1 << number
            self.own_bits[self.finish[node]] |= 1 << number
        self.members_at = self._by_start(all_members)

    def answer(self, queries: _Keyed) -> Iterator[tuple[int, int, int]]:
        queries_at = self._by_start(queries)
        seen: dict[int, int] = {}
        hidden: dict[int, int] = {}
        passed, last = min(self.own_bits), max(queries_at, default=-1)
        stops = {*queries_at, *self.members_at, *self.own_bits}
        for vertex in sorted(each for each in stops if passed <= each <= last):
            self.dag.carry(seen, passed, vertex)
            self.dag.carry(hidden, passed, vertex)
            passed = vertex
            if arrived := seen.get(vertex, 0):
                for key, node in queries_at.get(vertex, ()):
                    for number in elements(arrived & self.key_bits[key] & ~hidden.get(vertex, 0)):
                        yield key, node, self.members[number]
                for key, node in self.members_at.get(vertex, ()):
                    _include(hidden, self.finish[node], arrived & self.key_bits[key])
            _include(seen, vertex, self.own_bits.get(vertex, 0))

    def _by_start(self, keyed: _Keyed) -> dict[int, list[tuple[int, int]]]:
        rows = defaultdict(list)
        for key, node in keyed.rows():
            rows[self.start[node]].append((key, node))
        return rows


def _include(sets: dict[int, int], vertex: int, bits: int) -> None:
    if bits:
        sets[vertex] = sets[vertex] | bits if vertex in sets else bits
