"""Findings as a SARIF 2.1.0 log."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.language.policy import Policy
from graphlaw.language.program import Relation
from graphlaw.report.lines import node_lines
from graphlaw.report.records import Record
from graphlaw.report.text import finding_details

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def sarif_log(files: Sequence[FileResult[Finding]], policy: Policy) -> Record:
    """One run. It describes the rules that found something, and has a notification for each unusable file."""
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
        "results": [result for file in files for result in _results(file, index)],
    }
    return {"version": "2.1.0", "$schema": SCHEMA, "runs": [run]}


def _rule(relation: Relation, level: str) -> Record:
    description = " ".join(relation.doc.split()) or relation.name.replace("_", " ")
    return {
        "id": relation.name,
        "shortDescription": _message(description.partition(". ")[0].removesuffix(".") + "."),
        "fullDescription": _message(description),
        "defaultConfiguration": {"level": level},
    }


def _notifications(file: FileResult[Finding]) -> Iterator[Record]:
    for level, text in [("error", file.error)] if file.error else [("note", note) for note in file.notes]:
        yield {"level": level, "message": _message(text), "locations": [_location(file.path, None, {})]}


def _results(file: FileResult[Finding], index: Mapping[str, int]) -> Iterator[Record]:
    lines = node_lines(file.path, (node for finding in file.items for node in finding.nodes))
    for finding in file.items:
        first, *others = [_location(file.path, node, lines) for node in finding.nodes or [None]]
        identity = json.dumps([finding.rule, finding.values]).encode()
        yield {
            "ruleId": finding.rule,
            "ruleIndex": index[finding.rule],
            "level": finding.severity,
            "message": _message("\n".join([finding.message or finding.rule, *finding_details(finding)])),
            "locations": [first],
            "relatedLocations": [{"id": i, **location} for i, location in enumerate(others)],
            "partialFingerprints": {"ruleAndValues/v1": hashlib.sha256(identity).hexdigest()},
            "properties": {
                "source": finding.source,
                "values": finding.values,
                "frameworkNames": finding.framework_names,
                **({"firstStage": finding.first_stage} if finding.first_stage else {}),
            },
        }


def _location(path: str, node: str | None, lines: Mapping[str, int]) -> Record:
    physical: Record = {"artifactLocation": {"uri": _uri(Path(path))}}
    if node is None:
        return {"physicalLocation": physical}
    if node in lines:
        physical["region"] = {"startLine": lines[node]}
    return {"physicalLocation": physical, "logicalLocations": [{"fullyQualifiedName": node, "kind": "node"}]}


def _uri(path: Path) -> str:
    """A relative path stays relative, as code hosts need. SARIF allows no `..` in a URI."""
    if path.is_absolute() or ".." in path.parts:
        return path.resolve().as_uri()
    return quote(os.fsencode(path.as_posix()))


def _message(text: str) -> Record:
    """Single braces would start a placeholder, and `[text](uri)` a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
