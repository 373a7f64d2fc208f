"""Results as plain values, for JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphlaw.report.text import lacks_size

if TYPE_CHECKING:
    from graphlaw.analysis.actions import Action
    from graphlaw.analysis.findings import Finding
    from graphlaw.analysis.pipeline import Result

Record = dict[str, object]

FINDING_CELLS = ("rule", "severity", "message", "remedy", "nodes", "framework_names", "source")


def finding_record(finding: Finding) -> Record:
    return _fields(finding, "rule", "severity", "message", "remedy", "nodes", "framework_names", "values", "source")


def finding_cells(finding: Finding) -> Record:
    """For a table."""
    framework = (f"{node}: {', '.join(names)}" for node, names in finding.framework_names.items())
    return {**_fields(finding, *FINDING_CELLS), "framework_names": tuple(framework)}


def action_record(action: Action) -> Record:
    return _fields(action, "kind", "message", "reason", "bytes", "nodes", "values", "phase", "source")


def result_record(result: Result, unrepaired: Sequence[Finding]) -> Record:
    return {
        "passes": result.passes,
        "actions": list(map(action_record, result.actions)),
        "bytes": sum(action.bytes or 0 for action in result.actions),
        "unknown_sizes": sum(map(lacks_size, result.actions)),
        "compile_batches": result.compile_batches,
        "findings": list(map(finding_record, result.findings)),
        "unrepaired": list(map(finding_record, unrepaired)),
    }


def _fields(value: object, *names: str) -> Record:
    return {name: getattr(value, name) for name in names}
