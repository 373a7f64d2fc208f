"""Checking each step of a graph on its own, since steps that never run together would seem to race."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from graphlaw.analysis.findings import Finding, gravest_first
from graphlaw.graph.steps import Runs, Step

if TYPE_CHECKING:
    from graphlaw.analysis.analysis import Analysis

ALWAYS_APART = 8
"""Up to this many steps each get an analysis of their own."""


def check_steps(analysis: Analysis, check: Callable[[Analysis], list[Finding]]) -> list[Finding]:
    """What `check` finds in any step, each finding once.

    Many steps are first analysed together, where the rules know from `only_in_step` which nodes never meet. That
    stands if each finding's nodes run in one step. Otherwise a false finding may hide a true one, and they are halved.
    """
    graph = analysis.graph
    if graph.steps is None:
        return check(analysis)
    runs = Runs(graph, graph.steps)
    if len(runs.steps) == 1 and len(runs.part(runs.steps).nodes) == len(graph.nodes):
        return check(analysis)

    def found_in(steps: Sequence[Step]) -> Iterator[Finding]:
        if len(steps) == 1 or len(steps) > ALWAYS_APART:
            found = check(analysis.of_part(runs.part(steps)))
            if len(steps) == 1 or all(runs.together(finding.numbers) for finding in found):
                yield from found
                return
        size = 1 if len(steps) <= ALWAYS_APART else (len(steps) + 1) // 2
        for start in range(0, len(steps), size):
            yield from found_in(steps[start : start + size])

    once: dict[object, Finding] = {}
    for finding in found_in(runs.steps):
        once.setdefault((finding.rule, finding.row), finding)
    return gravest_first(once.values())
