"""A graph under a policy that grows as someone types."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count

from graphlaw.analysis.analysis import Analysis
from graphlaw.errors import GraphlawError
from graphlaw.explain.timeline import Timeline
from graphlaw.language.compiler import compile_policy
from graphlaw.language.source import Diagnostic, Source


class GrowingPolicy:
    """Each entry counts as a file that imports all before it. Whatever raises leaves the policy as it was."""

    def __init__(self, open_analysis: Callable[[], Analysis], passes: Sequence[str] | None = None) -> None:
        self._open = open_analysis
        self._passes = passes
        self._numbers = count(1)
        self._loaded = open_analysis()
        self.entries: list[Source] = []
        self.timeline = Timeline(self._loaded, passes)

    @property
    def analysis(self) -> Analysis:
        return self.timeline.analysis

    def add(self, text: str) -> list[Diagnostic]:
        """Adds declarations and rules, and returns their warnings. What they do not affect stays evaluated."""
        entry = Source(f"<entry {next(self._numbers)}>", text)
        self._become(self._loaded, self.analysis, [*self.entries, entry])
        return [each for each in self.analysis.policy.warnings if each.span.source.path == entry.path]

    def undo(self) -> Source:
        if not self.entries:
            raise GraphlawError("there is nothing to undo")
        *earlier, last = self.entries
        self._become(self._loaded, self._loaded, earlier)
        return last

    def reload(self) -> None:
        """Reads the graph and the policy again, and keeps the entries."""
        loaded = self._open()
        self._become(loaded, loaded, self.entries)

    def _become(self, loaded: Analysis, known: Analysis, entries: list[Source]) -> None:
        analysis = loaded
        if entries:
            policy = compile_policy([*loaded.policy.roots, *entries])
            analysis = known.under(policy.program, policy)
        self.timeline = Timeline(analysis, self._passes)
        self._loaded, self.entries = loaded, entries
