"""Which rules, decision rows, vetoes and table cells the tests have made fire.

A rule fires when it derives a row of a relation that a step depends on; a decision row, when it wins; a veto, when it
stops something; a cell, when such a rule looks it up. Plain facts are not counted.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from graphlaw.analysis.findings import derivations, rules_of
from graphlaw.datalog.database import Database
from graphlaw.datalog.plan import head_task
from graphlaw.language import program as p
from graphlaw.language.cache import load_policy
from graphlaw.language.policy import Policy
from graphlaw.language.program import Role
from graphlaw.language.shipped import is_shipped
from graphlaw.language.source import RuleError, Source, Span
from graphlaw.testing.targets import Target, table_reads, targets_in, vetoes_in

Place = tuple[Path, int]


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
        for target in targets_in(policy):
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
        for rule in rules:
            self._try(database, rule)
        shown = {rule.head.relation for rule in rules if _holds(database, rule.body, rule.span)}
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

    def _try(self, database: Database, rule: p.Rule) -> None:
        """Solves only for what has yet to fire, so the cost falls as the tests go on."""
        self._try_cells(database, rule.body)
        for veto, stopping in vetoes_in(rule.body):
            if self._is_unfired(veto.span) and _holds(database, stopping, veto.span):
                self._fire(veto.span)
        # The helper of a decision row has the row's span, and holds even where an earlier row wins.
        is_helper = database.program.relations[rule.head.relation].role is Role.INTERNAL
        if not is_helper and self._is_unfired(rule.span) and _holds(database, rule.body, rule.span):
            self._fire(rule.span)

    def _try_cells(self, database: Database, body: p.Body) -> None:
        for atom, context in table_reads(body, database.program):
            if cells := [each for each in database.program.rules[atom.relation] if self._is_unfired(each.span)]:
                task = head_task(context, (), atom.arguments[:-1])
                used = set(database.solve(task.body, task.outputs, atom.span))
                for cell, row, _ in derivations(database, cells):
                    if row[:-1] in used:
                        self._fire(cell.span)

    def _place(self, span: Span) -> Place:
        return self._paths[span.source], span.start

    def _is_unfired(self, span: Span) -> bool:
        return span.source in self._paths and self._place(span) in self._unfired

    def _fire(self, span: Span) -> None:
        self._unfired.discard(self._place(span))


def _holds(database: Database, body: p.Body, span: Span) -> bool:
    return database.solve(body, (), span).size > 0


def _relations_in(bodies: Iterable[p.Body]) -> set[str]:
    return {literal.relation for body in bodies for literal, _ in p.walk(body) if isinstance(literal, p.Atom)}
