"""Holds a list of findings against the patterns that a test gives for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.findings import Finding
from graphlaw.datalog.given import Value
from graphlaw.errors import did_you_mean
from graphlaw.language import syntax as s
from graphlaw.language.compiler import compile_condition
from graphlaw.language.policy import Policy
from graphlaw.language.program import Relation
from graphlaw.language.source import RuleError, Span
from graphlaw.language.types import Type
from graphlaw.testing.outcome import Surprise, Unmet, indented
from graphlaw.testing.runs import Run
from graphlaw.testing.values import cell_values, spell


def must_find(
    span: Span,
    patterns: Sequence[s.Pattern],
    findings: Sequence[Finding],
    policy: Policy,
    subject: Analysis | Run | None = None,
) -> None:
    """Each pattern must match a finding, and each finding a pattern."""
    matched = [list(filter(_matcher(pattern, policy), findings)) for pattern in patterns]
    missing = [pattern for pattern, found in zip(patterns, matched, strict=True) if not found]
    unexpected = [finding for finding in findings if not any(finding in found for found in matched)]
    if not missing and not unexpected:
        return
    lines = [f"missing: {pattern.span.text}" for pattern in missing]
    for finding in unexpected:
        lines += [f"unexpected: {_as_pattern(finding, policy)}", *indented([f"{finding.message} [{finding.source}]"])]
    atoms = [_as_atom(each, policy) for each in missing if not isinstance(each, s.Constant)]
    atoms += [_as_pattern(finding, policy) for finding in unexpected]
    surprise = Surprise(atoms[0], subject) if atoms and subject else None
    raise Unmet(span, "the findings are not those listed", lines, surprise)


def _matcher(pattern: s.Pattern, policy: Policy) -> Callable[[Finding], bool]:
    if isinstance(pattern, s.Constant):
        return lambda finding: str(pattern.value) in finding.message or str(pattern.value) in finding.remedy
    relation = _finding(pattern if isinstance(pattern, s.Word) else pattern.name, policy)
    if isinstance(pattern, s.Word):
        return lambda finding: finding.rule == relation.name
    compile_condition(pattern, policy)
    tests = [_column_test(each, column.type) for each, column in zip(pattern.arguments, relation.columns, strict=True)]
    return lambda finding: (
        finding.rule == relation.name
        and all(test(value) for test, value in zip(tests, finding.values.values(), strict=True))
    )


def _finding(name: s.Word, policy: Policy) -> Relation:
    declared = {key: each for key, each in policy.program.relations.items() if each.role is s.Role.FINDING}
    if name.text not in declared:
        raise RuleError.at(name.span, f"'{name.text}' is not a finding{did_you_mean(name.text, declared)}")
    return declared[name.text]


def _column_test(argument: s.Value, type_: Type) -> Callable[[Value], bool]:
    if isinstance(argument, s.Word) and argument.text == "_":
        return lambda _: True
    if isinstance(argument, s.Call | s.Aggregate):
        raise RuleError.at(argument.span, "a finding is given by constants, sets and _")
    allowed = set(cell_values(argument, type_))
    if not type_.is_opaque:
        return allowed.__contains__
    # A finding names the graph of a node only where another node has the same name.
    return lambda value: any(each in (value, _bare(value)) or _bare(each) == value for each in allowed)


def _bare(label: Value) -> str:
    return str(label).rpartition("::")[2]


def _as_atom(pattern: s.Word | s.Call, policy: Policy) -> str:
    if isinstance(pattern, s.Call):
        return pattern.span.text
    return f"{pattern.text}({', '.join('_' for _ in _finding(pattern, policy).columns)})"


def _as_pattern(finding: Finding, policy: Policy) -> str:
    """With `_` for a value that no string stands for."""
    cells = (
        "_" if type_.is_opaque and not policy.scope.types.labels(type_) else spell(finding.values[name], type_)
        for name, type_ in policy.program.relations[finding.rule].columns
    )
    return f"{finding.rule}({', '.join(cells)})"
