"""Gathers the statements that define relations, applies overrides and vetoes, and checks each rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.decisions import decision_rules
from graphlaw.language.declarations import template
from graphlaw.language.imports import Files
from graphlaw.language.inference import Inference
from graphlaw.language.lowering import Lowering
from graphlaw.language.new_members import unforeseen_by
from graphlaw.language.reuse import Reuse
from graphlaw.language.safety import check_safety
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics
from graphlaw.language.subsumption import add_subsumption
from graphlaw.language.tables import fact, table_facts
from graphlaw.language.vetoes import asked_about, with_vetoes

NOT_DERIVED = {
    s.Role.TABLE: "is a table; change a cell with .override",
    s.Role.COMPUTED: "is computed by an algorithm",
    s.Role.BUILTIN: "is built in",
}


@dataclass
class Logic:
    """The rules of the top level, or of one phase."""

    rules: list[p.Rule] = field(default_factory=list)
    vetoes: list[p.Rule] = field(default_factory=list)
    """A veto's head is the pattern that it stops."""
    decided: dict[str, list[p.Rule]] = field(default_factory=dict)
    """The rules of each relation's decision lists. A phase's replace the top level's, which they include."""

    def __add__(self, other: Logic) -> Logic:
        return Logic(self.rules + other.rules, self.vetoes + other.vetoes, self.decided | other.decided)

    def with_vetoes(self) -> Iterator[p.Rule]:
        return with_vetoes(list(chain(self.rules, *self.decided.values())), self.vetoes)


