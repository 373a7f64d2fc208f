"""Telling new findings from those that an earlier `check` gave."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from os.path import realpath
from pathlib import Path
from typing import Any

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.batch.identity import identity
from graphlaw.errors import GraphlawError
from graphlaw.files import StrPath
from graphlaw.formats.folders import dump_of
from graphlaw.formats.json_files import read_json
from graphlaw.language.policy import Policy
from graphlaw.language.program import SEVERITIES

_FORM = "a baseline is what `graphlaw check --format json` prints"

Known = list[dict[str, Any]]


def read_baseline(path: StrPath) -> Known:
    known: Known = read_json(path, list, _FORM)
    for place, record in enumerate(known, 1):
        fields = {"file": "", **record} if isinstance(record, dict) else {}
        for key, kind in (("rule", str), ("severity", str), ("values", dict), ("file", str)):
            if not isinstance(fields.get(key), kind):
                raise GraphlawError(
                    f"{path}: item {place} is no finding, since its '{key}' is missing or wrong; {_FORM}"
                )
    return known


def against(known: Known, files: Sequence[FileResult[Finding]], policy: Policy) -> list[FileResult[Finding]]:
    """Sets `in_baseline`. A known finding is of the file that it names; if that is not here, of its namesake."""
    here = {realpath(file.path) for file in files}
    by_file: defaultdict[Hashable, Known] = defaultdict(list)
    for record in known:
        path = record.get("file", "").replace("\0", "")
        by_file[path and (realpath(path) if realpath(path) in here else _name(path))].append(record)
    return [
        replace(
            file,
            items=_marked(file.items, by_file[realpath(file.path)] or by_file[_name(file.path)] or by_file[""], policy),
        )
        for file in files
    ]


def _name(path: str) -> Hashable:
    """GE numbers its dumps anew in each run."""
    return (dump.kind, dump.graph_id, dump.stage) if (dump := dump_of(path)) else (Path(path).name,)


def _marked(findings: Sequence[Finding], known: Known, policy: Policy) -> list[Finding]:
    """Each known finding stands for one finding, and first for one with all its values. A graver one is new."""
    unused = Counter((each["severity"], identity(policy, each["rule"], each["values"])) for each in known)
    exact = {repr((each["rule"], each["values"])) for each in known}
    marked = list(findings)
    for place, finding in sorted(
        enumerate(findings), key=lambda item: repr((item[1].rule, item[1].values)) not in exact
    ):
        which = identity(policy, finding.rule, finding.values)
        keys = ((severity, which) for severity in SEVERITIES[: SEVERITIES.index(finding.severity) + 1])
        if key := next((key for key in keys if unused[key]), None):
            unused[key] -= 1
        marked[place] = replace(finding, in_baseline=bool(key))
    return marked
