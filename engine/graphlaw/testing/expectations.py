"""The `expect` step: a rule body that must hold, or have exactly some solutions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.naming import NODE
from graphlaw.analysis.phase_only import phase_only
from graphlaw.datalog.given import Value
from graphlaw.datalog.proofs.written import is_lookup
from graphlaw.datalog.table import Table
from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.compiler import compile_condition
from graphlaw.language.source import RuleError
from graphlaw.language.types import Type
from graphlaw.testing.outcome import Surprise, Unmet, action_lines
from graphlaw.testing.runs import Run, from_phases
from graphlaw.testing.values import cell_values, check_labels, labelled, spell

Values = tuple[Value, ...]


class Expectation:
    """A rule body about a graph, or about a run and the graph that it left."""

    def __init__(self, body: s.Condition, analysis: Analysis, run: Run | None) -> None:
        self.query = compile_condition(body, analysis.policy)
        self._body = body
        self._plain = self.analysis = analysis
        self._run = run
        literals = [literal for each in self.query.alternatives for literal, _ in p.walk(each)]
        self._variables = {variable.span: variable for literal in literals for variable in p.variables_of(literal)}
        atoms = [literal for literal in literals if isinstance(literal, p.Atom)]
        self._remembered = from_phases(analysis.policy, {atom.relation for atom in atoms})
        if run:
            # A node that the run removed can still be named.
            self.analysis = run.in_hindsight(self._remembered | {atom.relation for atom in filter(is_lookup, atoms)})
        elif early := [atom for atom in atoms if atom.relation in phase_only(analysis.policy)]:
            raise RuleError.at(early[0].span, f"'{early[0].relation}' holds only in a phase; put a 'run' before this")
        check_labels(self.query.alternatives, self.analysis)

    @cached_property
    def solutions(self) -> list[Values]:
        columns, database = self.query.columns, self.analysis.database
        names = [column.name for column in columns]
        tables = [database.solve(body, names, self.query.span) for body in self.query.alternatives]
        return self.analysis.naming.rows(Table.union(tables, len(names)).distinct(), columns)

    def must_hold(self) -> None:
        self._check_quotes()
        if not self.solutions:
            culprit = next(self._false_parts(), self)
            claim = culprit._body.condition if isinstance(culprit._body, s.Not) else culprit._body
            raise culprit._unmet("this does not hold", [], claim.span.text)

    def must_have(self, grid: s.Grid) -> None:
        expected = dict.fromkeys(row for cells in grid for row in self._rows(cells))
        differences = [
            *(("missing", self._with_values(row)) for row in expected if row not in self.solutions),
            *(("unexpected", self._with_values(row)) for row in self.solutions if row not in expected),
        ]
        if differences:
            lines = [f"{how}: {text}" for how, text in differences]
            raise self._unmet("this has other solutions than those listed", lines, differences[0][1])

    def _unmet(self, message: str, lines: list[str], surprise: str) -> Unmet:
        if self._run and self._remembered:
            return Unmet(self._body.span, message, lines + action_lines(self._run), Surprise(surprise, self._run))
        return Unmet(self._body.span, message, lines, Surprise(surprise, self.analysis))

    def _check_quotes(self) -> None:
        """A node's name without its quotes is a variable, which any node would satisfy."""
        uses = Counter(variable.name for variable in self._variables.values())
        lone = {column.name for column in self.query.columns if column.type.base == NODE and uses[column.name] == 1}
        for span, variable in self._variables.items():
            if variable.name in lone and variable.name in self.analysis.graph.names:
                raise RuleError.at(span, f'this is a variable; write "{variable.name}" for the node, or _ for any')

    def _false_parts(self) -> Iterator[Expectation]:
        """The conditions of the body that are false whatever the others bind."""
        shared = {column.name for column in self.query.columns}
        for part in self._body.parts if isinstance(self._body, s.And) else ():
            try:
                alone = Expectation(part, self._plain, self._run)
            except RuleError:  # It needs the others to bind its variables.
                continue
            stands_alone = isinstance(part, s.Call) or all(
                each.written not in shared for each in alone._variables.values()
            )
            if stands_alone and not alone.solutions:
                yield alone

    def _rows(self, cells: Sequence[s.Cell]) -> Iterator[Values]:
        columns = self.query.columns
        if len(cells) != len(columns):
            names = ", ".join(column.name for column in columns)
            raise RuleError.at(cells[0].span, f"a row has {len(columns)} values here ({names}), not {len(cells)}")
        return product(*(self._values(cell, column.type) for cell, column in zip(cells, columns, strict=True)))

    def _values(self, cell: s.Cell, type_: Type) -> Iterator[Value]:
        """As solutions are spelt, which for a node is by the shortest of its labels."""
        labels = self.analysis.policy.scope.types.labels(type_)
        known = labelled(self.analysis, labels) if labels else {}
        for value in cell_values(cell, type_):
            codes = known.get(str(value), [])
            yield self.analysis.naming.value(codes[0], type_) if len(codes) == 1 else value

    def _with_values(self, row: Values) -> str:
        """The body, with a solution in place of its variables."""
        spelt = {column.name: spell(value, column.type) for column, value in zip(self.query.columns, row, strict=True)}
        text, start = self._body.span.text, self._body.span.start
        for span, variable in sorted(self._variables.items(), key=lambda item: -item[0].start):
            if variable.name in spelt:
                text = text[: span.start - start] + spelt[variable.name] + text[span.end - start :]
        return " ".join(line.strip() for line in text.split("\n"))
