"""`check` on many files."""

from __future__ import annotations

from dataclasses import replace

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.coverage import checked, shipped_rows
from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.setup import Setup
from graphlaw.batch.files import Batch
from graphlaw.batch.history import with_stages
from graphlaw.formats.folders import dump_of

COPIES = "traced_copy"


def check_all(batch: Batch, setup: Setup) -> list[FileResult[Finding]]:
    files = [
        replace(file.items[0], path=file.path, notes=file.notes, graph_name=file.graph_name)
        if file.items
        else FileResult(file.path, error=file.error)
        for file in batch.run(setup, _check_one)
    ]
    return with_stages(files, setup.policy)


def _check_one(analysis: Analysis) -> list[FileResult[Finding]]:
    """As the one item of its file, with all else that is wanted once the graph is gone."""
    graph, findings = analysis.graph, checked(analysis)
    named = (pair for finding in findings for pair in zip(finding.nodes, finding.numbers, strict=True))
    lines = {name: source.line for name, node in named if (source := graph.source(node)) and source.line}
    copies = _copies(analysis) if dump_of(graph.origin.path) else ()
    return [FileResult(graph.origin.path, list(findings), coverage=findings.coverage, copies=copies, lines=lines)]


def _copies(analysis: Analysis) -> tuple[str, ...]:
    rows = shipped_rows(analysis.database, COPIES)
    return tuple(sorted(analysis.naming.node(node) for (node,) in rows))
