"""Ways to say that nodes cannot run at the same time, though no order joins them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from graphlaw.algorithms.bitsets import grouped, union
from graphlaw.algorithms.columns import Column, Mask
from graphlaw.algorithms.parts import Parts


class NoTree(Exception):
    """That node lies directly in two places, or in something that lies inside itself."""

    def __init__(self, node: int) -> None:
        self.node = node


class Nesting:
    """Made from distinct rows (node, owner, part): that node lies directly in that part of that owner."""

    def __init__(self, size: int, nodes: Column, owners: Column, parts: Column) -> None:
        self._owner = np.full(size, -1, np.int32)
        self._part = np.zeros(size, np.int64)
        self._owner[nodes], self._part[nodes] = owners, parts
        if (twice := (self._owner[nodes] != owners) | (self._part[nodes] != parts)).any():
            raise NoTree(int(nodes[twice].min()))
        # Each round doubles how far `above` looks.
        self._depth = (self._owner >= 0).astype(np.int64)
        above = self._owner.copy()
        for _ in range(size.bit_length()):
            if len(nodes):
                self._depth[nodes] += self._depth[above[nodes]]
                above[nodes] = above[above[nodes]]
                nodes = nodes[above[nodes] >= 0]
        if len(nodes):
            raise NoTree(int(above[nodes].min()))

    def joins(self, a: Column, b: Column) -> Mask:
        """Whether a and b are, or lie inside, one node of the innermost part that holds them both."""
        a, b = a.copy(), b.copy()
        pending = np.flatnonzero(self._differ(a, b))
        while len(pending):
            depth_a, depth_b = self._depth[a[pending]], self._depth[b[pending]]
            for nodes, lifted in ((a, pending[depth_a >= depth_b]), (b, pending[depth_b >= depth_a])):
                nodes[lifted] = self._owner[nodes[lifted]]
            pending = pending[self._differ(a[pending], b[pending])]
        same: Mask = a == b
        return same

    def joined(self, members: Column, nodes: Column) -> list[int]:
        """For each node, the set of the members that `joins` holds for."""
        owner, part, depth = self._owner.data, self._part.data, self._depth.data
        below = grouped(members.tolist())
        in_part: defaultdict[tuple[int, int], int] = defaultdict(int)
        for node in sorted(self._with_owners(members), key=lambda node: -depth[node]):
            if owner[node] >= 0:
                below[owner[node]] = union(below.get(owner[node], 0), below[node])
                in_part[owner[node], part[node]] = union(in_part[owner[node], part[node]], below[node])
        around = {(-1, 0): 0}
        for node in sorted(self._with_owners(nodes), key=depth.__getitem__):
            if (place := (owner[node], part[node])) not in around:
                outer = owner[node]
                around[place] = union(around[owner[outer], part[outer]], below.get(outer, 0) ^ in_part[place])
        return [union(below.get(node, 0), around[owner[node], part[node]]) for node in nodes.tolist()]

    def _with_owners(self, nodes: Column) -> set[int]:
        found, owner = {-1}, self._owner.data
        for node in nodes.tolist():
            while node not in found:
                found.add(node)
                node = owner[node]
        return found - {-1}

    def _differ(self, a: Column, b: Column) -> Mask:
        differ: Mask = (self._owner[a] != self._owner[b]) | (self._part[a] != self._part[b])
        return differ


class Choices:
    """Made from rows (node, choice, side)."""

    def __init__(self, sides: Sequence[Column]) -> None:
        self._columns = sides

    @cached_property
    def _sides(self) -> dict[int, dict[int, set[int]]]:
        sides: defaultdict[int, defaultdict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for node, choice, side in zip(*(column.tolist() for column in self._columns), strict=True):
            sides[node][choice].add(side)
        return {node: dict(choices) for node, choices in sides.items()}

    def separate(self, a: Column, b: Column) -> Mask:
        """Whether one choice has a and b on different sides. A node on two sides of it is taken to be on neither."""
        rows, choice, side = self._by_node
        a, b = (np.minimum(nodes, len(rows) - 1) for nodes in (a, b))
        product = rows[a] * rows[b]
        apart: Mask = (product == 1) & (choice[a] == choice[b]) & (side[a] != side[b])
        several = product > 1
        pairs = zip(a[several].tolist(), b[several].tolist(), strict=True)
        apart[several] = [self._opposed(self._sides[one], self._sides[other]) for one, other in pairs]
        return apart

    def opposed(self, members: Column, nodes: Column) -> list[int]:
        """For each node, the set of the members that `separate` holds for."""
        choosers: defaultdict[int, int] = defaultdict(int)
        holders: defaultdict[tuple[int, int], int] = defaultdict(int)
        for number, member in enumerate(members.tolist()):
            for choice, sides in self._sides.get(member, {}).items():
                choosers[choice] |= 1 << number
                for side in sides:
                    holders[choice, side] |= 1 << number

        def excluded(choice: int, sides: set[int]) -> int:
            return choosers[choice] ^ reduce(union, (holders[choice, side] for side in sides))

        taken = (self._sides.get(node, {}).items() for node in nodes.tolist())
        return [reduce(union, (excluded(*each) for each in choices), 0) for choices in taken]

    @cached_property
    def _by_node(self) -> tuple[Column, Column, Column]:
        """How many rows each node has, and the choice and side of one of them. The last entry stands for all later."""
        nodes, choices, sides = self._columns
        rows = np.append(np.bincount(nodes), 0)
        choice, side = np.zeros((2, len(rows)), np.int64)
        choice[nodes], side[nodes] = choices, sides
        return rows, choice, side

    @staticmethod
    def _opposed(one: dict[int, set[int]], other: dict[int, set[int]]) -> bool:
        return any(one[choice].isdisjoint(other[choice]) for choice in one.keys() & other.keys())


class Exclusion(NamedTuple):
    """All that keeps a member of a key apart from a node."""

    nesting: Nesting
    choices: Choices
    parts: Parts
    inherited: Callable[[Column, Column], list[int]] | None

    def is_pairwise(self, ports: Column) -> Mask:
        """For which ports of a node `pairs` tells all that `sets` does."""
        return np.zeros(len(ports), np.bool_) if self.inherited else ~np.isin(ports, self.parts.ports)

    def pairs(self, a: Column, b: Column) -> Mask:
        return self.nesting.joins(a, b) | self.choices.separate(a, b)

    def sets(self, member_ports: Column, members: Column, ports: Column, nodes: Column) -> list[int]:
        """For each node, the set of the members that it excludes."""
        sets = self.parts.disjoint((members, member_ports), (nodes, ports))
        for excluded in filter(None, (self.nesting.joined, self.choices.opposed, self.inherited)):
            sets = list(map(union, sets, excluded(members, nodes)))
        return sets
