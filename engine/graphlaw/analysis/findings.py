"""What the rules report about a graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from graphlaw.analysis.framework import FrameworkNames
from graphlaw.analysis.naming import Naming, bind
from graphlaw.datalog.database import Database
from graphlaw.datalog.given import Value
from graphlaw.datalog.plan import rule_task
from graphlaw.datalog.symbols import Row
from graphlaw.language import program as p
from graphlaw.language.outlines import outline_of
from graphlaw.language.program import SEVERITIES, Role


@dataclass(frozen=True)
class Finding:
    """One thing that the rules report."""

    rule: str
    """The name of the finding, as it is declared."""
    severity: str
    """`error`, `warning` or `note`."""
    message: str
    nodes: tuple[str, ...]
    """The nodes in its columns, then those that its message lists."""
    remedy: str
    source: str
    """The rule that derived it, as `file.dl:LINE`."""
    values: Mapping[str, Value] = field(hash=False)
    """Its columns."""
    framework_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False, compare=False)
    """For those of `nodes` that GE fused or renamed, the names that they have in the framework's graph."""
    first_stage: str = field(default="", compare=False)
    """From `check_files`, in a stage dump: the earliest stage of the same graph that has this finding."""
    row: Row = field(default=(), repr=False, compare=False)
    """Internal: its columns as the database codes them."""
    numbers: tuple[int, ...] = field(default=(), repr=False, compare=False)
    """Internal: the number of each of `nodes`."""
    ended_stage: str = field(default="", compare=False)
    """From `check_files`, in a stage dump: the next stage of the same graph that lacks this finding, if any."""
    in_baseline: bool | None = field(default=None, repr=False, compare=False)
    """Internal: whether an earlier check had it. None if none was given."""
    step: str = field(default="", compare=False)
    """In a graph with several steps: the name of the first step that has this finding."""


def derivations(database: Database, rules: Iterable[p.Rule]) -> Iterator[tuple[p.Rule, Row, Mapping[str, int]]]:
    """Each row that the rules derive, once: with the first rule that does, and the variables that its reason needs."""
    seen: set[tuple[str, Row]] = set()
    for rule in filter(database.may_hold, rules):
        task, width = rule_task(rule), len(rule.head.arguments)
        extra = sorted(set(p.variables_in_text(rule.reason)))
        for solution in sorted(database.solve(task.body, (*task.outputs, *extra), rule.span)):
            if (key := (rule.head.relation, solution[:width])) not in seen:
                seen.add(key)
                yield rule, solution[:width], dict(zip(extra, solution[width:], strict=True))


@lru_cache(maxsize=512)
def rules_of(program: p.Program, role: Role, *, in_phase: bool) -> Sequence[p.Rule]:
    relations = (name for name, relation in program.relations.items() if relation.role is role)
    return [rule for name in relations for rule in program.rules.get(name, ()) if outline_of(rule).in_phase == in_phase]


def relations_of(rules: Iterable[p.Rule]) -> list[str]:
    """What each derives."""
    return [outline_of(rule).relation for rule in rules]


def find(database: Database, naming: Naming, rules: Iterable[p.Rule]) -> list[Finding]:
    """The findings that those rules derive, the gravest first."""
    findings = []
    framework = FrameworkNames(database, naming)
    for rule, row, _ in derivations(database, rules):
        relation = database.program.relations[rule.head.relation]
        bindings = bind(relation.columns, row)
        listings = (part for part in relation.message if isinstance(part, p.Listing))
        mentioned = (*bindings.values(), *(item for part in listings for item in naming.listed(part, bindings)))
        numbers = tuple(dict.fromkeys(number for item in mentioned for number in naming.nodes(*item)))
        findings.append(
            Finding(
                rule=relation.name,
                severity="error" if relation.severity == "fatal" else relation.severity,
                message=naming.text(relation.message, bindings),
                nodes=tuple(map(naming.node, numbers)),
                remedy=naming.text(relation.remedy, bindings),
                source=rule.span.citation,
                values={name: naming.value(*item) for name, item in bindings.items()},
                framework_names=framework.of(numbers),
                row=row,
                numbers=numbers,
            )
        )
    return gravest_first(findings)


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: (SEVERITIES.index(each.severity), each.rule, each.message))
