"""The differences between two policies, as text and as plain values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from graphlaw.explain.changes import Change
from graphlaw.report.explanations import Trees, reason_record
from graphlaw.report.text import counted

SIDES = ("a", "b")


def change_lines(changes: Sequence[Change], policies: Sequence[str]) -> Iterator[str]:
    trees = Trees()
    for change in changes:
        before, after = change.outcomes
        if before and after:
            yield f"~ {change.subject}: {before} -> {after}"
        else:
            yield f"{'+' if after else '-'} {change.subject}: {before or after}"
        for policy, reason in zip(policies, change.reasons, strict=False):
            yield f"    under {policy}{', in ' if reason.phase else ''}{reason.phase}:"
            yield from trees.lines(reason, " " * 8, " " * 8)
    counts = Counter(change.kind for change in changes)
    summary = ", ".join(f"{kind}: {count:,}" for kind, count in counts.items())
    yield f"from {' to '.join(policies)}: {counted(len(changes), 'change')}{f' ({summary})' if changes else ''}"


def changes_record(changes: Sequence[Change], policies: Sequence[str]) -> dict[str, object]:
    return {"policies": dict(zip(SIDES, policies, strict=True)), "changes": list(map(_record, changes))}


def _record(change: Change) -> dict[str, object]:
    outcomes = {side: outcome or None for side, outcome in zip(SIDES, change.outcomes, strict=True)}
    reasons = dict(zip(SIDES, map(reason_record, change.reasons), strict=False))
    return {"kind": change.kind, "subject": change.subject, **outcomes, "why": reasons or None}
