"""Solves parts of rules for a few given values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from graphlaw.datalog.budget import blaming
from graphlaw.datalog.database import Database
from graphlaw.datalog.joins import Operation
from graphlaw.datalog.plan import Task
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import Table
from graphlaw.language import program as p

Bindings = Mapping[str, int]


class Fact(NamedTuple):
    relation: str
    row: Row


class Goal(NamedTuple):
    """The rows of a relation that have given values. None is any value."""

    relation: str
    row: tuple[int | None, ...]


class Instance(NamedTuple):
    """Some literals of a rule, and values for some of its variables."""

    rule: p.Rule
    body: p.Body
    bindings: Bindings

    def of(self, body: p.Body) -> Instance:
        return Instance(self.rule, body, self.bindings)

    def given(self, names: Iterable[str], row: Row) -> Instance:
        return Instance(self.rule, self.body, {**self.bindings, **dict(zip(names, row, strict=True))})

    def only(self, variables: Iterable[p.Var]) -> Instance:
        return Instance(self.rule, self.body, {each.name: self.bindings[each.name] for each in variables})

    def unbound(self, literals: Iterable[p.Literal]) -> tuple[str, ...]:
        names = (variable.name for literal in literals for variable in p.variables_of(literal))
        return tuple(name for name in dict.fromkeys(names) if name not in self.bindings)


class Search:
    """Of several solutions it picks the first by value, so no explanation depends on the back end."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.program = database.program
        self._solvers: dict[Task, Operation] = {}
        self._scans: dict[tuple[str, int | None], p.Rule] = {}

    def solutions(self, instance: Instance, names: tuple[str, ...]) -> Table:
        task = Task(instance.body, tuple(instance.bindings), names)
        with blaming(instance.rule.span):
            # Taken out while in use, so that one that is interrupted is never used again.
            solver = self._solvers.pop(task, None) or self.database.prepare(task)
            rows = solver({tuple(instance.bindings.values())})
        self._solvers[task] = solver
        return Table.of(rows, len(names)).distinct()

    def holds(self, instance: Instance) -> bool:
        return self.solutions(instance, ()).size > 0

    def in_order(self, instance: Instance, names: tuple[str, ...]) -> list[Row]:
        rows = self.solutions(instance, names)
        return sorted(rows, key=self._by_value(instance.rule, names)) if rows.size > 1 else list(rows)

    def some(self, instance: Instance, names: tuple[str, ...], limit: int) -> tuple[list[Instance], int]:
        """The first few ways to give values to those variables, and how many there are."""
        rows = self.solutions(instance, names)
        first = nsmallest(limit, rows, key=self._by_value(instance.rule, names))
        return [instance.given(names, row) for row in first], rows.size

    def complete(self, instance: Instance) -> Instance:
        """One solution of an instance that holds. It goes a literal at a time, as all solutions may be too many."""
        for literal in instance.body:
            if names := instance.unbound([literal]):
                instance = self.some(instance, names, 1)[0][0]
        return instance

    def unify(self, rule: p.Rule, row: Sequence[int | None]) -> Instance | None:
        """The rule with the values that make its head that row, if there are any."""
        bindings: dict[str, int] = {}
        for term, code in zip(rule.head.arguments, row, strict=True):
            if code is None:
                continue
            own = bindings.setdefault(term.name, code) if isinstance(term, p.Var) else self.database.values.code(term)
            if own != code:
                return None
        return Instance(rule, rule.body, bindings)

    def goal(self, atom: p.Atom | p.Builtin, bindings: Bindings) -> Goal:
        code = self.database.values.code
        row = (bindings.get(term.name) if isinstance(term, p.Var) else code(term) for term in atom.arguments)
        return Goal(atom.relation, tuple(row))

    def fact(self, atom: p.Atom | p.Builtin, bindings: Bindings) -> Fact:
        code = self.database.values.code
        row = (bindings[term.name] if isinstance(term, p.Var) else code(term) for term in atom.arguments)
        return Fact(atom.relation, tuple(row))

    def has(self, goal: Goal | Fact) -> bool:
        return self.holds(self._scan(goal))

    def facts(self, goal: Goal, limit: int) -> tuple[list[Fact], int]:
        """The first few rows that match, and how many there are."""
        scan = self._scan(goal)
        found, total = self.some(scan, scan.unbound(scan.body), limit)
        return [self.fact(scan.rule.head, each.bindings) for each in found], total

    def among(self, relation: str, values: Collection[tuple[str, int]]) -> list[Fact]:
        """The rows that have opaque values, and only those given, each with the name of its type."""
        table = self.database.table(relation)
        columns = zip(self.program.relations[relation].columns, table.columns, strict=True)
        masks = [
            np.isin(codes, [code for base, code in values if base == column.type.base])
            for column, codes in columns
            if column.type.is_opaque
        ]
        rows = table.where(np.all(masks, axis=0), tuple(range(table.width))) if masks else ()
        return [Fact(relation, row) for row in sorted(rows)]

    def key_position(self, relation: str) -> int | None:
        """The column by which an input is read, if it is read a key at a time."""
        declared = self.program.relations[relation]
        key = (declared.input or {}).get("by")
        return next((i for i, column in enumerate(declared.columns) if column.name == key), None)

    def _by_value(self, rule: p.Rule, names: tuple[str, ...]) -> Callable[[Row], tuple[int | str, ...]]:
        texts = self.database.world.symbols.texts
        are_text = [rule.types[name].base == "symbol" for name in names]
        if not any(are_text):
            return tuple
        return lambda row: tuple(
            [texts[code] if is_text else code for code, is_text in zip(row, are_text, strict=True)]
        )

    def _scan(self, goal: Goal | Fact) -> Instance:
        """A rule whose body reads the relation. A key is a constant in it, so that no other key is extracted."""
        position = self.key_position(goal.relation)
        key = None if position is None else goal.row[position]
        if (goal.relation, key) not in self._scans:
            relation = self.program.relations[goal.relation]
            terms: list[p.Term] = [p.Var(str(i), relation.span) for i in range(len(relation.columns))]
            if position is not None and key is not None:
                terms[position] = p.Const(self.database.world.symbols.texts[key], relation.span)
            atom = p.Atom(relation.name, tuple(terms), relation.span)
            types = {str(i): column.type for i, column in enumerate(relation.columns)}
            self._scans[goal.relation, key] = p.Rule(atom, (atom,), relation.span, types)
        instance = self.unify(self._scans[goal.relation, key], goal.row)
        assert instance
        return instance
