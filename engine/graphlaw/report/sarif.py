"""Findings as a SARIF 2.1.0 log."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from textwrap import shorten
from urllib.parse import quote

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.batch.identity import identity
from graphlaw.language.policy import Policy
from graphlaw.language.program import Listing, Placeholder, Relation
from graphlaw.report.coverage import coverage_lines, coverage_record
from graphlaw.report.records import Record
from graphlaw.report.text import finding_details

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_DESCRIPTION_CHARACTERS = 1000
"""GitHub takes 1,024."""


def sarif_log(files: Sequence[FileResult[Finding]], policy: Policy) -> Record:
    """One run. It describes the rules that found something, and has notifications of what was checked."""
    levels = {finding.rule: finding.severity for file in files for finding in file.items}
    index = {name: i for i, name in enumerate(sorted(levels))}
    rules = [_rule(policy.program.relations[name], levels[name]) for name in index]
    invocation = {
        "executionSuccessful": not any(file.error for file in files),
        "toolExecutionNotifications": [notice for file in files for notice in _notifications(file)],
    }
    run = {
        "tool": {"driver": {"name": "graphlaw", "version": version("graphlaw"), "rules": rules}},
        "invocations": [invocation],
        "results": [result for file in files for result in _results(file, index, policy)],
        "properties": {
            "coverage": [{"file": file.path, **coverage_record(file.coverage)} for file in files if file.coverage]
        },
    }
    return {"version": "2.1.0", "$schema": SCHEMA, "runs": [run]}


def _rule(relation: Relation, level: str) -> Record:
    description = " ".join(relation.doc.split()) or relation.name.replace("_", " ")
    short = shorten(description, _DESCRIPTION_CHARACTERS, placeholder=" ...")
    return {
        "id": relation.name,
        "shortDescription": _message(short.partition(". ")[0].removesuffix(".") + "."),
        "fullDescription": _message(short),
        "help": _message("\n".join([description, *_advice(relation)])),
        "defaultConfiguration": {"level": level},
    }


def _advice(relation: Relation) -> Iterator[str]:
    """A remedy that rules work out for each finding cannot be given in general."""
    if relation.remedy and not any(isinstance(part, Listing) for part in relation.remedy):
        parts = (f"`{part.variable}`" if isinstance(part, Placeholder) else str(part) for part in relation.remedy)
        yield f"Remedy: {''.join(parts)}."
    elif relation.remedy:
        yield "The message of each result has its remedy."
    yield f"Declared at {relation.span.citation}. `graphlaw why` proves a result, and a `.waive` in a policy waives it."


def _notifications(file: FileResult[Finding]) -> Iterator[Record]:
    notices = [("error", file.error)] if file.error else [("note", note) for note in file.notes]
    if coverage := file.coverage:
        notices += [
            ("note", "\n".join(coverage_lines(coverage))),
            *[("warning", coverage.caveat)] * bool(coverage.caveat),
        ]
    for level, text in notices:
        yield {"level": level, "message": _message(text), "locations": [_location(file.path, None, {})]}


def _results(file: FileResult[Finding], index: Mapping[str, int], policy: Policy) -> Iterator[Record]:
    lines = file.lines or {}
    seen: Counter[str] = Counter()
    for finding in file.items:
        first, *others = [_location(file.path, node, lines) for node in finding.nodes or [None]]
        lasting = _digest(identity(policy, finding.rule, finding.values))[:16]
        seen[lasting] += 1
        yield {
            "ruleId": finding.rule,
            "ruleIndex": index[finding.rule],
            "level": finding.severity,
            "message": _message("\n".join([finding.message or finding.rule, *finding_details(finding)])),
            "locations": [first],
            "relatedLocations": [{"id": i, **location} for i, location in enumerate(others)],
            "partialFingerprints": {
                "ruleAndValues/v1": _digest(json.dumps([finding.rule, finding.values])),
                # The only key that GitHub reads.
                "primaryLocationLineHash": f"{lasting}:{seen[lasting]}",
            },
            **({} if finding.in_baseline is None else {"baselineState": "unchanged" if finding.in_baseline else "new"}),
            "properties": {
                "source": finding.source,
                "values": finding.values,
                "frameworkNames": finding.framework_names,
                **({"firstStage": finding.first_stage} if finding.first_stage else {}),
                **({"endedStage": finding.ended_stage} if finding.ended_stage else {}),
            },
        }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _location(path: str, node: str | None, lines: Mapping[str, int]) -> Record:
    """GitHub requires a region with all four bounds. It is the start of the line, or of the file if that is unknown."""
    line = lines.get(node or "", 1)
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1}
    physical = {"artifactLocation": {"uri": _uri(Path(path))}, "region": region}
    if node is None:
        return {"physicalLocation": physical}
    return {"physicalLocation": physical, "logicalLocations": [{"fullyQualifiedName": node, "kind": "node"}]}


def _uri(path: Path) -> str:
    """A relative path stays relative, as code hosts need. SARIF allows no `..` in a URI."""
    if path.is_absolute() or ".." in path.parts:
        return path.resolve().as_uri()
    return quote(os.fsencode(path.as_posix()))


def _message(text: str) -> Record:
    """Single braces would start a placeholder, and `[text](uri)` a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
