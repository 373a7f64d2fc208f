"""Whether paths join pairs of vertices, for one pair or for millions."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from graphlaw.algorithms.columns import Column, Mask, starts_of_runs
from graphlaw.algorithms.dag import Dag
from graphlaw.algorithms.labels import Labels

SWEEP_BITS = 4096
"""How many vertices one sweep follows at once, each as a bit of a Python integer."""

_CLOSURE_VERTICES = 1024
_SEARCH_PAIRS = 1 << 16

# A search may make this many pairs for each that it was asked, and its fair share of one sweep's cost besides.
_SEARCH_GROWTH = 32
# The fixed cost of one round of numpy calls, counted in pairs.
_ROUND_COST = 500
_NEARBY_SHARE = 4

Judge = Callable[[Column, Column], tuple[Mask, Mask]]


class Reach:
    """A small DAG keeps its whole closure. On a large one, each of three methods gets what the one before left open:

    1. labels, which take linear time once and constant time for a pair;
    2. a search from both ends, which the labels prune and a budget stops;
    3. sweeps, each of which takes time linear in the span of its pairs.

    A few pairs whose ends lie close together are first searched without labels, which may then never be needed.
    """

    def __init__(self, dag: Dag, ends: Column) -> None:
        self._dag = dag
        self._ends = ends

    def test(self, a: Column, b: Column) -> Mask:
        """For each pair, whether a reaches b or is b."""
        if self._dag.size <= _CLOSURE_VERTICES:
            return self._closure[a, b]
        reached = a <= b
        pending = np.flatnonzero(reached & (b >= self._ends[a]))
        if len(pending) and "_labels" not in vars(self) and (b[pending] - a[pending]).sum() < self._dag.size:
            reached[pending] = False
            pending = self._search(a, b, pending, reached, _NEARBY_SHARE, self._judge_by_walk)
        if len(pending):
            reached[pending], unsure = self._labels.judge(a[pending], b[pending])
            pending = pending[unsure]
        if len(pending):
            parts = np.array_split(pending, 1 + len(pending) // _SEARCH_PAIRS)
            judge = self._labels.judge
            pending = np.concatenate([self._search(a, b, part, reached, len(parts), judge) for part in parts])
        if len(pending):
            reached[pending] = _sweep_all(self._dag, a[pending], b[pending])
        return reached

    @cached_property
    def _closure(self) -> Mask:
        size = self._dag.size
        rows = [1 << vertex for vertex in range(size)]
        for src, dst in zip(self._dag.src[::-1].tolist(), self._dag.dst[::-1].tolist(), strict=True):
            rows[src] |= rows[dst]
        width = size // 8 + 1
        packed = np.frombuffer(b"".join(row.to_bytes(width, "little") for row in rows), np.uint8)
        return np.unpackbits(packed, bitorder="little").view(np.bool_).reshape(size, 8 * width)

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self._dag, self._ends)

    def _judge_by_walk(self, a: Column, b: Column) -> tuple[Mask, Mask]:
        return (a <= b) & (b < self._ends[a]), b >= self._ends[a]

    def _search(self, a: Column, b: Column, asked: Column, reached: Mask, searches: int, judge: Judge) -> Column:
        """Marks as reached those of the pairs asked that it can join, and returns those that it gave up on.

        A round moves one end of each open pair over all its edges, choosing the end that has fewer.
        """
        dag = self._dag
        budget = _SEARCH_GROWTH * len(asked) + len(dag.src) // searches
        a, b = a[asked], b[asked]
        while len(asked):
            ahead, behind = dag.degree[a], dag.mirror.degree[dag.mirrored(b)]
            budget -= _ROUND_COST + int(np.minimum(ahead, behind).sum())
            if budget < 0:
                break
            rows, a, b = _move_ends(dag, a, b, ahead <= behind)
            asked = asked[rows]
            sure, unsure = judge(a, b)
            reached[asked[sure]] = True
            kept = np.flatnonzero(unsure & ~reached[asked])
            kept = kept[np.lexsort((b[kept], a[kept], asked[kept]))]
            kept = kept[starts_of_runs(asked[kept]) | starts_of_runs(a[kept]) | starts_of_runs(b[kept])]
            asked, a, b = asked[kept], a[kept], b[kept]
        return asked[starts_of_runs(asked)]


def _move_ends(dag: Dag, a: Column, b: Column, forward: Mask) -> tuple[Column, Column, Column]:
    """The pairs that are one edge closer, each after the index of the pair that it came from."""
    advancing, retreating = np.flatnonzero(forward), np.flatnonzero(~forward)
    from_a, successors = dag.step(a[advancing])
    from_b, predecessors = dag.mirror.step(dag.mirrored(b[retreating]))
    advancing, retreating = advancing[from_a], retreating[from_b]
    return (
        np.concatenate([advancing, retreating]),
        np.concatenate([successors, a[retreating]]),
        np.concatenate([b[advancing], dag.mirrored(predecessors)]),
    )


def _sweep_all(dag: Dag, a: Column, b: Column) -> Mask:
    by_source = np.argsort(a)
    source_number = np.cumsum(starts_of_runs(a[by_source])) - 1
    reached = np.zeros(len(a), np.bool_)
    for block in np.split(by_source, np.flatnonzero(starts_of_runs(source_number // SWEEP_BITS))[1:]):
        block = block[np.argsort(b[block])]
        reached[block] = _sweep(dag, a[block].tolist(), b[block].tolist())
    return reached


def _sweep(dag: Dag, a: list[int], b: list[int]) -> list[bool]:
    """Carries a bit from each source along all edges, up to the last of b, which is sorted."""
    bit_of = {source: 1 << number for number, source in enumerate(set(a))}
    arriving = dict(bit_of)
    reached: list[bool] = []
    passed = min(a)
    for source, target in zip(a, b, strict=True):
        dag.carry(arriving, passed, target)
        passed = target
        reached.append(bool(arriving.get(target, 0) & bit_of[source]))
    return reached
