"""What runs for each algorithm that rules/algorithms.dl declares: turns values into dense numbers, and back."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphlaw.algorithms import bitsets, flood, unordered
from graphlaw.algorithms.accesses import MOST_WITNESSES, Settled, meeting_accesses
from graphlaw.algorithms.ancestors import coarse_ancestors
from graphlaw.algorithms.columns import Column, distinct, places
from graphlaw.algorithms.comparisons import bridges, loosened, one_sided
from graphlaw.algorithms.components import components
from graphlaw.algorithms.concurrent import concurrent
from graphlaw.algorithms.cycles import acyclic_subset, on_cycles
from graphlaw.algorithms.exclusion import Choices, Exclusion, Nesting, NoTree
from graphlaw.algorithms.inheritance import LatestInheritance, first_with_many_sides
from graphlaw.algorithms.nearest import nearest_after, nearest_before
from graphlaw.algorithms.parts import Parts
from graphlaw.algorithms.ranges import overlaid
from graphlaw.analysis.facts.sorting import Links
from graphlaw.analysis.order import NodeOrder, nesting
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError
from graphlaw.graph.model import Graph

Rows = Sequence[Column]
Function = Callable[..., Rows]


class Call(NamedTuple):
    """What an algorithm may ask for, besides its operands."""

    name: str
    """Of the relation that it computes."""
    graph: Graph
    order: Callable[[], NodeOrder]
    links: Callable[[], Links]
    written: Callable[[int], Any]
    """A value of the result's first column, as a number or a text that does not depend on its code."""
    inheritance: LatestInheritance


def ranks(order: NodeOrder) -> Rows:
    return [order.codes(order.ranked), np.arange(len(order.ranked), dtype=np.int32)]


def _closest_order(call: Call, wish: Rows) -> Rows:
    order = call.order()
    nodes, turns = order.numbered(wish, 0)
    place = np.full(order.size, np.iinfo(np.int64).max)
    np.minimum.at(place, nodes, turns)
    numbers = order.dense.sorted_by(place, from_end=True)
    numbers = numbers[np.isin(numbers, nodes)]
    return [order.codes(numbers), np.arange(len(numbers), dtype=np.int32)]


def _among_members(function: Function, call: Call, members: Rows, queries: Rows, *rest: object) -> Rows:
    order = call.order()
    keys, nodes, found = function(order.dense, order.numbered(members, 1), order.numbered(queries, 1), *rest)
    return [keys, order.codes(nodes), order.codes(found)]


def _among_rivals(
    function: Function,
    call: Call,
    members: Rows,
    queries: Rows,
    sides: Rows = (),
    inside: Rows = (),
    seeds: Rows = (),
    steps: Rows = (),
    joins: Rows = (),
    parts: Rows = (),
) -> Rows:
    """An operand is missing only in a program that does not import the relation that is its default."""
    order, nothing = call.order(), queries[1][:0]
    choices = Choices(order.numbered(sides or [nothing] * 3, 0))
    try:
        tree = Nesting(order.size, *order.numbered(inside or nesting(call.graph), 0, 1))
    except NoTree as fault:
        node = order.spell(int(order.codes(np.array([fault.node]))[0]))
        raise GraphlawError(f"for '{call.name}', {node!r} lies directly in two places, or inside itself") from None

    inherited = None
    if seeds and len(seeds[0]):
        inheritance = call.inheritance(seeds, steps or [nothing] * 2, joins or [nothing] * 2)
        inherited = partial(_on_codes, inheritance.opposed, order)
    apart = Exclusion(tree, choices, Parts(order.numbered(parts or [nothing] * 5, 0)), inherited)
    # Whether a query has an answer is the same in any topological order. Only which it is takes the costly one by name.
    if not order.is_quickly_ranked and len(queries) == 2:
        any_rank = places(np.argsort(order.dense.start))
        answered = _among_members(function, call, members, queries, any_rank, apart)
        queries = answered[:2]
        if not len(answered[0]):
            return answered
        given = Table.of_columns(answered[::2], is_set=False).distinct()
        if given.size == len(distinct(answered[0])):  # Unless another member answers too, there is nothing to choose.
            others = Table.of_columns(members, is_set=True).where(~given.has(members), (0, 1)).columns
            if not len(others[0]) or not len(_among_members(function, call, others, queries, any_rank, apart)[0]):
                return answered
    return _among_members(function, call, members, queries, order.rank, apart)


