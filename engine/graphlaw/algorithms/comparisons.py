"""Two nodes, compared by what lies before and after each of them."""

from collections.abc import Sequence
from operator import and_

import numpy as np

from graphlaw.algorithms import bitsets
from graphlaw.algorithms.columns import Column, adjacency
from graphlaw.algorithms.dag import Dag
from graphlaw.algorithms.exclusion import Nesting
from graphlaw.algorithms.order import Order


def loosened(order: Order, members: Sequence[Column], queries: Sequence[Column]) -> list[Column]:
    """From rows (key, old, new), the queries with a member of their key whose old node lies before or after theirs,
    and whose new node does not lie on that side of theirs."""
    rows = np.flatnonzero(np.isin(members[0], queries[0]))
    member_keys, old_members, new_members = (column[rows[np.argsort(members[0][rows])]] for column in members)
    keys, olds, news = queries
    starts, ends = member_keys.searchsorted(keys), member_keys.searchsorted(keys, "right")
    lost = np.zeros(len(keys), np.bool_)
    for block in bitsets.blocks(len(member_keys)):
        asked = bitsets.meeting(block, starts, ends)
        for way in (bitsets.forwards, bitsets.backwards):
            gone = bitsets.reaching(*way(order, old_members[block], olds[asked]))
            _take_away(gone, *way(order, new_members[block], news[asked]))
            own = bitsets.within(block, starts[asked], ends[asked])
            lost[asked] |= np.array([bits & key != 0 for bits, key in zip(gone, own, strict=True)], np.bool_)
    return [column[lost] for column in queries]


def _take_away(sets: list[int], dag: Dag, sources: Column, targets: Column) -> None:
    """From the set of each target, the sources that reach it. Those are never all held at once."""
    starts, places = adjacency(dag.size, targets, np.arange(len(targets)))
    for vertex, bits in bitsets.arrivals(dag, sources, targets):
        for place in places[starts[vertex] : starts[vertex + 1]]:
            sets[place] = 0 if sets[place] == bits else sets[place] & ~bits


def bridges(order: Order, pairs: Sequence[Column], edges: Sequence[Column]) -> list[Column]:
    """The edges (src, dst) with a pair (a, b) such that a starts before src finishes, and dst before b."""
    dag, (firsts, seconds), (src, dst) = order.dag, pairs, edges
    found = np.zeros(len(src), np.bool_)
    for block in bitsets.blocks(len(firsts)):
        behind = bitsets.reaching(dag, order.start[firsts[block]], order.finish[src], or_same=True)
        ends, starts = dag.mirrored(order.finish[seconds[block]]), dag.mirrored(order.start[dst])
        ahead = bitsets.reaching(dag.mirror, ends, starts, or_same=True)
        found |= np.array([a & b != 0 for a, b in zip(behind, ahead, strict=True)], np.bool_)
    return [src[found], dst[found]]


def one_sided(
    later: bool, order: Order, members: Sequence[Column], queries: Sequence[Column], rank: Column, nesting: Nesting
) -> list[Column]:
    """For the rows (key, node, other), the nearest member by rank that lies on that side of the node alone.

    A member that `nesting` joins to the other is passed over. Nothing is if the other is the node itself.
    """
    rows = np.flatnonzero(np.isin(members[0], queries[0]))
    rows = rows[np.lexsort((rank[members[1][rows]] * (-1 if later else 1), members[0][rows]))]
    member_keys, member_nodes = (column[rows] for column in members)
    keys, nodes, others = queries
    starts, ends = member_keys.searchsorted(keys), member_keys.searchsorted(keys, "right")
    side = bitsets.after if later else bitsets.before
    found = np.full(len(keys), -1, nodes.dtype)
    for block in bitsets.blocks(len(rows)):
        asked, among = bitsets.meeting(block, starts, ends), member_nodes[block]
        own = map(and_, bitsets.within(block, starts[asked], ends[asked]), side(order, among, nodes[asked]))
        shared = map(bitsets.union, side(order, among, others[asked]), nesting.joined(among, others[asked]))
        sets = zip(own, shared, (nodes[asked] == others[asked]).tolist(), strict=True)
        heights = np.array([(a if alone else a ^ a & b).bit_length() for a, b, alone in sets], np.int64)
        found[asked[heights > 0]] = among[heights[heights > 0] - 1]
    return [column[found >= 0] for column in (*queries, found)]
