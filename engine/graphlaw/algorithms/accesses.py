"""The accesses that can meet an access, without a look at each of those that order, choices or parts keep away."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from graphlaw.algorithms import bitsets
from graphlaw.algorithms.columns import Column
from graphlaw.algorithms.exclusion import Choices
from graphlaw.algorithms.order import Order
from graphlaw.algorithms.parts import Parts

MOST_WITNESSES = 16

Settled = Callable[[Order, Column, Column], list[int]]


def meeting_accesses(
    settled: Sequence[Settled],
    order: Order,
    members: Sequence[Column],
    queries: Sequence[Column],
    parts: Parts,
    choices: Choices,
    most: int | None = None,
) -> list[Column]:
    """From rows (key, node, port), the rows (key, node, port, member, its port) of two different nodes.

    It leaves out the members that are `settled` for the node, on another side of a choice, or in a disjoint part.
    With `most`, each access of a member is paired with no more than that many queries, the first by node and port.
    """
    rows = np.flatnonzero(np.isin(members[0], queries[0]))
    member_keys, member_nodes, member_ports = (column[rows[np.argsort(members[0][rows])]] for column in members)
    queries = [column[np.lexsort(queries[::-1])] for column in queries] if most else queries
    keys, nodes, ports = queries
    starts, ends = member_keys.searchsorted(keys), member_keys.searchsorted(keys, "right")
    pairs: list[tuple[int, int]] = []
    for block in bitsets.blocks(len(member_keys)):
        asked = bitsets.meeting(block, starts, ends)
        others, own = member_nodes[block], nodes[asked]
        closed = parts.disjoint((others, member_ports[block]), (own, ports[asked]))
        for sets in (choices.opposed(others, own), *(side(order, others, own) for side in settled)):
            closed = list(map(bitsets.union, closed, sets))
        of_key = bitsets.within(block, starts[asked], ends[asked])
        of_node, uses, spent = bitsets.grouped(others.tolist()), [0] * len(others), 0
        for query, node, key, bits in zip(asked.tolist(), own.tolist(), of_key, closed, strict=True):
            for number in bitsets.elements(key ^ key & reduce(bitsets.union, (bits, spent, of_node.get(node, 0)))):
                pairs.append((query, block.start + number))
                uses[number] += 1
                if uses[number] == most:
                    spent |= 1 << number
    query_rows, member_rows = np.array(pairs, np.int64).reshape(-1, 2).T
    return [*(column[query_rows] for column in queries), member_nodes[member_rows], member_ports[member_rows]]
