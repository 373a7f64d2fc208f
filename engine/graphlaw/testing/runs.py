"""A run of passes, and what a test can say about it afterwards."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.facts.inputs import Facts, Stores
from graphlaw.analysis.findings import derivations
from graphlaw.analysis.phase_only import phase_only
from graphlaw.analysis.pipeline import Result, advance
from graphlaw.errors import GraphlawError
from graphlaw.graph import Graph
from graphlaw.language import program as p
from graphlaw.language.parameters import Params
from graphlaw.language.policy import Policy
from graphlaw.language.program import Role


class Watched(Analysis):
    """Keeps each variant that is made of it, or of its successors, and so all that each phase worked out."""

    def __init__(
        self, graph: Graph, policy: Policy, *, engine: str, kernel_stores: Stores, facts: Facts, params: Params
    ) -> None:
        super().__init__(graph, policy, engine=engine, kernel_stores=kernel_stores, facts=facts, params=params)
        self.variants: list[Analysis] = []

    def under(self, program: p.Program, policy: Policy | None = None) -> Analysis:
        self.variants.append(super().under(program, policy))
        return self.variants[-1]


class Run:
    def __init__(self, start: Analysis, passes: Sequence[str] | None) -> None:
        assert isinstance(start, Watched)
        start.variants.clear()
        self.start = start
        self.passes = passes
        self.result = Result(start)
        self.error: GraphlawError | None = None
        try:
            advance(self.result, passes)
        except GraphlawError as error:
            self.error = error
        self.stages = list(start.variants)
        """One for each run of a phase."""

    def in_hindsight(self, relations: Iterable[str]) -> Analysis:
        """The rewritten graph, where each of those relations also has the rows that it had in any phase."""
        end = self.result.analysis
        rules = dict(end.policy.program.rules)
        for name in relations:
            relation = end.policy.program.relations[name]
            rows = {row for stage in self.stages for row in _rows_in(stage, relation)}
            facts = (_fact(relation, row) for row in sorted(rows))
            rules[name] = (*(() if name in phase_only(end.policy) else rules[name]), *facts)
        return end.under(replace(end.policy.program, rules=rules))


def _rows_in(stage: Analysis, relation: p.Relation) -> Iterable[tuple[int, ...]]:
    """A phase reports only the findings of its own rules."""
    if relation.role is not Role.FINDING:
        return stage.database.table(relation.name)
    own = (rule for rule in stage.database.program.rules[relation.name] if rule.in_phase)
    return (row for _, row, _ in derivations(stage.database, own))


def _fact(relation: p.Relation, row: tuple[int, ...]) -> p.Rule:
    """A number as a constant is its own code, whatever the column's type."""
    span = relation.span
    return p.Rule(p.Atom(relation.name, tuple(p.Const(code, span) for code in row), span), (), span)


def from_phases(policy: Policy, relations: Collection[str]) -> set[str]:
    """Those of the relations that a run has something to add to."""
    programs = [phase.program for each in policy.passes.values() for phase in each.phases]
    findings = (name for name in relations if policy.program.relations[name].role is Role.FINDING)
    reported = {name for name in findings if any(rule.in_phase for each in programs for rule in each.rules[name])}
    return reported | (phase_only(policy) & set(relations))
