"""All the members of a set that are unordered with a node, without a look at each of those that are ordered."""

from collections.abc import Sequence

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, spans, starts_of_runs
from graphlaw.algorithms.nearest import nearest_before
from graphlaw.algorithms.order import Order


def concurrent(order: Order, members: Sequence[Column], queries: Sequence[Column]) -> list[Column]:
    """From rows (key, node), the rows (key, node, member) of two different nodes that no path joins.

    The members of a key, in topological order, are halved again and again. A query leaves a block as soon as it
    follows all of the block's last members, or precedes all of its first ones.
    """
    blocks = _Blocks(order, *members)
    keys, nodes = queries
    low = blocks.keys.searchsorted(keys)
    query = np.flatnonzero(low < blocks.keys.searchsorted(keys, "right"))
    block = low[query]
    found_queries, found_members = [query[:0]], [blocks.nodes[:0]]
    while len(query):
        unsettled = ~blocks.ordered_with(block, nodes[query])
        query, block = query[unsettled], block[unsettled]
        single = blocks.high[block] == block + 1
        hit = single & (blocks.nodes[block] != nodes[query])
        found_queries.append(query[hit])
        found_members.append(blocks.nodes[block[hit]])
        query, block = np.tile(query[~single], 2), block[~single]
        blocks.halve()
        block = np.concatenate([block, blocks.high[block]])
    query = np.concatenate(found_queries)
    return [keys[query], nodes[query], np.concatenate(found_members)]


class _Blocks:
    """Members sorted by key and start. Member i lies in block `low[i]`, which ends before `high[i]`."""

    def __init__(self, order: Order, keys: Column, nodes: Column) -> None:
        self._order = order
        rows = np.lexsort((order.start[nodes], keys))
        self.keys, self.nodes = keys[rows], nodes[rows]
        self.low = self.keys.searchsorted(self.keys)
        self.high = self.keys.searchsorted(self.keys, "right")
        self._index = np.arange(len(rows))
        earlier, later = self._links()
        self._first_successor = self.high.copy()
        self._last_predecessor = self.low - 1
        np.minimum.at(self._first_successor, earlier, later)
        np.maximum.at(self._last_predecessor, later, earlier)

    def _links(self) -> tuple[Column, Column]:
        """The indexes of each two members of a key that are ordered with none between them."""
        several = self.high - self.low > 1
        key_number = np.cumsum(starts_of_runs(self.keys), dtype=np.int64)
        linked = (key_number[several], self.nodes[several])
        numbers, later, earlier = nearest_before(self._order, linked, linked)
        start = self._order.start
        places = key_number << 32 | start[self.nodes]
        return places.searchsorted(numbers << 32 | start[earlier]), places.searchsorted(numbers << 32 | start[later])

    def halve(self) -> None:
        middle = (self.low + self.high) // 2
        upper = self._index >= middle
        self.low, self.high = np.where(upper, middle, self.low), np.where(upper, self.high, middle)

    def ordered_with(self, blocks: Column, nodes: Column) -> Mask:
        """Where the whole block lies before the node, or the whole block after it."""
        row, last = self._members_of(blocks, self._first_successor >= self.high)
        before = np.bincount(row[~self._order.precedes(last, nodes[row])], minlength=len(blocks)) == 0
        rest = np.flatnonzero(~before)
        row, first = self._members_of(blocks[rest], self._last_predecessor < self.low)
        ordered: Mask = (
            np.bincount(rest[row[~self._order.precedes(nodes[rest[row]], first)]], minlength=len(blocks)) == 0
        )
        return ordered

    def _members_of(self, blocks: Column, chosen: Mask) -> tuple[Column, Column]:
        """Each i, beside each chosen member of `blocks[i]`."""
        indexes = np.flatnonzero(chosen)
        first = indexes.searchsorted(blocks)
        row, place = spans(first, indexes.searchsorted(self.high[blocks]) - first)
        return row, self.nodes[indexes[place]]
