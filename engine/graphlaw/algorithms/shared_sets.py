"""Very many large sets that differ little from each other, where an integer of bits for each would take a product."""

from collections.abc import Callable, Iterator
from operator import and_, or_

from graphlaw.algorithms import bitsets

LEAF_BITS = 1 << 12


def _without(a: int, b: int) -> int:
    return a ^ a & b


class SharedSets:
    """Sets of the numbers below `size`. Each is known by a number: equal sets have the same, and 0 is the empty one.

    A set is a binary tree whose leaves hold bits. Equal subtrees exist once, and no two are combined twice, so an
    operation looks only at the branches that are new.
    """

    def __init__(self, size: int) -> None:
        self._height = (max(size - 1, 0) // LEAF_BITS).bit_length()
        # A fork is (low half, high half, height). A leaf is (bits, their length, 0), since the hash of an integer
        # repeats every 61 bits.
        self._trees = [(0, 0, 0)]
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._combined: dict[tuple[Callable[[int, int], int], int, int], int] = {}
        self.sizes = [0]

    def adding(self, number: int, element: int) -> int:
        leaf, bit = divmod(element, LEAF_BITS)
        *forks, last = self._path(number, leaf)
        number = self._leaf(self._trees[last][0] | 1 << bit)
        for level, fork in enumerate(reversed(forks)):
            low, high, _ = self._trees[fork]
            number = self._fork(low, number, level + 1) if leaf >> level & 1 else self._fork(number, high, level + 1)
        return number

    def has(self, number: int, element: int) -> bool:
        leaf, bit = divmod(element, LEAF_BITS)
        return bool(self._trees[self._path(number, leaf)[-1]][0] >> bit & 1)

    def union(self, a: int, b: int) -> int:
        return self._combine(or_, a, b)

    def intersection(self, a: int, b: int) -> int:
        return self._combine(and_, a, b)

    def difference(self, a: int, b: int) -> int:
        return self._combine(_without, a, b)

    def elements(self, number: int) -> Iterator[int]:
        """In descending order."""
        waiting = [(number, 0)]
        while waiting:
            number, first = waiting.pop()
            low, high, height = self._trees[number]
            if height:
                waiting += (low, first), (high, first + (LEAF_BITS << height - 1))
            elif low:
                yield from map(first.__add__, bitsets.elements(low))

    def _path(self, number: int, leaf: int) -> list[int]:
        """The subtrees from the root down to that leaf."""
        path = [number]
        for level in reversed(range(self._height)):
            path.append(self._trees[path[-1]][leaf >> level & 1])
        return path

    def _combine(self, operation: Callable[[int, int], int], a: int, b: int) -> int:
        if a == b or not a or not b:
            return (a or b) * operation(bool(a), bool(b))
        if (number := self._combined.get((operation, a, b))) is None:
            (low, high, height), (other_low, other_high, _) = self._trees[a], self._trees[b]
            if height:
                halves = self._combine(operation, low, other_low), self._combine(operation, high, other_high)
                number = self._fork(*halves, height)
            else:
                number = self._leaf(operation(low, other_low))
            self._combined[operation, a, b] = number
        return number

    def _leaf(self, bits: int) -> int:
        return self._number((bits, bits.bit_length(), 0), bits.bit_count())

    def _fork(self, low: int, high: int, height: int) -> int:
        return self._number((low, high, height), self.sizes[low] + self.sizes[high])

    def _number(self, tree: tuple[int, int, int], size: int) -> int:
        number = self._numbers.setdefault(tree, len(self._trees)) if size else 0
        if number == len(self._trees):
            self._trees.append(tree)
            self.sizes.append(size)
        return number
