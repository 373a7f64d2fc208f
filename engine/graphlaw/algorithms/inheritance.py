"""Sides of choices that vertices hand on along edges, where listing those of each vertex would take a product.

`seeds` are rows (vertex, choice, side). A vertex has its seeds, all that any of its `steps` (src, dst) brings, and
all that each of its `joins` (src, dst) brings. One that a cycle leads to has nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice
from operator import and_

import numpy as np

from graphlaw.algorithms.bitsets import elements, grouped, union
from graphlaw.algorithms.columns import Column, adjacency
from graphlaw.algorithms.topological import walk

MANY_SIDES = 32

Side = tuple[int, int]


def _in_turn(
    seeds: Sequence[Column], steps: Sequence[Column], joins: Sequence[Column]
) -> Iterator[tuple[int, Sequence[Side], list[int], list[int]]]:
    """Each vertex in topological order, with its seeds and the sources of its steps and of its joins."""
    own = defaultdict(list)
    for vertex, choice, side in zip(*(column.tolist() for column in seeds), strict=True):
        own[vertex].append((choice, side))
    src, dst = (np.concatenate(pair) for pair in zip(steps, joins, strict=True))
    values = np.unique(np.concatenate([seeds[0], src, dst]))
    (step_starts, stepped), (join_starts, joined) = (
        adjacency(len(values), values.searchsorted(edges[1]), edges[0]) for edges in (steps, joins)
    )
    numbers = walk(len(values), values.searchsorted(src), values.searchsorted(dst)).vertices
    for i, vertex in zip(numbers.tolist(), values[numbers].tolist(), strict=True):
        sources = stepped[step_starts[i] : step_starts[i + 1]], joined[join_starts[i] : join_starts[i + 1]]
        yield vertex, own.get(vertex, ()), *sources


def first_with_many_sides(seeds: Sequence[Column], steps: Sequence[Column], joins: Sequence[Column]) -> Column:
    """One vertex that has more than MANY_SIDES, or none."""
    sides: dict[int, frozenset[Side]] = {}
    for vertex, own, stepped, joined in _in_turn(seeds, steps, joins):
        common = reduce(and_, (sides[src] for src in joined)) if joined else frozenset()
        sides[vertex] = common.union(own, *(sides[src] for src in stepped))
        if len(sides[vertex]) > MANY_SIDES:
            return np.array([vertex], seeds[0].dtype)
    return seeds[0][:0]


class Inheritance:
    """Each distinct set of sides has a number, and is held as bits. Set 0 is empty.

    The sets form a tree, in which each has for its base an earlier set that it mostly adds just one side to.
    """

    def __init__(self, seeds: Sequence[Column], steps: Sequence[Column], joins: Sequence[Column]) -> None:
        self._bits, self._bases = [0], [0]
        # The length is part of a key, since the hash of an integer repeats every 61 bits.
        self._numbers = {(0, 0): 0}
        self._set_of: dict[int, int] = {}
        bit_of: dict[Side, int] = {}
        for vertex, own, stepped, joined in _in_turn(seeds, steps, joins):
            parts = {self._set_of[src] for src in stepped}
            if joined:
                parts.add(self._common({self._set_of[src] for src in joined}))
            self._set_of[vertex] = self._united(parts, [bit_of.setdefault(side, len(bit_of)) for side in own])
        self._sides = list(bit_of)

    def _common(self, parts: set[int]) -> int:
        bits, base = reduce(and_, (self._bits[part] for part in parts)), min(parts)
        if (known := self._numbers.get((bits.bit_length(), bits))) is not None:
            return known
        while self._bits[base] & ~bits:
            base = self._bases[base]
        return self._number(bits, base)

    def _united(self, parts: set[int], own: list[int]) -> int:
        parts.discard(0)
        if len(parts) <= 1 and not own:
            return max(parts, default=0)
        bits = reduce(union, [*(self._bits[part] for part in parts), *(1 << bit for bit in own)])
        return self._number(bits, max(parts, key=lambda part: self._bits[part].bit_count(), default=0))

    def _number(self, bits: int, base: int) -> int:
        number = self._numbers.setdefault((bits.bit_length(), bits), len(self._bits))
        if number == len(self._bits):
            self._bits.append(bits)
            self._bases.append(base)
        return number

    def lacking(self, pairs: Sequence[Column]) -> Iterator[tuple[int, int, int, int]]:
        """For the pairs (a, b), rows (a, b, choice, side) of what a has and b has not: up to MANY_SIDES each."""
        for a, b in zip(*(column.tolist() for column in pairs), strict=True):
            if (one := self._set_of.get(a, 0)) != (other := self._set_of.get(b, 0)):
                bits = islice(elements(self._bits[one] & ~self._bits[other]), MANY_SIDES)
                yield from ((a, b, *self._sides[bit]) for bit in bits)

    def dividing(self, pairs: Sequence[Column]) -> Iterator[tuple[int, int, int]]:
        """For the pairs (a, b), rows (a, b, choice) where both have sides, but no common one: up to MANY_SIDES each."""
        of_choice = grouped(choice for choice, _ in self._sides)
        # For each set, all the sides of the choices that it has a side of.
        spans = [0]
        for bits, base in zip(self._bits[1:], self._bases[1:], strict=True):
            added = (of_choice[choice] for choice in self._by_choice(bits ^ self._bits[base]))
            spans.append(reduce(union, added, spans[base]))

        def choices(one: int, other: int) -> Iterator[int]:
            common = self._bits[one] & self._bits[other]
            left = spans[one] & self._bits[other] ^ common
            while left:
                choice = self._sides[left.bit_length() - 1][0]
                left &= ~of_choice[choice]
                if not common & of_choice[choice]:
                    yield choice

        for a, b in zip(*(column.tolist() for column in pairs), strict=True):
            found = choices(self._set_of.get(a, 0), self._set_of.get(b, 0))
            yield from ((a, b, choice) for choice in islice(found, MANY_SIDES))

    def opposed(self, members: Column, vertices: Column) -> list[int]:
        """For each vertex, the set of the members that share a choice with it, and no side of that choice."""
        holders = self._holders(members)
        choice_bits: defaultdict[int, list[int]] = defaultdict(list)
        choosers: defaultdict[int, int] = defaultdict(int)
        for bit, (choice, _) in enumerate(self._sides):
            choice_bits[choice].append(bit)
            choosers[choice] = union(choosers[choice], holders[bit])
        opposed = [0]
        for bits, base in zip(self._bits[1:], self._bases[1:], strict=True):
            # A second side of a choice takes back what the first excluded, so start from a set that has neither.
            taken = self._by_choice(bits ^ self._bits[base])
            while any(self._bits[base] >> bit & 1 for choice in taken for bit in choice_bits[choice]):
                base = self._bases[base]
                taken = self._by_choice(bits ^ self._bits[base])
            found = opposed[base]
            for choice, own in taken.items():
                found = union(found, choosers[choice] ^ reduce(union, (holders[bit] for bit in own)))
            opposed.append(found)
        return [opposed[self._set_of.get(vertex, 0)] for vertex in vertices.tolist()]

    def _holders(self, members: Column) -> list[int]:
        """For each side, the set of the members that have it."""
        below = grouped(self._set_of.get(member, 0) for member in members.tolist())
        holders = [0] * len(self._sides)
        for number in range(len(self._bits) - 1, 0, -1):
            if found := below.pop(number, 0):
                base = self._bases[number]
                below[base] = union(below.get(base, 0), found)
                for bit in elements(self._bits[number] ^ self._bits[base]):
                    holders[bit] = union(holders[bit], found)
        return holders

    def _by_choice(self, bits: int) -> dict[int, list[int]]:
        choices = defaultdict(list)
        for bit in elements(bits):
            choices[self._sides[bit][0]].append(bit)
        return choices
