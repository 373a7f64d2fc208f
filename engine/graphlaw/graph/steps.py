"""The steps of a framework's file: the parts of its graph that a user runs, each on its own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphlaw.algorithms.search import Closure
from graphlaw.graph.keep import needs, with_nodes
from graphlaw.graph.model import Graph, Ids, Mask

_NO_STEP, _SEVERAL = -1, -2


class Step(NamedTuple):
    name: str
    goals: tuple[int, ...]
    """To run the step is to run these nodes of the root graph, and all that they need."""


@dataclass(frozen=True, eq=False)
class Steps:
    """The parts of a graph that are run apart."""

    each: tuple[Step, ...]
    apart: Mask
    """By the number of each node that was read: no step runs it."""
    left_out: tuple[tuple[str, int], ...] = ()
    """What those nodes are, and how many of each kind."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(step.name for step in self.each)


class Runs:
    """Which steps run which nodes, in a graph that may have been rewritten since its steps were found."""

    def __init__(self, graph: Graph, steps: Steps) -> None:
        self._graph, self._given = graph, steps
        self._needs = Closure(*needs(graph))
        self._steps_of: dict[int, frozenset[int]] = {}

    @cached_property
    def steps(self) -> Sequence[Step]:
        """What a rewrite has added or cut loose joins the only step, or else makes one more."""
        graph, apart = self._graph, self._given.apart
        alive = self._mask(graph.nodes)
        steps = [Step(name, tuple(goal for goal in goals if alive[goal])) for name, goals in self._given.each]
        loose = alive & ~self._run_by(steps)
        loose[: len(apart)] &= ~apart
        if not (
            goals := tuple(np.flatnonzero(loose & self._mask(graph.nodes[graph.graph_of[graph.nodes] == 0])).tolist())
        ):
            return steps
        return [Step(steps[0].name, steps[0].goals + goals)] if len(steps) == 1 else [*steps, Step("the rest", goals)]

    def part(self, steps: Sequence[Step]) -> Graph:
        """What those steps run. Nodes and graphs keep their numbers, so a graph that does not run stays, empty."""
        graph, kept = self._graph, self._run_by(steps)
        whole = np.count_nonzero(kept) == len(graph.nodes)
        return replace(graph if whole else with_nodes(graph, kept), steps=Steps(tuple(steps), ~kept))

    def first_to_run(self, nodes: Iterable[int], among: range) -> int | None:
        """Of those places in `steps`, the first whose step runs all the nodes."""
        fewest, *others = sorted(map(self._running, nodes), key=len) or [frozenset(among)]
        return min((each for each in fewest if each in among and all(each in other for other in others)), default=None)

    def sole_steps(self) -> tuple[Ids, Ids]:
        """Each node that only one step runs, and the place of that step in `steps`."""
        starts, targets = self._needs.edges
        sole = [_NO_STEP] * (len(starts) - 1)
        pending = [(goal, place) for place, step in enumerate(self.steps) for goal in step.goals]
        while pending:
            vertex, place = pending.pop()
            if sole[vertex] not in (place, _SEVERAL):
                sole[vertex] = place = place if sole[vertex] == _NO_STEP else _SEVERAL
                pending += [(target, place) for target in targets[starts[vertex] : starts[vertex + 1]]]
        places = np.array(sole[: len(self._graph.ops)], np.int32)
        nodes = np.flatnonzero(places >= 0).astype(np.int32)
        return nodes, places[nodes]

    def _running(self, node: int) -> frozenset[int]:
        if node not in self._steps_of:
            above = self._needed_by.of([node]).tolist()
            self._steps_of[node] = frozenset(place for goal in above for place in self._goal_of.get(goal, ()))
        return self._steps_of[node]

    @cached_property
    def _needed_by(self) -> Closure:
        size, needer, needed = needs(self._graph)
        return Closure(size, needed, needer)

    @cached_property
    def _goal_of(self) -> dict[int, list[int]]:
        places: dict[int, list[int]] = {}
        for place, step in enumerate(self.steps):
            for goal in step.goals:
                places.setdefault(goal, []).append(place)
        return places

    def _run_by(self, steps: Iterable[Step]) -> Mask:
        found = self._needs.of(goal for step in steps for goal in step.goals)
        return self._mask(found[found < len(self._graph.ops)])

    def _mask(self, nodes: Ids) -> Mask:
        mask = np.zeros(len(self._graph.ops), np.bool_)
        mask[nodes] = True
        return mask


def in_steps(graph: Graph) -> Graph:
    """All that `check` analyses: the graph less what no step runs."""
    if graph.steps is None:
        return graph
    runs = Runs(graph, graph.steps)
    return runs.part(runs.steps)
