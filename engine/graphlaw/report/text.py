"""Results as lines of text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphlaw.analysis.actions import Action
    from graphlaw.analysis.findings import Finding
    from graphlaw.analysis.peak import PeakChange
    from graphlaw.analysis.pipeline import Result
    from graphlaw.analysis.queries import Answer
    from graphlaw.datalog.profile import Profile


PROFILE_ROWS = 40
MAX_LISTED = 12
UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(line: str) -> str:
    """Escapes whatever could start a line, move the cursor or reorder text, since names come from users' files."""
    return line if line.isprintable() else UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], line)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - MAX_LISTED:,} more" if len(items) > MAX_LISTED else ""
    return ", ".join(items[:MAX_LISTED]) + more


@lru_cache(maxsize=256)
def size(count: int) -> str:
    """A number of bytes, with its sign."""
    unit = min((abs(count).bit_length() - 1) // 10, 4)
    return f"{count:+} B" if unit < 1 else f"{count / 1024**unit:+.1f} {'KMGT'[unit - 1]}iB"


def amount(count: int) -> str:
    return size(count).removeprefix("+")


def table_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    cells = [[printable(str(value)).replace("\t", "\\t") for value in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join([cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]).rstrip()


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two cells."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def finding_lines(finding: Finding) -> Iterator[str]:
    yield f"{finding.severity}: {finding.message} [{finding.rule}, {finding.source}]"
    yield from (f"    {line}" for line in finding_details(finding))


def finding_details(finding: Finding) -> Iterator[str]:
    if finding.remedy:
        yield f"remedy: {finding.remedy}"
    for node, names in finding.framework_names.items():
        yield f"in the framework, {node} is {listed(names)}"
    if finding.step:
        yield f"in the step {finding.step}"
    if finding.first_stage:
        yield f"first appears at stage {finding.first_stage}"
    if finding.ended_stage:
        yield f"ended by stage {finding.ended_stage}"


def findings_summary(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(count, severity) for severity, count in sorted(counts.items())) or "no findings"


def verdict_lines(findings: Sequence[Finding]) -> Iterator[str]:
    yield from (line for finding in findings for line in finding_lines(finding))
    unsound = any(finding.severity == "error" for finding in findings)
    yield f"the rewrite is {f'not sound: {findings_summary(findings)}' if unsound else 'sound'}"


def lacks_size(action: Action) -> bool:
    """It is of a kind that has a size, and the graph does not tell it."""
    return action.bytes is None and bool(action.stage.phase.program.relations[action.kind].bytes)


def bytes_copied(actions: Sequence[Action]) -> str:
    """How much more a step copies. That is not its memory, since copies need not be alive together."""
    known = [action.bytes for action in actions if action.bytes is not None]
    unknown = sum(map(lacks_size, actions))
    if not known:
        return "bytes copied: unknown" if unknown else ""
    return f"bytes copied: {size(sum(known))}{f' and {unknown:,} of unknown size' if unknown else ''}"


def peak_line(change: PeakChange) -> str:
    before, after, unsized = change
    figures = f"{amount(before)} -> {amount(after)} ({size(after - before) if after != before else 'unchanged'})"
    rest = f", without {counted(unsized, 'tensor')} of unknown size" if unsized else ""
    return f"estimated peak of live bytes: {figures}{rest}"


def action_line(action: Action) -> str:
    cost = f" ({size(action.bytes)})" if action.bytes is not None else " (size unknown)" * lacks_size(action)
    return f"{action.message}{cost}{': ' if action.reason else ''}{action.reason} [{action.source}]"


def result_lines(result: Result, unrepaired: Sequence[Finding], remarks: Iterable[str] = ()) -> Iterator[str]:
    """The remarks come just before the summary, which is the last line."""
    for phase, actions in groupby(result.actions, key=lambda action: action.phase):
        yield phase
        yield from (f"    {action_line(action)}" for action in actions)
    for heading, findings in (("reported by the passes", result.findings), ("not repaired", unrepaired)):
        if findings:
            yield heading
            yield from (f"    {line}" for finding in findings for line in finding_lines(finding))
    for library, nodes in result.compile_batches.items():
        yield f"to compile with {library}: {counted(len(nodes), 'node')}"
    yield from remarks
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(each.kind for each in result.actions).items())
    total = bytes_copied(result.actions)
    done = (
        f"{counted(len(result.actions), 'action')} ({kinds}){', ' * bool(total)}{total}" if kinds else "nothing to do"
    )
    yield f"{', '.join(result.passes) or 'no pass'}: {done}; {findings_summary(unrepaired)} left"


def answer_lines(answer: Answer) -> Iterator[str]:
    if not answer.columns:
        yield f"{answer.relation}{': ' if answer.relation else ''}{'true' if answer.rows else 'false'}"
        return
    yield from table_lines([answer.columns, *answer.rows])
    part = f"the first {len(answer.rows):,} of " if answer.omitted else ""
    whole = counted(len(answer.rows) + answer.omitted, "row")
    yield f"({part}{whole}{' of ' if answer.relation else ''}{answer.relation})"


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
