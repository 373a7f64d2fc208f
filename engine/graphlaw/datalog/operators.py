"""Runs one step of a plan."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from graphlaw.datalog.aggregates import fold
from graphlaw.datalog.budget import Limits
from graphlaw.datalog.joins import Operation, Rows, Source, join_columns, join_rows, match_columns, match_rows
from graphlaw.datalog.plan import Kind, Reading, Step, Task
from graphlaw.datalog.ranking import ranked
from graphlaw.datalog.table import FEW, UNIT, Table, TooWide, row_getter
from graphlaw.datalog.values import Values
from graphlaw.datalog.world import Order
from graphlaw.language import program as p

ON_TABLES_ONLY = (Kind.PROJECT, Kind.ASK_HOST, Kind.UNLESS, Kind.AGGREGATE)


class Solver(ABC):
    """Solves one task, again and again if it is part of a recursion."""

    @property
    @abstractmethod
    def steps(self) -> Sequence[Step]:
        """In the order in which they last ran."""

    @abstractmethod
    def run(self, rows: Rows) -> Rows: ...


class Context(Protocol):
    values: Values

    @property
    def limits(self) -> Limits: ...

    def source(self, reading: Reading, may_repeat: bool = False) -> Source: ...

    def tested_by(self, builtin: str) -> Order: ...

    def prepare(self, task: Task) -> Operation: ...


class Operator:
    """A step bound to a database. It works on tuples while there are few, and on columns otherwise."""

    def __init__(self, step: Step, context: Context) -> None:
        self.step = step
        self._context = context
        self._on_rows: Operation | None = None
        self._inner: Operation | None = None

    def run(self, rows: Rows) -> Rows:
        if len(rows) <= FEW and self.step.kind not in ON_TABLES_ONLY:
            try:
                self._on_rows = self._on_rows or self._bind_rows()
                return self._on_rows(rows)
            except TooWide:
                pass
        return self._on_columns(Table.of(rows, len(self.step.before)))

    def _bind_rows(self) -> Operation:
        step, literal, kept = self.step, self.step.literal, row_getter(self.step.keep)
        if step.reading:
            source = self._context.source(step.reading, not step.adds)
            if isinstance(source, Table) and source.is_scanned(step.key, FEW):
                raise TooWide
            if step.kind is not Kind.JOIN:
                return match_rows(step, source, step.kind is Kind.PRESENT)
            if step.before or not isinstance(source, Table):
                return join_rows(step, source)
            return lambda _: source.project(step.keep)
        assert isinstance(literal, p.Compare)
        if step.kind is Kind.FILTER:
            holds = self._context.values.holds_on_row(literal, self._layout)
            return lambda rows: {kept(row) for row in rows if holds(row)}
        value = self._context.values.on_row(self._assigned(literal), self._layout)
        return lambda rows: {kept((*row, new)) for row in rows if (new := value(row)) is not None}

    def _on_columns(self, rows: Table) -> Rows:
        step, values = self.step, self._context.values
        if step.reading:
            return self._combine(rows, self._context.source(step.reading, not step.adds), step.kind is Kind.PRESENT)
        match step.literal:
            case p.Compare() as compare if step.kind is Kind.FILTER:
                return rows.where(values.holds_on_columns(compare, self._layout, rows), step.keep)
            case p.Compare() as compare:
                defined = np.ones(rows.size, np.bool_)
                new = values.on_columns(self._assigned(compare), self._layout, rows, defined)
                return Table.of_columns([*rows.columns, new], is_set=rows.is_set).where(defined, step.keep)
            case p.Builtin(relation, arguments):
                defined = np.ones(rows.size, np.bool_)
                columns = [values.on_columns(argument, self._layout, rows, defined) for argument in arguments]
                return rows.where(self._context.tested_by(relation).precedes(*columns), step.keep)
            case p.Negation() | p.Aggregation():
                return self._nested(rows)
        return rows.project(step.keep)

    def _nested(self, rows: Table) -> Rows:
        """Solves the inner body once for each distinct row of its outer variables, and joins the answers back."""
        step = self.step
        answers = (
            self._ranking if isinstance(step.literal, p.Aggregation) and step.literal.keys else self._answers(rows)
        )
        wanted = step.kind is Kind.AGGREGATE
        if max(rows.size, answers.size) > FEW:
            return self._combine(rows, answers, wanted)
        return (join_rows(step, answers) if step.adds else match_rows(step, answers, wanted))(rows)

    def _answers(self, rows: Table) -> Table:
        step = self.step
        assert step.inner
        self._inner = self._inner or self._context.prepare(step.inner)
        outer = rows.project(step.shared[: len(step.inner.given)]).distinct()
        answers = Table.of(self._inner(outer), len(step.inner.outputs))
        if isinstance(step.literal, p.Aggregation):
            return fold(step.literal, outer, answers, self._context.values)
        return answers

    @cached_property
    def _ranking(self) -> Table:
        """It takes nothing from the rows so far, so every round of a recursion can use the same."""
        literal, task = self.step.literal, self.step.inner
        assert isinstance(literal, p.Aggregation) and task
        solutions = Table.of(self._context.prepare(task)(UNIT), len(task.outputs))
        return ranked(literal, solutions, task.outputs, self._context.values)

    def _combine(self, rows: Table, source: Source, wanted: bool) -> Table:
        if self.step.adds:
            return join_columns(self.step, source, rows, self._context.limits.joined_rows)
        return match_columns(self.step, source, rows, wanted)

    @property
    def _layout(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.step.before)}

    def _assigned(self, compare: p.Compare) -> p.Expression:
        to_left = isinstance(compare.left, p.Var) and compare.left.name == self.step.adds[0]
        return compare.right if to_left else compare.left
