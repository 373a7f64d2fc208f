"""Asks a query on the graph that a phase saw, under that phase's rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.pipeline import choose_passes
from graphlaw.analysis.queries import Answer, Ask
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.explain.reasons import END
from graphlaw.explain.timeline import Timeline
from graphlaw.language.policy import Policy


def at_phase(policy: Policy, passes: Iterable[str] | None, at: str) -> Callable[[Ask, Analysis], list[Answer]]:
    """Refuses an unknown pass or phase before any graph is read."""
    known = [*(f"{name}.{phase.name}" for name, each in policy.passes.items() for phase in each.phases), END]
    if at not in known:
        hint = did_you_mean(str(at), known) or f"; it has {', '.join(known)}"
        raise GraphlawError(f"the policy has no phase '{at}'{hint}")
    return partial(_answers, None if passes is None else [each.name for each in choose_passes(policy, passes)], at)


def _answers(passes: list[str] | None, at: str, ask: Ask, analysis: Analysis) -> list[Answer]:
    """Of a phase that repeats, the rows that hold in any run."""
    timeline = Timeline(analysis, passes)
    runs = [ask(timeline.scene(moment).analysis) for moment in timeline.at(at)]
    return [
        same[0]._replace(rows=sorted({row for each in same for row in each.rows})) for same in zip(*runs, strict=True)
    ]
