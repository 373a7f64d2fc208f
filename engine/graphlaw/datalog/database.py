"""The relations of one program over one world, each evaluated when it is first needed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from textwrap import shorten
from typing import ClassVar, Self

from graphlaw.datalog.agenda import Agenda, Steps, on_keys, seeds_of
from graphlaw.datalog.budget import Budget, Limits, OverBudget, blaming
from graphlaw.datalog.definitions import Definition, definitions_of
from graphlaw.datalog.fixpoint import Choice, Shortcut, Trigger, saturate
from graphlaw.datalog.growing import Growing, select
from graphlaw.datalog.index_memory import IndexMemory
from graphlaw.datalog.joins import Operation, Rows, Source
from graphlaw.datalog.operators import Solver
from graphlaw.datalog.plan import Reading, Task, head_task, read, rule_task
from graphlaw.datalog.profile import Profile
from graphlaw.datalog.sieves import BestSoFar, best_rows, check_survivors, unsubsumed
from graphlaw.datalog.symbols import Column
from graphlaw.datalog.table import CHUNK, UNIT, Selection, Table
from graphlaw.datalog.values import Values
from graphlaw.datalog.world import Followed, Order, World
from graphlaw.language import program as p
from graphlaw.language.monotony import obstacle, recursive_rules
from graphlaw.language.outlines import demanded_atoms, demands, outline_of
from graphlaw.language.parameters import Params
from graphlaw.language.source import RuleError, Span
from graphlaw.language.variants import differences

MAX_LAZY_DEPTH = 24
MAX_CONDITION_WIDTH = 60


@dataclass(frozen=True)
class Settings:
    """What a caller may choose about an evaluation."""

    budget: Budget = field(default_factory=Budget)
    profile: Profile | None = None
    params: Params = field(default_factory=dict)
    """A database needs them as `checked_params` gives them."""


class Database(ABC):
    """Stratified and semi-naive. A back end supplies `solver`, which evaluates one rule body."""

    BASE_LIMITS: ClassVar[Limits]

    def __init__(self, program: p.Program, world: World, settings: Settings, parent: Database | None = None) -> None:
        self.program = program
        self.world = world
        self.settings = settings
        self.values: Values = parent.values if parent else Values(world.symbols, settings.params)
        self._parent = parent
        self._own = differences(program, parent.program) if parent else program.relations.keys()
        self._definitions = definitions_of(program)
        self._tables: dict[str, Table] = {}
        self._small: dict[str, Table] = {}
        """Those that rules have read, and that need no care for their memory."""
        self._inputs: dict[tuple[str, frozenset[str] | None], Table] = parent._inputs if parent else {}
        self._index_memory: IndexMemory = parent._index_memory if parent else IndexMemory()
        self._orders: dict[str, Order] = {}
        self._growing: dict[str, Growing] = {}
        self._depth = 0
        self.work = 0
        """The rows that the steps of the current stratum have given so far. Solvers add to it."""

    @abstractmethod
    def solver(self, task: Task) -> Solver: ...

    def under(self, program: p.Program) -> Self:
        """A database for a variant of the program, which shares every relation that the variant leaves alone."""
        return type(self)(program, self.world, self.settings, self)

    def assuming(self, tables: Mapping[str, Table], program: p.Program | None = None) -> Database:
        """A variant in which those relations have those rows."""
        variant = self.under(program or self.program)
        variant._tables.update(tables)
        return variant

    def over(self, world: World) -> Self:
        """A database for other facts with the same symbols. It shares the relations that are only listed."""
        successor = type(self)(self.program, world, self.settings)
        successor.values = Values(world.symbols, self.settings.params, self.values)
        successor._tables = {name: table for name, table in self._tables.items() if self._is_listed(name)}
        return successor

    def take_over(self, other: Database, relations: Iterable[str]) -> None:
        """Those of these relations that the other has evaluated. They must mean the same there."""
        self._tables.update((name, other._tables[name]) for name in relations if name in other._tables)

    def forget_indexes(self) -> None:
        for table in self._tables.values():
            table.forget()

    def table(self, relation: str) -> Table:
        if relation not in self._tables:
            if self._parent and relation not in self._own:
                return self._parent.table(relation)
            self._evaluate(relation)
        return self._tables[relation]

    def order(self, relation: str) -> Order:
        if relation not in self._orders:
            if self._parent and relation not in self._own:
                return self._parent.order(relation)
            self._orders[relation] = self.world.order(relation, self.table(relation).columns, self.program.relations)
        return self._orders[relation]

    def tested_by(self, builtin: str) -> Order:
        relation = self.program.relations[builtin]
        return self.order(relation.follows) if relation.follows else self.world.builtin(relation)

    def solve(self, body: p.Body, outputs: Sequence[str], span: Span, given: Mapping[str, int] | None = None) -> Table:
        """The distinct values of some variables over all solutions of a body. `span` is blamed if it is over budget."""
        seed = {tuple(given.values())} if given else UNIT
        with blaming(span):
            rows = self.prepare(Task(body, tuple(given or ()), tuple(outputs)))(seed)
        return Table.of(rows, len(outputs)).distinct()

    def prepare(self, task: Task) -> Operation:
        """Solves a task for any rows of its given variables, planning it only once. It may repeat a row."""
        return self.solver(task).run if self._are_met(demands(task.body), lambda: task.body) else lambda _: ()

    @property
    def limits(self) -> Limits:
        return self.settings.budget.limits(self.BASE_LIMITS, max(map(len, self._inputs.values()), default=0))

    # What a solver reads

    def source(self, reading: Reading, may_repeat: bool = False) -> Source:
        """A mere test for rows can do with a table that repeats some."""
        return self.whole(reading.literal, reading.beside).select(self.selection(reading), may_repeat)

    def selection(self, reading: Reading) -> Selection:
        constants = tuple([(position, self.values.code(constant)) for position, constant in reading.constants])
        return Selection(constants, reading.equal, reading.kept)

    def whole(self, literal: p.Atom | p.OneOf, beside: p.Body) -> Source:
        """All rows that a literal could match. Of a keyed input, only those with keys that its body allows are read."""
        if isinstance(literal, p.OneOf):
            return self.values.options(literal)
        if (name := literal.relation) in self._growing:
            return self._growing[name]
        if (table := self._small.get(name)) is not None:
            return table
        if (keyed_by := self._keyed_by(name)) is None:
            return self._unkeyed(name)
        return self._keyed(name, self._possible_texts(literal.arguments[keyed_by], beside))

    def _keyed_by(self, name: str) -> int | None:
        return None if self.program.relations[name].input is None else self._definitions[name].keyed_by

    def _keyed(self, name: str, keys: frozenset[str] | None) -> Table:
        return self._index_memory.use(self._input(self.program.relations[name], keys))

    def _unkeyed(self, name: str) -> Table:
        if (table := self.table(name)).size <= CHUNK:
            self._small[name] = table
        return self._index_memory.use(table)

    def _possible_texts(self, term: p.Term, body: p.Body) -> frozenset[str] | None:
        if isinstance(term, p.Const):
            return frozenset([str(self.values.value(term))])
        for literal in body:
            if isinstance(literal, p.OneOf) and literal.variable.name == term.name:
                return frozenset(str(self.values.value(option)) for option in literal.options)
            if isinstance(literal, p.Atom) and self._is_listed(literal.relation):
                for position, argument in enumerate(literal.arguments):
                    if isinstance(argument, p.Var) and argument.name == term.name:
                        return frozenset(
                            self.world.symbols.texts[row[position]] for row in self.table(literal.relation)
                        )
        return None

    def _is_listed(self, name: str) -> bool:
        relation = self.program.relations[name]
        return not self.program.needs[name] and relation.input is None and not relation.algorithm

    def may_hold(self, rule: p.Rule) -> bool:
        """A quick test, for which a stored rule is seldom unpickled."""
        return self._are_met(outline_of(rule).demands, lambda: rule.body)

    def _are_met(self, demanded: Sequence[p.Demand], body: Callable[[], p.Body]) -> bool:
        """Stops at the first atom that matches no row, so that the later ones need not be evaluated at all."""
        for place, (name, columns) in enumerate(demanded):
            if name in self._growing:
                continue
            if (table := self._small.get(name)) is None:
                if (keyed_by := self._keyed_by(name)) is None:
                    table = self._unkeyed(name)
                elif keys := dict(columns).get(keyed_by):
                    table = self._keyed(name, frozenset(map(str, keys)))
                else:
                    atom, beside = demanded_atoms(body())[place]
                    table = self._keyed(name, self._possible_texts(atom.arguments[keyed_by], beside))
            if not table.size:
                return False
            for position, options in columns:
                if not table.has_any(position, self.world.symbols.codes(options)):
                    return False
        return True

    # Evaluation

    def _evaluate(self, name: str) -> None:
        definition = self._definitions[name]
        self._depth += 1
        work = self.work
        try:
            if self._depth == MAX_LAZY_DEPTH:
                # Python's stack would not last much longer, so go bottom up from here.
                for needed in self._below(name):
                    self.table(needed)
            if definition.is_recursive:
                self._tables.update(self._fixpoint(self.program.strata[name]))
            else:
                self._tables[name] = self._unsubsumed(name, self._first_rows(definition))
        finally:
            self._depth -= 1
            self.work = work
        self._index_memory.trim()

    def _below(self, name: str) -> list[str]:
        """All that a relation's stratum depends on, in an order in which each needs only earlier ones."""
        stratum = self.program.strata[name]
        found, queue = set(stratum), list(stratum)
        while queue:
            new = {needed for needed in self.program.needs[queue.pop()] if needed not in self._tables} - found
            found |= new
            queue += new
        return [
            each for each in self.program.strata if each in found and each not in stratum and self.program.needs[each]
        ]

    def _first_rows(self, definition: Definition) -> Table:
        """The rows that do not depend on the relation's own stratum."""
        relation, facts, rules, _, _, _ = definition
        parts: list[Rows] = [] if relation.input is None else [self._input(relation, None)]
        if relation.algorithm:
            parts.append(self._measured(relation.name, relation.span, partial(self._computed, relation)))
        if facts:
            parts.append(facts(self.values))
        for rule in rules:
            if self.may_hold(rule):
                try:
                    parts.append(self._runner(rule, rule_task(rule))(UNIT))
                except OverBudget as error:
                    raise error.at(rule.span, relation.name) from None
        width = len(relation.columns)
        return Table.union(parts, width).distinct() if parts else Table(width, 0, (), None, True)

    def _input(self, relation: p.Relation, keys: frozenset[str] | None) -> Table:
        def extract() -> Table:
            if (columns := self.world.facts(relation.host_name, keys, self._followed(relation))) is None:
                raise RuleError.at(relation.span, f"nothing supplies facts for the input '{relation.name}'")
            if not relation.columns:
                return Table.of_columns((), is_set=True, size=len(columns[0]))
            return Table.of_columns(columns, is_set=True)

        if relation.follows:  # Variants share their inputs, but may differ in the order.
            return self._measured(relation.name, relation.span, extract)
        if (relation.name, keys) not in self._inputs:
            self._inputs[relation.name, keys] = self._measured(relation.name, relation.span, extract)
        return self._inputs[relation.name, keys]

    def _computed(self, relation: p.Relation) -> Table:
        def columns_of(operand: str) -> Sequence[Column]:
            return self.table(operand).columns

        inputs = [partial(columns_of, operand) for operand in (*relation.operands, *relation.defaults)]
        columns = self.world.compute(relation, inputs, self._followed(relation), self.program.relations)
        return Table.of_columns(columns, is_set=False).distinct()

    def _followed(self, relation: p.Relation) -> Followed:
        return partial(self.order, relation.follows) if relation.follows else None

    def _measured(self, relation: str, span: Span, work: Callable[[], Table]) -> Table:
        profile = self.settings.profile
        return profile.measure(profile.cost(relation, span), work) if profile else work()

    def _runner(self, rule: p.Rule, task: Task) -> Operation:
        solver, profile = self.solver(task), self.settings.profile
        if not profile:
            return solver.run
        cost = profile.cost(rule.head.relation, rule.span)
        written = {each: shorten(each.span.text, MAX_CONDITION_WIDTH, placeholder=" ...") for each in rule.body}

        def run(rows: Rows) -> Rows:
            result = profile.measure(cost, lambda: solver.run(rows))
            cost.order = tuple(written[step.literal] for step in solver.steps if step.literal in written)
            return result

        return run

    def _fixpoint(self, stratum: tuple[str, ...]) -> dict[str, Table]:
        known = {name: Growing(len(self.program.relations[name].columns)) for name in stratum}
        self.grow(known, self._shortcut(known))
        return {name: self._unsubsumed(name, rows.table()) for name, rows in known.items()}

    def _shortcut(self, known: Mapping[str, Growing]) -> Shortcut | None:
        """A back end may know a quicker way to finish a recursion."""
        return None

    def grow(self, known: Mapping[str, Growing], shortcut: Shortcut | None = None) -> None:
        """Evaluates a recursive stratum into those empty relations. They keep rows that are subsumed later."""
        stratum = tuple(known)
        first = {name: known[name].add(self._first_rows(self._definitions[name])) for name in stratum}
        self._growing.update(known)
        self.work = 0
        try:
            if any(map(len, first.values())):
                sieves = {name: self._sieve(name) for name in stratum if self.program.relations[name].subsumptions}
                choose = self._choice(first, sieves) if sieves else None
                saturate(first, self._triggers(stratum, sieves), self, None if sieves else shortcut, choose)
        finally:
            for name in stratum:
                del self._growing[name]

    def _triggers(self, stratum: tuple[str, ...], sieves: Mapping[str, Operation]) -> dict[str, list[Trigger]]:
        triggers: dict[str, list[Trigger]] = {name: [] for name in stratum}
        for rule in (rule for name in stratum for rule in self._definitions[name].recursive_rules):
            for atom in p.atoms_of(stratum, rule) if self.may_hold(rule) else ():
                run = self._from_rows_of(atom, rule)
                if sieve := sieves.get(rule.head.relation):
                    run = partial(_before_sifting, run, sieve)
                triggers[atom.relation].append(Trigger(rule, self._growing[rule.head.relation], run, _invents(rule)))
        return triggers

    def _from_rows_of(self, atom: p.Atom, rule: p.Rule) -> Operation:
        reading, task = _delta_task(rule, atom)
        run, width, selection = self._runner(rule, task), len(atom.arguments), self.selection(reading)
        return run if selection.keeps_all(width) else partial(_after_selecting, run, selection, width)

    # Subsumption

    def _sieve(self, name: str) -> Operation:
        """Keeps those of some rows that the relation, as it stands, does not subsume."""
        relation = self.program.relations[name]
        if relation.best:
            return BestSoFar(relation, self.values)
        finders = [self._from_rows_of(each.rule.head, each.rule) for each in relation.subsumptions]
        return partial(unsubsumed, relation, finders)

    def _unsubsumed(self, name: str, rows: Table) -> Table:
        relation = self.program.relations[name]
        if not relation.subsumptions or not rows.size:
            return rows
        if relation.best:
            return best_rows(relation, rows, self.values)
        kept = Table.of(self.assuming({name: rows})._sieve(name)(rows), rows.width)
        check_survivors(relation, rows, kept)
        return kept

    def _choice(self, first: Mapping[str, Rows], sieves: Mapping[str, Operation]) -> Choice:
        relations, stratum = self.program.relations, self.program.strata[next(iter(first))]
        if obstacle(self.program, stratum):
            return partial(_round_by_round, sieves)
        tables = {name: Table.of(rows, len(relations[name].columns)) for name, rows in first.items()}
        seeds = {seeds_of(name): rows.project(relations[name].keys).distinct() for name, rows in tables.items()}
        keys = self.assuming(seeds, on_keys(self.program, stratum))
        steps: list[Steps] = []
        for rule in recursive_rules(keys.program, stratum):
            for atom in p.atoms_of(stratum, rule):
                body, _, ends = head_task(rule.body, (), (*atom.arguments, *rule.head.arguments))
                steps.append((atom.relation, rule.head.relation, keys.solve(body, ends, rule.span)))
        return Agenda({name: each for name, each in sieves.items() if isinstance(each, BestSoFar)}, relations, steps)