class RuleCompiler:
    def __init__(self, files: Files, scope: Scope, diagnostics: Diagnostics) -> None:
        self._files = files
        self._scope = scope
        self._diagnostics = diagnostics
        self._lowering = Lowering(scope, diagnostics)
        self._reuse = Reuse(scope, diagnostics)
        self._overrides: dict[str, list[s.OverrideRelation]] = defaultdict(list)
        self._idle_overrides: dict[s.OverrideRelation, None] = {}
        for statement in files.statements():
            if isinstance(statement, s.OverrideRelation) and scope.relation(statement.name, diagnostics):
                self._overrides[statement.name.text].append(statement)
                self._idle_overrides[statement] = None

    def compile(self, statements: Sequence[s.Statement], phase: str = "") -> Logic:
        logic = Logic()
        for clause in self._clauses(statements):
            for head in clause.heads:
                if not self._overridden(head.name.text, clause):
                    self._check_derivable(head.name)
                    logic.rules += self._rules(head, clause, phase)
        for clause in self._tables(statements):
            logic.rules += self._rules(clause.heads[0], clause, phase)
        for name, lists in self._decisions(statements).items():
            outside = self._decisions(list(self._files.statements())).get(name, []) if phase else []
            clauses = decision_rules(
                self._scope.relations[name], lists + outside, phase, self._scope, self._diagnostics
            )
            self._warn_of_second_values(name, lists, logic.rules)
            logic.decided[name] = [rule for clause in clauses for rule in self._rules(clause.heads[0], clause, phase)]
        for statement in statements:
            if isinstance(statement, s.Subsumption) and not self._overridden(statement.weaker.name.text, statement):
                add_subsumption(statement, self._scope, self._diagnostics)
            elif isinstance(statement, s.Veto):
                self._check_derivable(statement.pattern.name)
                logic.vetoes += self._vetoes(statement)
        return logic

    def warn_of_idle_overrides(self) -> None:
        for override in self._idle_overrides:
            message = f"this overrides nothing: no file imported here has a rule for '{override.name.text}'"
            self._diagnostics.warn(override.span, message, "idle-override")

    def _warn_of_second_values(self, decided: str, lists: Sequence[s.Decision], rules: Sequence[p.Rule]) -> None:
        """A file that has a list knows which keys it leaves out."""
        deciding = {each.span.source for each in lists}
        message = f"this adds a value beside the one that is decided; to replace that, write .decide {decided}(...)"
        for span in dict.fromkeys(rule.head.span for rule in rules if rule.head.relation == decided):
            if span.source not in deciding:
                self._diagnostics.warn(span, message, "second-value")

    def _overridden(self, relation: str, statement: s.Statement) -> bool:
        overrides = [each for each in self._overrides.get(relation, ()) if self._files.overrides(each, statement)]
        for override in overrides:
            self._idle_overrides.pop(override, None)
        return bool(overrides)

    def _check_derivable(self, name: s.Word) -> None:
        relation = self._scope.relation(name, self._diagnostics)
        replaced_table = relation and relation.role is s.Role.TABLE and name.text in self._overrides
        if relation and relation.role in NOT_DERIVED and not replaced_table:
            self._diagnostics.error(name.span, f"'{name.text}' {NOT_DERIVED[relation.role]}")

    @staticmethod
    def _clauses(statements: Sequence[s.Statement]) -> Iterator[s.Clause]:
        for statement in statements:
            if isinstance(statement, s.Clause):
                yield statement
            elif isinstance(statement, s.Facts):
                for row in statement.grid:
                    yield fact(statement.name, row, row[0].span._replace(end=row[-1].span.end))

    def _tables(self, statements: Sequence[s.Statement]) -> Iterator[s.Clause]:
        tables: dict[str, list[s.Declaration | s.OverrideCell | s.OverrideCells]] = defaultdict(list)
        for each in statements:
            if isinstance(each, s.Declaration) and each.role is not s.Role.TABLE:
                continue
            if isinstance(each, s.Declaration | s.OverrideCell | s.OverrideCells):
                relation = self._scope.relation(each.name, self._diagnostics)
                if relation and relation.role is not s.Role.TABLE:
                    self._diagnostics.error(each.name.span, f"'{relation.name}' is not a table, so it has no cells")
                elif relation and not self._overridden(relation.name, each):
                    tables[relation.name].append(each)
        for name, parts in tables.items():
            table = self._scope.relations[name]
            yield from table_facts(table, parts, unforeseen_by(table, self._files), self._diagnostics)

    def _decisions(self, statements: Sequence[s.Statement]) -> dict[str, list[s.Decision]]:
        """By relation, the strongest first."""
        lists: dict[str, list[s.Decision]] = defaultdict(list)
        for each in statements:
            if isinstance(each, s.Decision) and not self._overridden(each.head.name.text, each):
                self._check_derivable(each.head.name)
                lists[each.head.name.text].append(each)
        order = {file.source: -i for i, file in enumerate(self._files.files)}
        return {
            name: sorted(decisions, key=lambda decision: order[decision.span.source])
            for name, decisions in lists.items()
            if name in self._scope.relations
        }

    def _rules(self, head: s.Call, clause: s.Clause, phase: str) -> list[p.Rule]:
        return self._reuse.rules(head, clause, phase, lambda: self._lowered(head, clause, phase))

    def _lowered(self, head: s.Call, clause: s.Clause, phase: str) -> list[p.Rule]:
        errors = self._diagnostics.errors
        rules = self._lowering.rules(head, clause.body, clause.span)
        whole = errors == self._diagnostics.errors
        for rule in rules:
            rule.in_phase = bool(phase)
            if whole:
                self._check(rule, clause)
            else:
                Inference(self._scope, self._diagnostics).body(rule.body)
        return rules

    def _check(self, rule: p.Rule, clause: s.Clause) -> None:
        check_safety(rule.body, p.variables_in(rule.head.arguments), (), self._diagnostics)
        Inference(self._scope, self._diagnostics).rule(rule)
        if self._scope.relations[rule.head.relation].role is not s.Role.ACTION:
            return
        variables = [variable.name for literal in rule.body for variable in p.variables_of(literal)]
        rule.reason = template(clause.doc, clause.span, variables, self._scope, self._diagnostics)
        roles = (self._scope.relations[each.relation].role for each in rule.body if isinstance(each, p.Atom))
        if not rule.in_phase and s.Role.ACTION not in roles:
            message = "an action is derived in a phase: .pass NAME { .phase NAME { ... } }"
            self._diagnostics.error(rule.head.span, message)

    def _vetoes(self, veto: s.Veto) -> Iterator[p.Rule]:
        errors = self._diagnostics.errors
        rules = self._lowering.veto(veto)
        for rule in rules if errors == self._diagnostics.errors else ():
            check_safety(rule.body, (), p.variables_in(rule.head.arguments), self._diagnostics)
            inference = Inference(self._scope, self._diagnostics)
            inference.body(rule.body, [rule.head])
            rule.types = inference.types
            if asked_about(rule.body):
                self._diagnostics.error(veto.span, "a veto or waiver cannot ask what is waived")
            else:
                yield rule
