"""Following findings through the dumps that GE writes of one graph, stage by stage."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.formats.folders import Dump, dump_of


def with_first_stages(results: Sequence[FileResult[Finding]]) -> list[FileResult[Finding]]:
    """Sets `first_stage` on the findings of each dump."""
    dumps = {result.path: dump for result in results if (dump := dump_of(result.path))}
    first: dict[Hashable, str] = {}
    traced: dict[str, FileResult[Finding]] = {}
    for result in sorted((each for each in results if each.path in dumps), key=lambda each: dumps[each.path].sequence):
        dump = dumps[result.path]
        series = _series(result, dump)
        findings = [
            replace(each, first_stage=first.setdefault((series, _identity(each)), dump.stage)) for each in result.items
        ]
        traced[result.path] = replace(result, items=findings)
    return [traced.get(result.path, result) for result in results]


def _identity(finding: Finding) -> Hashable:
    """What recurs. Other columns, such as a buffer, can hold a graph's name, which may change from stage to stage."""
    return finding.rule, *(each for each in finding.values.values() if isinstance(each, int) or each in finding.nodes)


def _series(result: FileResult[Finding], dump: Dump) -> Hashable:
    """The same for all dumps of one graph. A job has a folder to itself; an older one numbers none of its graphs."""
    return Path(result.path).absolute().parent, dump.kind, result.graph_name if dump.graph_id is None else dump.graph_id