def _on_codes(function: Callable[[Column, Column], list[int]], order: NodeOrder, a: Column, b: Column) -> list[int]:
    return function(order.codes(a), order.codes(b))


def _meeting_accesses(
    settled: Sequence[Settled],
    call: Call,
    members: Rows,
    queries: Rows,
    parts: Rows,
    sides: Rows,
    most: int | None = None,
) -> Rows:
    order = call.order()
    accesses = order.numbered(members, 1), order.numbered(queries, 1)
    apart = Parts(order.numbered(parts, 0)), Choices(order.numbered(sides, 0))
    keys, nodes, ports, found, found_ports = meeting_accesses(settled, order.dense, *accesses, *apart, most)
    return [keys, order.codes(nodes), ports, order.codes(found), found_ports]


def _loosened(call: Call, members: Rows, queries: Rows) -> Rows:
    order = call.order()
    keys, olds, news = loosened(order.dense, order.numbered(members, 1, 2), order.numbered(queries, 1, 2))
    return [keys, order.codes(olds), order.codes(news)]


def _one_sided(later: bool, call: Call, members: Rows, queries: Rows) -> Rows:
    order = call.order()
    tree = Nesting(order.size, *order.numbered(nesting(call.graph), 0, 1))
    rows = order.numbered(members, 1), order.numbered(queries, 1, 2)
    keys, *nodes = one_sided(later, order.dense, *rows, order.rank, tree)
    return [keys, *map(order.codes, nodes)]


def _bridges(call: Call, pairs: Rows, edges: Rows) -> Rows:
    order = call.order()
    return list(map(order.codes, bridges(order.dense, order.numbered(pairs, 0, 1), order.numbered(edges, 0, 1))))


def _lacking_sides(call: Call, pairs: Rows, *flow: Rows) -> Rows:
    return call.inheritance(*flow).lacking(pairs)


def _opposed_sides(call: Call, pairs: Rows, *flow: Rows) -> Rows:
    return call.inheritance(*flow).dividing(pairs)


def _flooded(function: Function, call: Call, seeds: Rows, steps: Rows) -> Rows:
    names, size = call.graph.names, len(call.graph.ops)
    rows = (row for row in zip(*(column.tolist() for column in seeds), strict=True) if 0 <= row[0] < size)
    in_turn = [(seed, key) for seed, key, _ in sorted(rows, key=lambda row: (row[2], names[row[0]]))]
    known = (np.minimum(steps[1], steps[2]) >= 0) & (np.maximum(steps[1], steps[2]) < size)
    return function(size, in_turn, [column[known] for column in steps])


def _acyclic_edges(call: Call, proposed: Rows, looping: Rows = ()) -> Rows:
    order, names = call.order(), call.graph.names
    src, dst = order.numbered(proposed, 0, 1)
    first, second = order.codes(src), order.codes(dst)
    taken = np.isin(first, looping[0] if looping else np.flatnonzero(call.graph.loops_back))
    ends = list(zip(second.tolist(), first.tolist(), strict=True))
    rows = np.flatnonzero(~taken)

    def turn(edge: int) -> list[str]:
        return [order.spell(node) if node < 0 else names[node] for node in ends[rows[edge]]]

    dag, start, finish = order.dense.dag, order.dense.start, order.dense.finish
    taken[rows] = acyclic_subset(dag.size, (dag.src, dag.dst), finish[src[rows]], start[dst[rows]], turn)
    return [first[taken], second[taken]]


