"""Finds where each rule that could have derived an absent fact stops."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from graphlaw.datalog.proofs.search import Fact, Goal, Instance, Search
from graphlaw.datalog.proofs.written import Condition, conditions, helper_atom, in_reading_order, lookups_for
from graphlaw.language import program as p
from graphlaw.language.decisions import domain_of, row_number
from graphlaw.language.program import Role


class Failure(NamedTuple):
    reached: Instance
    """The conditions that can hold together, and one solution of them."""
    condition: Condition
    """The next, which holds for none of their solutions."""
    written: p.Rule
    """The rule to cite. For a decision that is its row, even if an earlier row or a veto stops it."""
    cases: int
    """With how many different values the condition was tried."""


class Refuter:
    def __init__(self, search: Search) -> None:
        self._search = search

    def failure(self, instance: Instance) -> Failure | None:
        """None if the instance holds."""
        cells = (each for each in instance.body if self._is_settled_cell(each, instance))
        passed = (*lookups_for(instance.rule.head, instance.body), *islice(cells, 1))
        given = (*instance.bindings, *instance.unbound(passed))
        for condition in in_reading_order(instance.body, given, instance.rule.types):
            longer = tuple(dict.fromkeys(passed + condition.body))
            if not self._search.holds(instance.of(longer)):
                reached = instance.of(passed)
                names = set(reached.unbound(passed)).intersection(reached.unbound([condition.literal]))
                cases = self._search.solutions(reached, tuple(sorted(names))).size
                return Failure(self._search.complete(reached), condition, instance.rule, cases)
            passed = longer
        return None

    def failures(self, goal: Goal) -> list[Failure]:
        """One for each rule whose head fits. For a case that a decision list does not cover, only its `for` part."""
        found: list[Failure] = []
        uncovered: set[str] = set()
        for instance in self._candidates(goal):
            row = helper_atom(instance.body[0], self._search.program) if instance.body else None
            if row is None or row_number(row.relation) is None:
                found += filter(None, [self.failure(instance)])
            elif self._search.has(cases := Goal(domain_of(row.relation), goal.row[:-1])):
                found += self._of_decision(instance, Goal(row.relation, goal.row))
            elif cases.relation not in uncovered:
                uncovered.add(cases.relation)
                found += self.failures(cases)
        return found

    def subsumed(self, goal: Goal) -> tuple[p.Subsumption, Instance] | None:
        """How a row of the relation subsumes one that the goal asks for: the goal itself, or what a rule derives."""
        search, rows = self._search, [goal.row]
        if not (subsumptions := search.program.relations[goal.relation].subsumptions):
            return None
        if None in goal.row:
            derived = map(search.complete, filter(search.holds, self._candidates(goal)))
            rows = [search.fact(each.rule.head, each.bindings).row for each in derived]
        for row, subsumption in product(rows, subsumptions):
            rest = (subsumption.stronger, *subsumption.conditions)
            if (instance := search.unify(subsumption.rule, row)) and search.holds(instance.of(rest)):
                return subsumption, search.complete(instance.of(rest))
        return None

    def nearest(self, goal: Goal, limit: int) -> tuple[list[Fact], int]:
        """Rows that differ from the goal in one column, the last that gives any.

        They have the same opaque values, except in the last column of a computed relation, which is its result.
        """
        relation = self._search.program.relations[goal.relation]
        for i, column in reversed(list(enumerate(relation.columns))):
            is_result = relation.algorithm and 0 < i == len(goal.row) - 1
            is_fixed = (column.type.is_opaque and not is_result) or i == self._search.key_position(goal.relation)
            if goal.row[i] is None or is_fixed:
                continue
            facts, total = self._search.facts(Goal(goal.relation, (*goal.row[:i], None, *goal.row[i + 1 :])), limit)
            if total:
                return facts, total
        return [], 0

    def is_close(self, failure: Failure) -> bool:
        """Whether the rule nearly fired: it got past an atom, or the atom that stopped it holds of another value."""
        literal, reached = failure.condition.literal, failure.reached
        if any(isinstance(each, p.Atom) and each.arguments for each, _ in conditions(reached.body)):
            return True
        return isinstance(literal, p.Atom) and self.nearest(self._search.goal(literal, reached.bindings), 0)[1] > 0

    def _is_settled_cell(self, literal: p.Literal, instance: Instance) -> bool:
        """If only one cell of a table gives the value asked for, the other conditions are held to its keys."""
        if not isinstance(literal, p.Atom) or self._search.program.relations[literal.relation].role is not Role.TABLE:
            return False
        cell = instance.of((literal,))
        has_set = any(lookups_for(literal, instance.body))
        return not has_set and self._search.solutions(cell, cell.unbound(cell.body)).size == 1

    def _of_decision(self, instance: Instance, row: Goal) -> list[Failure]:
        if not self._search.has(row):
            return self.failures(row)
        failure = self.failure(instance)
        return [failure._replace(written=self._search.program.rules[row.relation][0])] if failure else []

    def _candidates(self, goal: Goal) -> Iterator[Instance]:
        for rule in self._search.program.rules[goal.relation]:
            instance = self._search.unify(rule, goal.row)
            if instance and self._search.holds(instance.of(tuple(lookups_for(rule.head, rule.body)))):
                yield instance
