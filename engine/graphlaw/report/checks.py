"""What `check` prints as text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.batch.history import Episode, History, graph_of
from graphlaw.formats.folders import dump_of, is_part
from graphlaw.report.coverage import checks_line, graph_lines
from graphlaw.report.records import Record
from graphlaw.report.text import counted, finding_lines, findings_summary, listed

EPISODE_CELLS = ("kind", "rule", "nodes", "message", "brought_by", "ended_by", "file")


def new_findings(file: FileResult[Finding]) -> list[Finding]:
    return [finding for finding in file.items if not finding.in_baseline]


def verdict(file: FileResult[Finding]) -> Iterator[str]:
    """How many findings a file has, and what that rests on, but for the checks."""
    caveat = f", but {file.coverage.caveat}" if file.coverage and file.coverage.caveat and not file.items else ""
    yield f"{file.path}: {_summary(file.items)}{caveat}"
    yield from _indented(graph_lines(file.coverage) if file.coverage else ())


def checked_lines(files: Sequence[FileResult[Finding]], histories: Iterable[History]) -> Iterator[str]:
    """A finding that lasts through several stage dumps is spelt out in the first, and counted in the others."""
    usable = [file for file in files if not file.error]
    for file in usable:
        yield from verdict(file)
        own_stage = dump.stage if (dump := dump_of(file.path)) else ""
        earlier: dict[str, list[Finding]] = {}
        for finding in new_findings(file):
            if finding.first_stage == own_stage:
                yield from _indented(finding_lines(finding))
            else:
                earlier.setdefault(finding.first_stage, []).append(finding)
        yield from (f"    {findings_summary(findings)} since stage {stage}" for stage, findings in earlier.items())
    yield from (line for history in histories if _is_told(history) for line in history_lines(history))
    yield from {checks_line(file.coverage) for file in usable if file.coverage}
    total = _summary([finding for file in files for finding in file.items])
    caveats = {file.coverage.caveat for file in usable if file.coverage}
    caveat = (
        f", but {caveats.pop()}" if len(caveats) == 1 and all(caveats) and not any(file.items for file in files) else ""
    )
    unusable = f"; {len(files) - len(usable):,} unusable" if len(files) > len(usable) else ""
    yield f"{counted(len(usable), 'file')} checked: {total}{caveat}{unusable}"


def history_lines(history: History) -> Iterator[str]:
    """One line for all that the same two stages brought and ended."""
    (first, _), (last, file) = history.dumps[0], history.dumps[-1]
    graph = graph_of(last, file)
    dumps = counted(len(history.dumps), f"ge_{last.kind} dump")
    span = f"{dumps} from {first.stage} to {last.stage}"
    yield f"graph {graph} in {Path(file.path).parent}, {span}; the last has {_summary(file.items)}"
    groups: dict[tuple[str, str, str], list[str]] = {}
    for subject, _, brought, ended in history.episodes:
        kind = "copy" if isinstance(subject, str) else f"{subject.severity} {subject.rule}"
        name = subject if isinstance(subject, str) else next(iter(subject.nodes), subject.message)
        groups.setdefault((brought, ended, kind), []).append(name)
    for (brought, ended, kind), names in groups.items():
        yield f"    from {brought}, {f'ended by {ended}' if ended else 'to the end'}: {kind}: {listed(names)}"


def episode_record(episode: Episode) -> Record:
    subject, file, brought, ended = episode
    what: tuple[object, ...] = (
        ("copy", "", (subject,), "")
        if isinstance(subject, str)
        else (subject.severity, subject.rule, subject.nodes, subject.message)
    )
    return dict(zip(EPISODE_CELLS, (*what, brought, ended, file), strict=True))


def _is_told(history: History) -> bool:
    """A job has hundreds of parts, and most have nothing to tell."""
    dump, file = history.dumps[0]
    return len(history.dumps) > 1 and bool(history.episodes or not is_part(dump, file.graph_name))


def _summary(findings: Sequence[Finding]) -> str:
    new = [finding for finding in findings if not finding.in_baseline]
    if len(new) == len(findings):
        return findings_summary(findings)
    return f"{findings_summary(new) if new else 'nothing new'}, and {len(findings) - len(new):,} in the baseline"


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)
