"""Checking each step of a graph on its own, since steps that never run together would seem to race."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from graphlaw.analysis.findings import Finding, gravest_first
from graphlaw.graph.steps import Runs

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

    def found_in(places: range) -> Iterator[Finding]:
        if len(places) == 1 or len(places) > ALWAYS_APART:
            found = check(analysis.of_part(runs.part(runs.steps[places.start : places.stop])))
            homes = [places[0] if len(places) == 1 else runs.first_to_run(each.numbers, places) for each in found]
            if None not in homes:
                names = (runs.steps[home].name if len(runs.steps) > 1 else "" for home in homes if home is not None)
                yield from (replace(finding, step=name) for finding, name in zip(found, names, strict=True))
                return
        size = 1 if len(places) <= ALWAYS_APART else (len(places) + 1) // 2
        for start in range(0, len(places), size):
            yield from found_in(places[start : start + size])

    once: dict[object, Finding] = {}
    for finding in found_in(range(len(runs.steps))):
        once.setdefault((finding.rule, finding.row), finding)
    return gravest_first(once.values())


def steps_with(analysis: Analysis, rule: str) -> Iterator[tuple[str, Analysis]]:
    """The name and the analysis of each step in which `check` reports a finding of that name."""
    if analysis.graph.steps:
        runs = Runs(analysis.graph, analysis.graph.steps)
        names = {finding.step or runs.steps[0].name for finding in analysis.check() if finding.rule == rule}
        yield from ((step.name, analysis.of_part(runs.part([step]))) for step in runs.steps if step.name in names)
