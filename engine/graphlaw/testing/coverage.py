"""Which rules, decision rows, vetoes and table cells the tests have made fire.

A rule fires when it derives a row of a relation that a step depends on; a decision row, when it wins; a veto, when it
stops something; a cell, when a solution of such a rule reads it. Plain facts are not counted.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from graphlaw.analysis.findings import derivations, rules_of
from graphlaw.datalog.database import Database
from graphlaw.datalog.plan import head_task
from graphlaw.datalog.proofs.written import helper_atom, veto_conditions
from graphlaw.language import program as p
from graphlaw.language.cache import load_policy
from graphlaw.language.policy import Policy
from graphlaw.language.shipped import is_shipped
from graphlaw.language.source import RuleError, Source, Span
from graphlaw.language.syntax import Role

Place = tuple[Path, int]


class Target(NamedTuple):
    """Something that can fire."""

    kind: str
    """`rule`, `decision row`, `table cell` or `veto`."""
    span: Span
    text: str

    @property
    def file(self) -> str:
        return os.path.normpath(self.span.source.path)

    @property
    def line(self) -> int:
        return self.span.line


class Coverage:
    def __init__(self, files: Sequence[Path]) -> None:
        """Counts those files and what they import, but the shipped rules only if one of those files is shipped."""
        self._files = files
        self._counts_shipped = any(map(is_shipped, files))
        self._paths: dict[Source, Path] = {}
        self._included: set[Policy] = set()
        self._targets: dict[Place, Target] = {}
        self._unfired: set[Place] = set()

    def include(self, policy: Policy) -> None:
        if policy in self._included:
            return
        self._included.add(policy)
        self._paths |= {source: Path(source.path).resolve() for source in policy.sources}
        counted = {source for source in policy.sources if self._counts_shipped or not is_shipped(source.path)}
        for program in (policy.program, *(phase.program for each in policy.passes.values() for phase in each.phases)):
            rules = (rule for each in program.rules.values() for rule in each)
            for rule in (rule for rule in rules if program is policy.program or _differs_in_phase(rule, policy)):
                for target in _targets_of(rule, program):
                    if target.span.source in counted and (place := self._place(target.span)) not in self._targets:
                        self._targets[place] = target
                        self._unfired.add(place)

    def include_untested(self) -> None:
        """Adds the files that no test imports. One that does not compile alone may yet be part of another."""
        errors = {}
        for file in self._files:
            if file.resolve() not in self._paths.values():
                try:
                    self.include(load_policy(file))
                except RuleError as error:
                    errors[file.resolve()] = error
        for path, failure in errors.items():
            if path not in self._paths.values():
                raise failure

    @property
    def targets(self) -> list[Target]:
        return [self._targets[place] for place in sorted(self._targets)]

    @property
    def unfired(self) -> list[Target]:
        return [self._targets[place] for place in sorted(self._unfired)]

    def observe_phase(self, database: Database) -> None:
        program = database.program
        actions = [*rules_of(program, Role.ACTION, in_phase=True), *rules_of(program, Role.ACTION, in_phase=False)]
        self.observe_rules(database, [*actions, *rules_of(program, Role.FINDING, in_phase=True)])

    def observe_rules(self, database: Database, rules: Sequence[p.Rule]) -> None:
        """For actions and findings, which also depend on what their messages list once they have a row."""
        shown = {rule.head.relation for rule in rules if self._try(database, rule, wanted=True)}
        relations = [database.program.relations[name] for name in shown]
        templates = [*(rule.reason for rule in rules), *(each.message + each.remedy for each in relations)]
        listed = [part.relation for template in templates for part in template if isinstance(part, p.Listing)]
        read = _relations_in(rule.body for rule in rules)
        self._observe_relations(database, [*read, *listed, *(each.bytes for each in relations if each.bytes)])

    def observe(self, database: Database, bodies: Sequence[p.Body]) -> None:
        for body in bodies:
            self._try_cells(database, body)
        self._observe_relations(database, _relations_in(bodies))

    def _observe_relations(self, database: Database, relations: Iterable[str]) -> None:
        program = database.program
        for name in program.read_by(relations):
            for rule in program.rules[name] if program.relations[name].role is not Role.TABLE else ():
                self._try(database, rule)

    def _try(self, database: Database, rule: p.Rule, wanted: bool = False) -> bool:
        """Whether the rule has a solution. That is worked out only if it is `wanted`, or the rule has yet to fire."""
        self._try_cells(database, rule.body)
        for literal in rule.body:
            if isinstance(literal, p.Negation) and self._is_unfired(literal.span) and _is_veto(literal, rule):
                self._fire_if(database.solve(_inside(rule.body, literal), (), literal.span).size > 0, literal.span)
        counts = (
            self._is_unfired(rule.span) and database.program.relations[rule.head.relation].role is not Role.INTERNAL
        )
        holds = (wanted or counts) and database.solve(rule.body, (), rule.span).size > 0
        self._fire_if(counts and holds, rule.span)
        return holds

    def _try_cells(self, database: Database, body: p.Body) -> None:
        for atom, context in _table_reads(body, database.program):
            if cells := [each for each in database.program.rules[atom.relation] if self._is_unfired(each.span)]:
                task = head_task(context, (), atom.arguments)
                used = set(database.solve(task.body, task.outputs, atom.span))
                for cell, row, _ in derivations(database, cells):
                    self._fire_if(row in used, cell.span)

    def _place(self, span: Span) -> Place:
        return self._paths[span.source], span.start

    def _is_unfired(self, span: Span) -> bool:
        return span.source in self._paths and self._place(span) in self._unfired

    def _fire_if(self, fired: bool, span: Span) -> None:
        if fired:
            self._unfired.discard(self._place(span))


def _relations_in(bodies: Iterable[p.Body]) -> set[str]:
    return {literal.relation for body in bodies for literal, _ in p.walk(body) if isinstance(literal, p.Atom)}


def _differs_in_phase(rule: p.Rule, policy: Policy) -> bool:
    return rule not in policy.program.rules.get(rule.head.relation, ())


def _targets_of(rule: p.Rule, program: p.Program) -> Iterator[Target]:
    name, role = rule.head.relation, program.relations[rule.head.relation].role
    yield from (Target("veto", each.span, _one_line(each.span)) for each in rule.body if _is_veto(each, rule))
    if role is Role.INTERNAL:
        return
    if rule.body and helper_atom(rule.body[0], program):
        yield Target("decision row", rule.span, f"{name}: {_one_line(rule.span)}")
    elif role is Role.TABLE:
        *keys, value = (term.span.text for term in rule.head.arguments)
        yield Target("table cell", rule.span, f"{name}({', '.join(keys)}) = {value}")
    elif any(each.span.start >= rule.head.span.end and not _is_veto(each, rule) for each in rule.body):
        yield Target("rule", rule.span, _one_line(rule.span))  # A fact's sets and labels lie in its head.


def _one_line(span: Span) -> str:
    return " ".join(span.text.split())


def _is_veto(literal: p.Literal, rule: p.Rule) -> bool:
    return veto_conditions(literal, rule) is not None


def _table_reads(body: p.Body, program: p.Program) -> Iterator[tuple[p.Atom, p.Body]]:
    """Each atom of a table, with a flat body whose solutions are those in which it is read."""
    for literal in body:
        if isinstance(literal, p.Atom) and program.relations[literal.relation].role is Role.TABLE:
            yield literal, body
        elif isinstance(literal, p.Negation | p.Aggregation):
            for atom, context in _table_reads(literal.body, program):
                yield atom, _inside(body, literal, context)


def _inside(body: p.Body, nest: p.Negation | p.Aggregation, inner: p.Body | None = None) -> p.Body:
    """The body with the inside of a negation or an aggregation in its place, less what needs an aggregate's result."""
    waiting = [*(literal for literal in body if literal is not nest), *(nest.body if inner is None else inner)]
    kept: list[p.Literal] = []
    bound: set[str] = set()
    while ready := [literal for literal in waiting if p.binds(literal, bound) is not None]:
        kept += ready
        bound.update(variable.name for literal in ready for variable in p.variables_of(literal))
        waiting = [literal for literal in waiting if literal not in ready]
    return tuple(kept)
