"""Writes values, facts and rules as the rule language does, so that any of them can be asked about in turn."""

from __future__ import annotations

import re
from collections.abc import Iterable

from graphlaw.analysis.analysis import Analysis
from graphlaw.datalog.proofs.search import Fact, Goal, Instance
from graphlaw.datalog.proofs.written import conditions, excludes_set, is_intermediate
from graphlaw.language import program as p
from graphlaw.language.decisions import domain_of, row_number
from graphlaw.language.program import Role
from graphlaw.language.source import Span
from graphlaw.language.types import Type

ESCAPES = str.maketrans({"\n": r"\n", "\t": r"\t", "\r": r"\r", '"': r"\"", "\\": "\\\\"})
STRING_OR_GAP = re.compile(r'("(?:[^"\\\n]|\\.)*")|(?:\s|//[^\n]*|/\*[\s\S]*?\*/)+')
PATH_END = 4
"""The nodes shown at each end of a long path."""


def quoted(text: str) -> str:
    return f'"{text.translate(ESCAPES)}"'


def one_line(span: Span) -> str:
    return STRING_OR_GAP.sub(lambda match: match[1] or " ", span.text)


class Phrases:
    def __init__(self, analysis: Analysis) -> None:
        self._naming = analysis.naming
        self._values = analysis.database.values
        self._parameters = analysis.policy.scope.parameters
        self._constructed = analysis.world.symbols.constructed
        self._relations = analysis.database.program.relations
        self._rules = analysis.database.program.rules

    def value(self, code: int | None, type_: Type) -> str:
        if code is None:
            return "_"
        if type_.is_opaque and code < 0:
            return self.fact(Fact(*self._constructed(code)))
        value = self._naming.value(code, type_)
        return str(value) if type_.members or isinstance(value, int) else quoted(value)

    def fact(self, fact: Fact | Goal) -> str:
        columns = self._relations[fact.relation].columns
        return self._call(
            fact.relation, (self.value(code, each.type) for code, each in zip(fact.row, columns, strict=False))
        )

    def condition(self, literal: p.Literal, instance: Instance) -> str:
        """Atoms get their values. A comparison would say little that way, so it stays as written: see `values`."""
        match literal:
            case p.Atom() | p.Builtin():
                pairs = zip(literal.arguments, self._relations[literal.relation].columns, strict=True)
                return self._call(literal.relation, (self._term(term, each.type, instance) for term, each in pairs))
            case p.Negation() if not excludes_set(literal):
                return f"!{self._group(literal.body, instance, '()')}"
            case p.Aggregation() if not literal.keys:
                target = f" {one_line(literal.target.span)}" if literal.target else ""
                return f"{literal.function}{target} : {self._group(literal.body, instance, '{}')}"
        return one_line(literal.span)

    def values(self, literal: p.Literal, instance: Instance) -> str:
        """Those that `condition` leaves out."""
        tests = (each for each, _ in p.walk((literal,)) if isinstance(each, p.Compare | p.OneOf))
        variables = self.bindings((variable for each in tests for variable in p.variables_of(each)), instance)
        params = (f"{each.parameter} is {self._parameter(each)}" for each in p.parameters_in([literal]))
        return ", ".join(filter(None, (variables, *dict.fromkeys(params))))

    def _parameter(self, constant: p.Const) -> str:
        return self.value(self._values.code(constant), self._parameters[constant.parameter].type)

    def bindings(self, variables: Iterable[p.Var], instance: Instance) -> str:
        pairs = (
            (one_line(each.span), self.value(instance.bindings[each.name], instance.rule.types[each.name]))
            for each in variables
            if each.name in instance.bindings and each.written != "_"
        )
        return ", ".join(dict.fromkeys(f"{name} is {value}" for name, value in pairs if name != value))

    def rule(self, rule: p.Rule, *, with_cases: bool = False) -> str:
        """The rule as written. A row of a decision list comes after the list's head, and its `for` part if asked."""
        helper = rule.head.relation
        if self._relations[helper].role is not Role.INTERNAL:
            return one_line(rule.span)
        number = row_number(helper)
        keys = rule.head.arguments if number is None else rule.head.arguments[:-1]
        head = f".decide {self._call(helper, (one_line(term.span) for term in keys))}"
        if number is None:
            return f"{head} for {one_line(rule.span)}"
        for cases in self._rules[domain_of(helper)] if with_cases else ():
            if any(_lies_in(literal.span, cases.span) for literal in rule.body):
                return f"{head} for {one_line(cases.span)}; row {number}: {one_line(rule.span)}"
        return f"{head}, row {number}: {one_line(rule.span)}"

    def path(self, builtin: str, nodes: Iterable[int]) -> str:
        """Of the order that the built-in tests."""
        names = [str(self._naming.value(node, self._relations[builtin].columns[0].type)) for node in nodes]
        if len(names) > 2 * PATH_END + 1:
            names[PATH_END:-PATH_END] = [f"({len(names) - 2 * PATH_END:,} more)"]
        return " -> ".join(names)

    def _term(self, term: p.Term, type_: Type, instance: Instance) -> str:
        if isinstance(term, p.Var) and term.name in instance.bindings:
            return self.value(instance.bindings[term.name], type_)
        return self._parameter(term) if isinstance(term, p.Const) and term.parameter else one_line(term.span)

    def _group(self, body: p.Body, instance: Instance, brackets: str) -> str:
        literals = (each.literal for each in conditions(body))
        shown = [each for each in literals if not is_intermediate(each) and not isinstance(each, p.Aggregation)]
        text = ", ".join(self.condition(literal, instance) for literal in shown)
        return text if len(shown) == 1 and isinstance(shown[0], p.Atom | p.Builtin) else text.join(brackets)

    @staticmethod
    def _call(relation: str, arguments: Iterable[str]) -> str:
        return f"{relation.partition('/')[0]}({', '.join(arguments)})"


def _lies_in(inner: Span, outer: Span) -> bool:
    return inner.source is outer.source and outer.start <= inner.start and inner.end <= outer.end
