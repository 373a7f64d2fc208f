"""The `expect` step: a rule body that must hold, or have exactly some solutions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.explain.answers import explain, explain_here
from graphlaw.analysis.explain.phrases import quoted
from graphlaw.analysis.explain.timeline import Timeline
from graphlaw.datalog.given import Value
from graphlaw.datalog.proofs.written import is_lookup
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.graph.hints import name_hint
from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.compiler import compile_condition
from graphlaw.language.functions import TRUTH
from graphlaw.language.source import RuleError
from graphlaw.language.types import Type
from graphlaw.report.explanations import explanation_lines
from graphlaw.report.text import action_line
from graphlaw.testing.outcome import Unmet, indented
from graphlaw.testing.runs import Run, from_phases, phase_only

Values = tuple[Value, ...]
DEPTH = 3
"""Of the explanation under a failure."""


class Expectation:
    """A rule body about a graph, or about a run and the graph that it left."""

    def __init__(self, body: s.Condition, analysis: Analysis, run: Run | None) -> None:
        self.query = compile_condition(body, analysis.policy)
        self._body = body
        self._plain = self.analysis = analysis
        self._run = run
        atoms = list(atoms_in(self.query.alternatives))
        self.relations = {atom.relation for atom in atoms}
        self._remembered = from_phases(analysis.policy, self.relations)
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
        if self.solutions:
            return
        culprit = next(self._false_parts(), self)
        if isinstance(culprit._body, s.Not):
            raise Unmet(culprit._body.span, "this does not hold", culprit._why(culprit._body.condition.span.text))
        raise Unmet(culprit._body.span, "this does not hold", culprit._why(culprit._body.span.text))

    def must_have(self, grid: s.Grid) -> None:
        expected = dict.fromkeys(row for cells in grid for row in self._rows(cells))
        differences = [
            *(("missing", row) for row in expected if row not in self.solutions),
            *(("unexpected", row) for row in self.solutions if row not in expected),
        ]
        if differences:
            lines = [f"{how}: {self._with_values(row)}" for how, row in differences]
            reason = self._why(self._with_values(differences[0][1]))
            raise Unmet(self._body.span, "this has other solutions than those listed", [*lines, "", *reason])

    def _false_parts(self) -> Iterator[Expectation]:
        """The conditions of the body that are false even by themselves."""
        for part in self._body.parts if isinstance(self._body, s.And) else ():
            try:
                alone = Expectation(part, self._plain, self._run)
            except RuleError:  # It needs the others to bind its variables.
                continue
            if not alone.solutions and not (isinstance(part, s.Not) and self._shares_variables(alone)):
                yield alone

    def _shares_variables(self, part: Expectation) -> bool:
        literals = (literal for body in part.query.alternatives for literal, _ in p.walk(body))
        written = {variable.written for literal in literals for variable in p.variables_of(literal)}
        return any(column.name in written for column in self.query.columns)

    def _why(self, text: str) -> list[str]:
        if not self._run or not self._remembered:
            return reasons(text, self.analysis)
        done = indented(map(action_line, self._run.result.actions))
        return [*reasons(text, self._run), "", "The run's actions:" if done else "The run had no action.", *done]

    def _rows(self, cells: Sequence[s.Cell]) -> Iterator[Values]:
        columns = self.query.columns
        if len(cells) != len(columns):
            names = ", ".join(column.name for column in columns)
            raise RuleError.at(cells[0].span, f"a row has {len(columns)} values here ({names}), not {len(cells)}")
        return product(*(self._values(cell, column.type) for cell, column in zip(cells, columns, strict=True)))

    def _values(self, cell: s.Cell, type_: Type) -> Iterator[Value]:
        """As solutions are spelt, which for a node is by the shortest of its labels."""
        labels = self.analysis.policy.scope.types.labels(type_)
        for value in cell_values(cell, type_):
            codes = _labelled(self.analysis, labels.text).get(str(value), []) if labels else []
            yield self.analysis.naming.value(codes[0], type_) if len(codes) == 1 else value

    def _with_values(self, row: Values) -> str:
        """The body, with a solution in place of its variables."""
        spelt = {column.name: spell(value, column.type) for column, value in zip(self.query.columns, row, strict=True)}
        literals = (literal for body in self.query.alternatives for literal, _ in p.walk(body))
        places = {
            each.span: each.name for literal in literals for each in p.variables_of(literal) if each.name in spelt
        }
        text, start = self._body.span.text, self._body.span.start
        for span in sorted(places, key=lambda span: -span.start):
            text = text[: span.start - start] + spelt[places[span]] + text[span.end - start :]
        return " ".join(line.strip() for line in text.split("\n"))


def reasons(text: str, subject: Analysis | Run) -> list[str]:
    """Why a rule body holds, or why not."""
    try:
        if isinstance(subject, Run):
            return list(explanation_lines(explain(Timeline(subject.start, subject.passes), text, DEPTH)))
        return list(explanation_lines(explain_here(subject, text, DEPTH)))
    except GraphlawError as error:
        return [error.diagnostics[0].message if isinstance(error, RuleError) else str(error)]


def atoms_in(bodies: Iterable[p.Body]) -> Iterator[p.Atom]:
    return (literal for body in bodies for literal, _ in p.walk(body) if isinstance(literal, p.Atom))


def check_labels(bodies: Sequence[p.Body], analysis: Analysis) -> None:
    """Refuses the name of a node that does not exist, of which every negation would be true."""
    literals = (literal for body in bodies for literal, _ in p.walk(body))
    sets = {each.variable.name: each.options for each in literals if isinstance(each, p.OneOf)}
    for atom in filter(is_lookup, atoms_in(bodies)):
        known, written = _labelled(analysis, atom.relation), atom.arguments[1]
        for label in sets[written.name] if isinstance(written, p.Var) else [written]:
            if (text := str(label.value)) not in known:
                kind = analysis.policy.program.relations[atom.relation].columns[0].type.name.lower()
                raise RuleError.at(label.span, f"there is no {kind} named {quoted(text)}{name_hint(text, known)}")


def _labelled(analysis: Analysis, relation: str) -> Mapping[str, list[int]]:
    codes: dict[str, list[int]] = {}
    for code, label in analysis.database.table(relation):
        codes.setdefault(analysis.world.symbols.texts[label], []).append(code)
    return codes


def cell_values(cell: s.Cell, type_: Type) -> Iterator[Value]:
    """A node is its name."""
    for each in cell.options if isinstance(cell, s.Choice) else [cell]:
        value = TRUTH.get(each.text, each.text) if isinstance(each, s.Word) else each.value
        if type_.members and value not in type_.members:
            raise RuleError.at(
                each.span, f"{type_.name} has no member {value!r}{did_you_mean(str(value), type_.members)}"
            )
        is_bare = isinstance(each, s.Word) and isinstance(value, str) and not type_.members
        if is_bare or isinstance(value, int) != (type_.base == "number"):
            raise RuleError.at(each.span, f"expected {'a number' if type_.base == 'number' else 'a string in quotes'}")
        yield value


def spell(value: Value, type_: Type) -> str:
    return quoted(value) if isinstance(value, str) and not type_.members else str(value)