def _round_by_round(sieves: Mapping[str, Operation], found: Mapping[str, Rows]) -> Mapping[str, Rows]:
    return {name: kept for name, rows in found.items() if (kept := sieves[name](rows) if name in sieves else rows)}


def _after_selecting(run: Operation, selection: Selection, width: int, rows: Rows) -> Rows:
    selected = select(rows, selection, width)
    return run(selected) if len(selected) else ()


def _before_sifting(run: Operation, sieve: Operation, rows: Rows) -> Rows:
    return sieve(derived) if (derived := run(rows)) else ()


def _invents(rule: p.Rule) -> bool:
    matched = {variable.name for each in rule.body if isinstance(each, p.Atom) for variable in p.variables_of(each)}
    return any(variable.name not in matched for variable in p.variables_of(rule.head))


@lru_cache(maxsize=1 << 14)
def _delta_task(rule: p.Rule, atom: p.Atom) -> tuple[Reading, Task]:
    """The rest of the rule, given rows of one atom."""
    rest = tuple(literal for literal in rule.body if literal is not atom)
    elsewhere = {variable.name for literal in (rule.head, *rest) for variable in p.variables_of(literal)}
    reading = read(atom, (), elsewhere.__contains__)
    return reading, head_task(rest, reading.variables, rule.head.arguments)
