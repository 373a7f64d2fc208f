"""The default back end: joins on numpy columns, in an order chosen from the rows at hand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from graphlaw.datalog import walks
from graphlaw.datalog.budget import Limits, OverBudget, Overflow
from graphlaw.datalog.database import Database
from graphlaw.datalog.fixpoint import Shortcut
from graphlaw.datalog.growing import Growing
from graphlaw.datalog.joins import SLICE, Rows, Source, count_matches
from graphlaw.datalog.operators import Operator, Solver
from graphlaw.datalog.plan import Reading, Step, Task, plan, plan_as_written
from graphlaw.datalog.small import solve_small
from graphlaw.datalog.table import FEW, Table
from graphlaw.language import program as p

WORTH_PLANNING = 512
SAMPLE = 512
GROWING_PENALTY = 4.0


class NumpyDatabase(Database):
    BASE_LIMITS = Limits(
        rows=20_000_000, joined_rows=500_000_000, rounds=500_000, invented_rows=2_500_000, work=125_000_000
    )

    def solver(self, task: Task) -> Solver:
        return Pipeline(task, self)

    def _shortcut(self, known: Mapping[str, Growing]) -> Shortcut | None:
        def search(rounds: int, recent: Mapping[str, Rows]) -> bool:
            [(name, rows)] = recent.items()
            if (rest := walks.finish(self, name, rounds, rows)) is not None:
                known[name].add(rest)
            return rest is not None

        return search if len(known) == 1 else None


class Pipeline(Solver):
    """Plans each step just before it first runs, when the rows that it will get are known.

    A recursion's tables change, so it plans afresh each time that the rows it has been given have grown eightfold.
    """

    def __init__(self, task: Task, database: Database) -> None:
        self._task = task
        self._database = database
        self._operators: list[Operator] = []
        self._unplanned: Iterator[Step] | None = None
        self._seen = 0
        self._plan_at = 0
        self._work_before = 0

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self._database)

    @property
    def steps(self) -> Sequence[Step]:
        return [operator.step for operator in self._operators]

    def run(self, rows: Rows) -> Rows:
        may_be_small = not self._seen and rows and not self._database.settings.profile
        self._seen += len(rows)
        if may_be_small and (solutions := solve_small(self._task, self._database, rows)) is not None:
            return solutions
        if self._seen > self._plan_at:
            self._plan_at = max(8 * self._seen, WORTH_PLANNING)
            self._operators, self._unplanned = [], self._plan()
        self._work_before = self._database.work
        return self._run_from(0, rows)

    def _run_from(self, place: int, rows: Rows) -> Rows:
        database, operators = self._database, self._operators
        while rows and (place < len(operators) or (self._unplanned and self._plan_next(self._unplanned, rows))):
            try:
                rows = operators[place].run(rows)
            except Overflow as overflow:
                return self._in_slices(place, rows, overflow.size)
            database.work += len(rows)
            place += 1
        return rows

    def _in_slices(self, place: int, rows: Rows, size: int) -> Table:
        """Takes a few rows at a time through a large join and all later steps, which mostly leave little of it."""
        limits, width = self._database.limits, len(self._task.outputs)
        if self._database.work - self._work_before + size > limits.joined_rows:
            raise OverBudget.rows(limits.joined_rows)
        variables = self._operators[place].step.before
        table, disjoint = Table.of(rows, len(variables)).distinct(), set(variables) <= set(self._task.outputs)
        found: list[Table] = []
        for piece in table.chunks(max(1, min(table.size // 2, table.size * SLICE // size))):
            found.append(Table.of(self._run_from(place, piece), width).distinct())
            if not disjoint and sum(map(len, found)) > limits.rows:
                found = [Table.union(found, width).distinct()]
            if sum(map(len, found)) > limits.rows:
                raise OverBudget.rows(limits.rows)
        return Table.union(found, width, disjoint=disjoint)

    def _plan(self) -> Iterator[Step]:
        body = self._task.body
        sizes = (self._database.whole(atom, body).size for atom in body if isinstance(atom, p.Atom))
        if self._seen <= WORTH_PLANNING and all(size <= WORTH_PLANNING for size in sizes):
            return iter(plan_as_written(self._task))
        return plan(self._task, self._estimator.estimate)

    def _plan_next(self, unplanned: Iterator[Step], rows: Rows) -> bool:
        if step := self._estimator.choose(unplanned, rows):
            self._operators.append(Operator(step, self._database))
        else:
            self._unplanned = None
        return step is not None


class Estimator:
    """Tells the planner how many rows a join would give, by probing its index with a sample of the rows so far."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._current: Rows = ()

    def choose(self, unplanned: Iterator[Step], rows: Rows) -> Step | None:
        self._current = rows
        step = next(unplanned, None)
        self._current = ()
        return step

    def estimate(self, reading: Reading, bound: Sequence[str], rivals: Sequence[Reading]) -> float:
        source = self._database.source(reading)
        if any(name in bound for name in reading.variables):
            matches = _matches_per_row(Table.of(self._current, len(bound)), bound, source, reading.variables)
        elif source.size <= FEW:
            matches = min(self._reached(reading, rivals), default=source.size)
        else:
            matches = source.size
        return GROWING_PENALTY * (1 + matches) if isinstance(source, Growing) else matches

    def _reached(self, small: Reading, rivals: Sequence[Reading]) -> Iterator[float]:
        """A small table is a good start only if it narrows down a larger one, so it counts as the join with one."""
        for rival in rivals:
            source = self._database.source(rival)
            if rival is not small and set(small.variables) & set(rival.variables):
                own = self._database.source(small)
                yield sum(
                    part.size * _matches_per_row(part, rival.variables, own, small.variables) for part in source.parts()
                )


def _matches_per_row(rows: Table, names: Sequence[str], source: Source, variables: Sequence[str]) -> float:
    key = tuple(position for position, name in enumerate(variables) if name in names)
    stride = rows.size // SAMPLE | 1
    sample = [rows.columns[names.index(variables[position])][::stride] for position in key]
    return count_matches(source, key, sample) / len(sample[0])
