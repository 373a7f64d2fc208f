"""Finds the rule and the values by which a fact holds."""

from __future__ import annotations

from typing import NamedTuple

from graphlaw.datalog.proofs.ages import Ages
from graphlaw.datalog.proofs.search import Fact, Goal, Instance, Search
from graphlaw.datalog.proofs.written import helper_atom
from graphlaw.language import program as p
from graphlaw.language.program import Role


class Derivation(NamedTuple):
    """One step of a proof. Following its atoms, step by step, always ends."""

    solution: Instance
    """A whole rule with all its values. For a decision, the row that won."""
    context: tuple[Instance, ...] = ()
    """For a decision, what else holds: the `for` part if another list has it, and the vetoes that do not apply."""
    passed_over: tuple[Goal, ...] = ()
    """For a decision, the earlier rows."""


class Prover:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._program = search.program
        self._ages: dict[tuple[str, ...], Ages] = {}
        self._derivations: dict[Fact, Derivation | None] = {}
        self._deeper: dict[Fact, Fact | None] = {}

    def derivation(self, fact: Fact) -> Derivation | None:
        """Of a fact that holds. None if no rule derives it: it is given, or computed."""
        if fact not in self._derivations:
            self._derivations[fact] = self._derive(fact)
        return self._derivations[fact]

    def descent(self, fact: Fact) -> list[Fact]:
        """The fact, then its youngest premise in the same recursion, and so on down to a fact that has none."""
        facts = []
        current: Fact | None = fact
        while current:
            if self._program.relations[current.relation].role is not Role.INTERNAL:
                facts.append(current)
            if current not in self._deeper:
                recursive = self._program.is_recursive(current.relation)
                self._deeper[current] = self._recursive_step(current)[1] if recursive else None
            current = self._deeper[current]
        return facts

    def _derive(self, fact: Fact) -> Derivation | None:
        if not (outer := self._solution(fact)):
            return None
        if not (row := self._through_helper(outer)):
            return Derivation(outer)
        negations = {literal: helper_atom(literal, self._program) for literal in outer.body[1:]}
        vetoes = outer.of(tuple(literal for literal, atom in negations.items() if not atom))
        earlier = tuple(self._search.goal(atom, outer.bindings) for atom in negations.values() if atom)
        return Derivation(row, (*filter(None, [self._through_helper(row)]), vetoes), earlier)

    def _through_helper(self, solution: Instance) -> Instance | None:
        helpers = (helper_atom(literal, self._program) for literal in solution.body if isinstance(literal, p.Atom))
        atom = next(filter(None, helpers), None)
        return self._solution(self._search.fact(atom, solution.bindings)) if atom else None

    def _solution(self, fact: Fact) -> Instance | None:
        stratum = self._program.strata[fact.relation]
        if self._program.is_recursive(fact.relation) and (step := self._recursive_step(fact)[0]):
            return self._ages[stratum].search.complete(step)
        rules = (rule for rule in self._program.rules[fact.relation] if not p.atoms_of(stratum, rule))
        instances = filter(None, (self._search.unify(rule, fact.row) for rule in rules))
        instance = next(filter(self._search.holds, instances), None)
        return self._search.complete(instance) if instance else None

    def _recursive_step(self, fact: Fact) -> tuple[Instance, Fact] | tuple[None, None]:
        """The rule whose youngest premise is oldest, with values for its recursive atoms, and that premise."""
        stratum = self._program.strata[fact.relation]
        if stratum not in self._ages:
            self._ages[stratum] = Ages(self._search, stratum)
        turn = self._ages[stratum].turn
        best: tuple[Instance, Fact] | tuple[None, None] = None, None
        if (limit := turn(fact)) <= 0:
            return best
        for rule in self._program.rules[fact.relation]:
            if not (atoms := p.atoms_of(stratum, rule)) or not (instance := self._search.unify(rule, fact.row)):
                continue
            names = instance.unbound(atoms)
            for row in self._ages[stratum].search.in_order(instance, names):
                candidate = instance.given(names, row)
                age, youngest = max((turn(each), each) for each in self._premises(candidate, atoms))
                if age < limit:
                    limit, best = age, (candidate, youngest)
        return best

    def _premises(self, instance: Instance, atoms: list[p.Atom]) -> list[Fact]:
        return [self._search.fact(atom, instance.bindings) for atom in atoms]
