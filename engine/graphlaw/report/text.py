"""Results as lines of text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from graphlaw.analysis.actions import Action
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.pipeline import Result
from graphlaw.analysis.queries import Answer
from graphlaw.datalog.profile import Profile

PROFILE_ROWS = 40


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: int) -> str:
    """A number of bytes, with its sign."""
    unit = min((abs(count).bit_length() - 1) // 10, 4)
    return f"{count:+} B" if unit < 1 else f"{count / 1024**unit:+.1f} {'KMGT'[unit - 1]}iB"


def table_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def finding_lines(finding: Finding) -> Iterator[str]:
    yield f"{finding.severity}: {finding.message} [{finding.rule}, {finding.source}]"
    if finding.remedy:
        yield f"    remedy: {finding.remedy}"


def findings_summary(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(count, severity) for severity, count in sorted(counts.items())) or "no findings"


def action_line(action: Action) -> str:
    cost = "" if action.bytes is None else f" ({size(action.bytes)})"
    return f"{action.message}{cost}{': ' if action.reason else ''}{action.reason} [{action.source}]"


def result_lines(result: Result, unrepaired: Sequence[Finding]) -> Iterator[str]:
    for phase, actions in groupby(result.actions, key=lambda action: action.phase):
        yield phase
        yield from (f"    {action_line(action)}" for action in actions)
    for heading, findings in (("reported by the passes", result.findings), ("not repaired", unrepaired)):
        if findings:
            yield heading
            yield from (f"    {line}" for finding in findings for line in finding_lines(finding))
    for library, nodes in result.compile_batches.items():
        yield f"to compile with {library}: {counted(len(nodes), 'node')}"
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(each.kind for each in result.actions).items())
    total = size(sum(action.bytes or 0 for action in result.actions))
    done = f"{counted(len(result.actions), 'action')} ({kinds}), {total}" if kinds else "nothing to do"
    yield f"{', '.join(result.passes) or 'no pass'}: {done}; {findings_summary(unrepaired)} left"


def answer_lines(answer: Answer) -> Iterator[str]:
    if not answer.columns:
        yield f"{answer.relation}{': ' if answer.relation else ''}{'true' if answer.rows else 'false'}"
        return
    yield from table_lines([answer.columns, *answer.rows])
    yield f"({counted(len(answer.rows), 'row')}{' of ' if answer.relation else ''}{answer.relation})"


def profile_lines(profile: Profile) -> Iterator[str]:
    costs = sorted(profile.costs.values(), key=lambda cost: -cost.seconds)
    rows = [
        (
            f"{1000 * cost.seconds:.1f}",
            f"{cost.rows:,}",
            f"{cost.rounds:,}",
            cost.span.citation,
            cost.relation.partition("/")[0],
            " -> ".join(" ".join(step.split()) for step in dict.fromkeys(cost.order)),
        )
        for cost in costs[:PROFILE_ROWS]
    ]
    yield from table_lines([("ms", "rows", "rounds", "rule", "relation", "join order"), *rows])
    rest = f"; the {len(rows)} slowest are shown" if len(costs) > len(rows) else ""
    yield f"{1000 * sum(cost.seconds for cost in costs):.1f} ms in {counted(len(costs), 'rule')} and inputs{rest}"