def _components(call: Call, edges: Rows) -> Rows:
    vertices, ends = np.unique(np.concatenate(edges), return_inverse=True)
    written = list(map(call.written, vertices.tolist()))
    in_turn = np.array(sorted(range(len(written)), key=written.__getitem__), np.int32)
    src, dst = np.split(places(in_turn)[ends], 2)
    return [vertices[in_turn], vertices[in_turn[components(len(vertices), src, dst)]]]


def _edges_on_cycles(_: Call, edges: Rows) -> Rows:
    vertices, ends = np.unique(np.concatenate(edges), return_inverse=True)
    src, dst = np.split(ends, 2)
    cyclic = on_cycles(len(vertices), src, dst)
    return [column[cyclic] for column in edges]


def _overlaid(_: Call, ranges: Rows) -> Rows:
    items, keys, starts, ends, turns = ranges
    in_turn = np.argsort(turns, kind="stable")
    in_turn = in_turn[starts[in_turn] < ends[in_turn]]
    keys = np.unique(keys, return_inverse=True)[1]
    return [items[in_turn[rows]] for rows in overlaid(keys[in_turn], starts[in_turn], ends[in_turn])]


ALGORITHMS: Mapping[str, Function] = {
    "acyclic_edges": _acyclic_edges,
    "ancestors": lambda _, edges: coarse_ancestors(edges),
    "breadth_first": lambda call, first: call.links().breadth_first(first),
    "bridges": _bridges,
    "closest_order": _closest_order,
    "coarse_ancestors": lambda _, edges: coarse_ancestors(edges),
    "components": _components,
    "concurrent": partial(_among_members, concurrent),
    "depth_first": lambda call, first: call.links().depth_first(first),
    "edges_on_cycles": _edges_on_cycles,
    "first_seed": partial(_flooded, flood.first_seed),
    "lacking_sides": _lacking_sides,
    "late_accesses": partial(_meeting_accesses, [bitsets.before]),
    "loosened": _loosened,
    "many_sided": lambda _, *flow: [first_with_many_sides(*flow)],
    "nearest_after": partial(_among_members, nearest_after),
    "nearest_before": partial(_among_members, nearest_before),
    "one_unordered": partial(_among_rivals, unordered.one_unordered),
    "one_unordered_access": partial(_among_rivals, unordered.one_unordered),
    "only_after": partial(_one_sided, True),
    "only_before": partial(_one_sided, False),
    "opposed_sides": _opposed_sides,
    "overlaid": _overlaid,
    "some_late_accesses": partial(_meeting_accesses, [bitsets.before], most=MOST_WITNESSES),
    "straggler": partial(_among_rivals, unordered.last_not_before),
    "topological_rank": lambda call: ranks(call.order()),
    "unordered_accesses": partial(_meeting_accesses, [bitsets.before, bitsets.after]),
    "unreached_seeds": partial(_flooded, flood.unreached_seeds),
}
"""Each takes a Call, and then each operand as a sequence of columns."""

VITAL_OPERANDS: Mapping[str, Sequence[int]] = {
    **dict.fromkeys(("concurrent", "nearest_after", "nearest_before", "one_unordered", "straggler"), (1, 0)),
    **dict.fromkeys(("bridges", "lacking_sides", "late_accesses", "loosened", "unordered_accesses"), (1, 0)),
    **dict.fromkeys(("only_after", "only_before", "opposed_sides", "some_late_accesses"), (1, 0)),
    "one_unordered_access": (1, 0),
    "many_sided": (0,),
    **dict.fromkeys(("acyclic_edges", "ancestors", "closest_order", "coarse_ancestors", "components"), (0,)),
    **dict.fromkeys(("edges_on_cycles", "first_seed", "overlaid", "unreached_seeds"), (0,)),
}
"""If one of the operands in these places is empty, so is the result. Then the others and the order are not needed."""
