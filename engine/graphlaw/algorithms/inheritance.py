"""Sides of choices that vertices hand on along edges, where listing those of each vertex would take a product.

`seeds` are rows (vertex, choice, side). A vertex has its seeds, all that any of its `steps` (src, dst) brings, and
all that each of its `joins` (src, dst) brings. One that a cycle leads to has nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import islice
from operator import and_

import numpy as np

from graphlaw.algorithms.bitsets import grouped, union
from graphlaw.algorithms.columns import Column, adjacency, spans
from graphlaw.algorithms.shared_sets import SharedSets
from graphlaw.algorithms.topological import walk

MANY_SIDES = 32

Side = tuple[int, int]


class _Flow:
    """Numbers the vertices by their place in `values`. Most of them only hand on the sides of their `source`."""

    def __init__(self, seeds: Sequence[Column], steps: Sequence[Column], joins: Sequence[Column]) -> None:
        columns = (seeds[0], *steps, *joins)
        self.values, numbers = np.unique(np.concatenate(columns), return_inverse=True)
        seeded, src, dst, joining, joined = np.split(numbers, np.cumsum([len(each) for each in columns[:-1]]))
        size = len(self.values)
        visited = walk(size, np.concatenate([src, joining]), np.concatenate([dst, joined])).vertices
        passing = np.zeros(size, np.bool_)
        passing[visited] = np.bincount(dst, minlength=size)[visited] == 1
        passing[seeded] = passing[joined] = False
        self.source = np.arange(size)
        self.source[dst[passing[dst]]] = src[passing[dst]]
        while passing[self.source].any():
            self.source = self.source[self.source]
        self._turns = visited[~passing[visited]]
        self._seeds = seeded, *seeds[1:]
        self._steps = adjacency(size, dst[~passing[dst]], self.source[src[~passing[dst]]])
        self._joins = adjacency(size, joined, self.source[joining])

    def in_turn(self) -> Iterator[tuple[int, Sequence[Side], list[int], list[int]]]:
        """Each source in topological order, with its seeds and the sources of its steps and of its joins."""
        own = defaultdict(list)
        for vertex, choice, side in zip(*(column.tolist() for column in self._seeds), strict=True):
            own[vertex].append((choice, side))
        (step_starts, stepped), (join_starts, joined) = self._steps, self._joins
        for i in self._turns.tolist():
            sources = stepped[step_starts[i] : step_starts[i + 1]], joined[join_starts[i] : join_starts[i + 1]]
            yield i, own.get(i, ()), *sources


def first_with_many_sides(seeds: Sequence[Column], steps: Sequence[Column], joins: Sequence[Column]) -> Column:
    """One vertex that has more than MANY_SIDES, or none."""
    flow = _Flow(seeds, steps, joins)
    sides: dict[int, frozenset[Side]] = {}
    for vertex, own, stepped, joined in flow.in_turn():
        common = reduce(and_, (sides[src] for src in joined)) if joined else frozenset()
        sides[vertex] = common.union(own, *(sides[src] for src in stepped))
        if len(sides[vertex]) > MANY_SIDES:
            return flow.values[[vertex]]
    return seeds[0][:0]


class Inheritance:
    """Each side has a number, and each vertex one of the `SharedSets` of those.

    The sets form a tree, in which each has for its base an earlier set that it mostly adds just one side to.
    """

    def __init__(self, seeds: Sequence[Column], steps: Sequence[Column], joins: Sequence[Column]) -> None:
        flow = _Flow(seeds, steps, joins)
        self._sets = SharedSets(len(seeds[0]))
        self._bases: dict[int, int] = {}
        self._extensions: dict[tuple[int, int], list[int]] = {}
        """The seeds that made a set from another, where they are all that it adds."""
        set_of = [0] * len(flow.values)
        number_of: dict[Side, int] = {}
        for vertex, own, stepped, joined in flow.in_turn():
            parts = {set_of[src] for src in stepped}
            if joined:
                parts.add(self._common({set_of[src] for src in joined}))
            set_of[vertex] = self._united(parts, [number_of.setdefault(side, len(number_of)) for side in own])
        self._sides = list(number_of)
        self._vertices, self._own_sets = flow.values, np.array(set_of, np.int64)[flow.source]

    def _common(self, parts: set[int]) -> int:
        common, base = reduce(self._sets.intersection, parts), min(parts, key=self._sets.sizes.__getitem__)
        if common and common not in self._bases:
            while self._sets.difference(base, common):
                base = self._bases[base]
            self._bases[common] = base
        return common

    def _united(self, parts: set[int], own: list[int]) -> int:
        parts.discard(0)
        if len(parts) <= 1 and not own:
            return max(parts, default=0)
        inherited = reduce(self._sets.union, parts, 0)
        united = reduce(self._sets.adding, own, inherited)
        if self._sets.sizes[united] == self._sets.sizes[inherited] + len(own):
            self._extensions[united, inherited] = own
        self._bases.setdefault(united, max(parts, key=self._sets.sizes.__getitem__, default=0))
        return united

    def _sets_of(self, vertices: Column) -> Column:
        sets = np.zeros(len(vertices), np.int64)
        places = self._vertices.searchsorted(vertices)
        known = places < self._vertices.searchsorted(vertices, "right")
        sets[known] = self._own_sets[places[known]]
        return sets

    def lacking(self, pairs: Sequence[Column]) -> list[Column]:
        """For the pairs (a, b), rows (a, b, choice, side) of what a has and b has not: up to MANY_SIDES each."""
        return self._listed(pairs, lambda one, other: self._sets.elements(self._sets.difference(one, other)))

    def dividing(self, pairs: Sequence[Column]) -> list[Column]:
        """For the pairs (a, b), rows (a, b, choice) where both have sides, but no common one: up to MANY_SIDES each."""
        sets, (of_choice, spanned) = self._sets, self._spans

        def sides(one: int, other: int) -> Iterator[int]:
            seen = set()
            for side in sets.elements(sets.intersection(spanned[one], sets.difference(other, one))):
                if (choice := self._sides[side][0]) not in seen:
                    seen.add(choice)
                    if not sets.intersection(sets.intersection(of_choice[choice], one), other):
                        yield side

        return self._listed(pairs, sides)[:3]

    @cached_property
    def _spans(self) -> tuple[dict[int, int], dict[int, int]]:
        """For each choice, the set of its sides. For each set, all sides of the choices that it has a side of."""
        sets, spanned = self._sets, {0: 0}
        of_choice = {choice: reduce(sets.adding, sides, 0) for choice, sides in self._sides_of_choices.items()}
        for number, base in self._bases.items():
            spanned[number] = reduce(sets.union, map(of_choice.__getitem__, self._added(number, base)), spanned[base])
        return of_choice, spanned

    def _listed(self, pairs: Sequence[Column], sides: Callable[[int, int], Iterator[int]]) -> list[Column]:
        """Rows (a, b, choice, side) for the first `sides` of the sets of a and b. Each two sets are asked once."""
        one, other = map(self._sets_of, pairs)
        asked, kinds = np.unique(one << 32 | other, return_inverse=True)
        found: list[int] = []
        ends = [0]
        for both in asked.tolist():
            found += islice(sides(*divmod(both, 1 << 32)), MANY_SIDES)
            ends.append(len(found))
        rows, places = spans(np.array(ends)[kinds], np.diff(ends)[kinds])
        columns = np.array(self._sides, np.int64).reshape(-1, 2)[np.array(found, np.int64)].T
        return [*(column[rows] for column in pairs), *(column[places] for column in columns)]

    def opposed(self, members: Column, vertices: Column) -> list[int]:
        """For each vertex, the set of the members that share a choice with it, and no side of that choice."""
        holders, sides_of = self._holders(members), self._sides_of_choices
        choosers = {choice: reduce(union, (holders[side] for side in sides)) for choice, sides in sides_of.items()}
        opposed = {0: 0}
        for number, base, taken in self._whole_steps:
            found = opposed[base]
            for choice, own in taken.items():
                found = union(found, choosers[choice] ^ reduce(union, (holders[side] for side in own)))
            opposed[number] = found
        return [opposed[number] for number in self._sets_of(vertices).tolist()]

    @cached_property
    def _whole_steps(self) -> list[tuple[int, int, dict[int, list[int]]]]:
        """Each set, an earlier one, and what it adds to that, which has no side of the same choices."""
        steps, sides_of = [], self._sides_of_choices
        for number, base in self._bases.items():
            # A second side of a choice takes back what the first excluded, so start from a set that has neither.
            taken = self._added(number, base)
            while any(self._sets.has(base, side) for choice in taken for side in sides_of[choice]):
                base = self._bases[base]
                taken = self._added(number, base)
            steps.append((number, base, taken))
        return steps

    def _holders(self, members: Column) -> list[int]:
        """For each side, the set of the members that have it."""
        below = grouped(self._sets_of(members).tolist())
        holders = [0] * len(self._sides)
        for number, base in reversed(self._bases.items()):
            if found := below.pop(number, 0):
                below[base] = union(below.get(base, 0), found)
                for sides in self._added(number, base).values():
                    for side in sides:
                        holders[side] = union(holders[side], found)
        return holders

    @cached_property
    def _sides_of_choices(self) -> dict[int, list[int]]:
        sides = defaultdict(list)
        for side, (choice, _) in enumerate(self._sides):
            sides[choice].append(side)
        return sides

    def _added(self, number: int, base: int) -> dict[int, list[int]]:
        """By choice, the sides that a set has and the other has not."""
        choices = defaultdict(list)
        for side in self._extensions.get((number, base)) or self._sets.elements(self._sets.difference(number, base)):
            choices[self._sides[side][0]].append(side)
        return choices


class LatestInheritance:
    """Gives the same `Inheritance` again while it is asked for that of the same rows."""

    def __init__(self) -> None:
        self._known: tuple[list[Column], Inheritance] | None = None

    def __call__(self, seeds: Sequence[Column], steps: Sequence[Column], joins: Sequence[Column]) -> Inheritance:
        columns = [*seeds, *steps, *joins]
        if not self._known or not all(map(np.array_equal, self._known[0], columns)):
            self._known = None  # So that there are never two.
            self._known = columns, Inheritance(seeds, steps, joins)
        return self._known[1]
