"""The second back end: pyDatalog does the joins and negations of each rule.

Left to recurse by itself, pyDatalog can hang or answer wrongly, so it is only ever asked one non-recursive clause, and
the database drives the fixpoint. Its arithmetic and aggregates mean something else than Soufflé's, so those run between
the clauses. Clauses are built from engine objects, because pyDatalog runs rule text as Python.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import count
from typing import Any

from pyDatalog import pyEngine
from pyDatalog.Logic import Logic

from graphlaw.datalog.budget import Limits, OverBudget
from graphlaw.datalog.database import Database
from graphlaw.datalog.joins import Operation, Rows, Source, join_size
from graphlaw.datalog.operators import Operator, Solver
from graphlaw.datalog.plan import Kind, Step, Task, plan_as_written
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import Table


@contextmanager
def using(logic: Any) -> Iterator[None]:
    """pyDatalog works on the thread's current logic, which may be the user's own session."""
    previous = getattr(Logic.tl, "logic", None)
    Logic.tl.logic = logic
    pyEngine.Fresh_var.tl.counter = getattr(pyEngine.Fresh_var.tl, "counter", 0)
    try:
        yield
    finally:
        Logic.tl.logic = previous
        if previous is None:
            del Logic.tl.logic


class PyDatalogDatabase(Database):
    BASE_LIMITS = Limits(rows=500_000, joined_rows=500_000, rounds=10_000, invented_rows=250_000, work=250_000)

    def solver(self, task: Task) -> Solver:
        return Clauses(task, self)

    @cached_property
    def session(self) -> Session:
        return Session()


class Session:
    """One pyDatalog logic. Every predicate has a constant first argument, so that none is without arguments."""

    def __init__(self) -> None:
        self._logic = object.__new__(Logic)
        with using(self._logic):
            pyEngine.clear()
        self._numbers = count()
        self._asserted: dict[Source, tuple[Any, set[Row]]] = {}

    def predicate(self, source: Source) -> str:
        """The name under which pyDatalog knows a table, brought up to date if the table has grown."""
        with using(self._logic):
            if source not in self._asserted:
                self._asserted[source] = self._declare(source.width), set()
            predicate, known = self._asserted[source]
            if len(known) < source.size:
                new = set(source if isinstance(source, Table) else source.table()) - known
                self._assert(predicate, new)
                known |= new
        return str(predicate.name)

    def ask(
        self, head: Sequence[str], given: Sequence[str], rows: Rows, body: Iterable[tuple[str, Sequence[str]]]
    ) -> set[Row]:
        """The rows of `head` for those of `given`. In the body, `~` before a name negates."""
        with using(self._logic):
            seed, answer = self._declare(len(given)), self._declare(len(head))
            self._assert(seed, rows)
            literals = [_literal(name, terms) for name, terms in ((seed.name, given), *body)]
            pyEngine.assert_(pyEngine.Clause(_literal(answer.name, head), literals))
            found = _literal(answer.name, [f"answer{i}" for i in range(len(head))]).ask()
            pyEngine.remove(seed)
            pyEngine.remove(answer)
        return {()} if found is True else {row[1:] for row in found or ()}

    def _declare(self, width: int) -> Any:
        return pyEngine.insert(pyEngine.Pred(f"p{next(self._numbers)}", width + 1))

    @staticmethod
    def _assert(predicate: Any, rows: Iterable[Row]) -> None:
        for row in rows:
            pyEngine.assert_(pyEngine.Clause(_literal(predicate.name, row), []))


def _literal(name: str, terms: Sequence[str | int]) -> Any:
    arguments = [pyEngine.Var(term) if isinstance(term, str) else pyEngine.Const(term) for term in (0, *terms)]
    return pyEngine.Literal(name, arguments)


class Clauses(Solver):
    """Makes one clause of each join and the tests after it. A clause cannot be stopped, so its size is found first."""

    def __init__(self, task: Task, database: PyDatalogDatabase) -> None:
        self._database = database
        self._steps = plan_as_written(task)
        self._operations: list[Operation] = []
        clause: list[Step] = []
        for step in self._steps:
            if not step.reading or (step.kind is Kind.JOIN and not step.before):
                clause = []
                self._operations.append(Operator(step, database).run)
            elif clause and step.kind is not Kind.JOIN:
                clause.append(step)
            else:
                clause = [step]
                self._operations.append(partial(self._ask, clause))

    @property
    def steps(self) -> Sequence[Step]:
        return self._steps

    def run(self, rows: Rows) -> Rows:
        for operation in self._operations:
            if not (rows := operation(rows)):
                return ()
        return rows

    def _ask(self, steps: list[Step], rows: Rows) -> Rows:
        size = self._size(steps[0], rows)
        if size > (most_rows := self._database.limits.joined_rows):
            raise OverBudget.rows(most_rows)
        self._database.work += size
        negations_last = sorted(steps, key=lambda step: step.kind is Kind.ABSENT)
        body = [self._atom(step) for step in negations_last]
        return self._database.session.ask(steps[-1].after, steps[0].before, rows, body)

    def _size(self, step: Step, rows: Rows) -> int:
        """How many rows pyDatalog will have to handle for the first step of a clause."""
        if not step.reading or step.kind is not Kind.JOIN:
            return len(rows)
        return len(rows) + join_size(step, self._database.source(step.reading), Table.of(rows, len(step.before)))

    def _atom(self, step: Step) -> tuple[str, Sequence[str]]:
        """pyDatalog negates only atoms whose variables are all bound, so it gets tables without the other columns."""
        assert step.reading
        name = self._database.session.predicate(self._database.source(step.reading))
        return f"~{name}" if step.kind is Kind.ABSENT else name, step.reading.variables
