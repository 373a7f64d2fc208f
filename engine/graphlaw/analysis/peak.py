"""The peak of a graph's live bytes, as `footprint.dl` derives it."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple, Self

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.libraries import library_table, with_library
from graphlaw.analysis.pipeline import Result
from graphlaw.analysis.steps import ALWAYS_APART
from graphlaw.datalog.table import Table
from graphlaw.graph import Graph
from graphlaw.graph.steps import Runs

LIBRARY = "footprint.dl"


class Peak(NamedTuple):
    node: int | None
    time: int
    bytes: int


class PeakChange(NamedTuple):
    before_bytes: int
    after_bytes: int
    unsized: int
    """So many tensors of the rewritten graph count in neither."""


class Totals:
    """Evaluates only what is asked for."""

    def __init__(self, analysis: Analysis, steps: tuple[str, ...] = ()) -> None:
        """`analysis` is under a policy that includes the library."""
        self.analysis = analysis
        self.steps = steps

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        return cls.highest(with_library(analysis, LIBRARY))

    @classmethod
    def highest(cls, analysis: Analysis) -> Self:
        """Of the step with the highest peak. Many steps are taken as one, since each apart costs an analysis."""
        if not (steps := analysis.graph.steps):
            return cls(analysis)
        runs = Runs(analysis.graph, steps)
        groups = [[step] for step in runs.steps] if 0 < len(runs.steps) <= ALWAYS_APART else [list(runs.steps)]
        parts = (cls(analysis.of_part(runs.part(group)), tuple(step.name for step in group)) for group in groups)
        return max(parts, key=lambda each: each.peak.bytes)

    def table(self, name: str) -> Table:
        return library_table(self.analysis, name)

    @cached_property
    def peak(self) -> Peak:
        return next((Peak(*row) for row in self.table("peak")), Peak(None, 0, 0))

    @property
    def arena_bytes(self) -> int | None:
        return next((size for (size,) in self.table("planned_arena")), None)

    @property
    def unsized(self) -> int:
        return self.table("tensor").size - self.table("tensor_bytes").size


def peak_change(result: Result, original: Graph) -> PeakChange | None:
    """None if no size is known, or if the original has a plan, which a rewrite does not keep up.

    The result's analysis gives up its relations, so that those of only one graph are held at a time.
    """
    result.analysis.database.forget_indexes()
    rewritten = with_library(result.analysis, LIBRARY, only=("peak", "planned_arena", "tensor", "tensor_bytes"))
    result.analysis = result.analysis.of(result.graph)
    analysis = rewritten.of(original)
    if Totals(analysis).arena_bytes is not None:
        return None
    after = Totals.highest(rewritten)
    figures = after.peak.bytes, after.unsized
    del after, rewritten
    before = Totals.highest(analysis)
    return PeakChange(before.peak.bytes, *figures) if before.peak.bytes else None
