"""Lowers a written rule: resolves its names, multiplies out `;`, and moves everything compound out of its atoms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice, product

from graphlaw.errors import did_you_mean
from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.declarations import Scope
from graphlaw.language.functions import FUNCTIONS, TEXT_TESTS, UNSUPPORTED
from graphlaw.language.source import Diagnostics, Span
from graphlaw.language.types import Type

MAX_ALTERNATIVES = 1024
MAX_CONDITIONS = 256
TRUTH = {"true": 1, "false": 0}

Names = Mapping[str, str]
"""What each written variable is called in the lowered rule."""
Conjunction = tuple[s.Call | s.Comparison | s.Not, ...]


class Lowering:
    """Reports what it cannot lower and goes on, so its result is whole only if it reported nothing."""

    def __init__(self, scope: Scope, diagnostics: Diagnostics) -> None:
        self._scope = scope
        self._diagnostics = diagnostics
        self._numbers = count()

    def rules(self, head: s.Call, body: s.Condition | None, span: Span) -> Iterator[p.Rule]:
        for conjunction in self.alternatives(body):
            names = {name: name for name in self._mentioned((head, *conjunction))}
            literals = self._literals(conjunction, names)
            if atom := self._atom(head, names, literals):
                yield p.Rule(atom, tuple(literals), span)

    def body(self, conjunction: Conjunction) -> p.Body:
        return tuple(self._literals(conjunction, {name: name for name in self._mentioned(conjunction)}))

    def pattern(self, pattern: s.Call, conjunction: Conjunction) -> tuple[p.Atom | None, p.Body]:
        """Lowers a veto, with variables that no rule can have, so that it can be put inside any."""
        names = {name: f"{name}#veto{next(self._numbers)}" for name in self._mentioned((pattern, *conjunction))}
        literals = self._literals(conjunction, names)
        return self._atom(pattern, names, literals), tuple(literals)

    def alternatives(self, condition: s.Condition | None) -> list[Conjunction]:
        """The disjunctive normal form."""
        match condition:
            case None:
                return [()]
            case s.Or():
                found = (each for part in condition.parts for each in self.alternatives(part))
            case s.And():
                found = (sum(choice, ()) for choice in product(*map(self.alternatives, condition.parts)))
            case _:
                return [(condition,)]
        result = list(islice(found, MAX_ALTERNATIVES + 1))
        if len(result) > MAX_ALTERNATIVES or max(map(len, result), default=0) > MAX_CONDITIONS:
            limit = f"{MAX_ALTERNATIVES} alternatives of {MAX_CONDITIONS} conditions"
            self._diagnostics.error(condition.span, f"a rule may have at most {limit}; split this one")
            return []
        return result

    def constant(self, cell: s.Word | s.Constant) -> p.Const:
        if isinstance(cell, s.Constant):
            if isinstance(cell.value, int) and cell.value >= 1 << 63:
                self._diagnostics.error(cell.span, "this number does not fit in 64 bits")
            return p.Const(cell.value, cell.span)
        return p.Const(TRUTH.get(cell.text, cell.text), cell.span, is_member=cell.text not in TRUTH)

    def _is_variable(self, word: s.Word) -> bool:
        return word.text not in TRUTH and word.text not in self._scope.types.members

    def _mentioned(self, nodes: Iterable[s.Value | s.Condition]) -> Iterator[str]:
        """The variables that belong to this scope: not those found only in an aggregate or a bracketed negation."""
        for node in nodes:
            match node:
                case s.Word() if node.text != "_" and self._is_variable(node):
                    yield node.text
                case s.Call():
                    yield from self._mentioned(node.arguments)
                case s.Comparison():
                    yield from self._mentioned((node.left, node.right))
                case s.Not(s.Call() | s.Comparison() as negated):
                    yield from self._mentioned([negated])

    def _fresh(self, span: Span, written: str = "") -> p.Var:
        return p.Var(f"{written}#{next(self._numbers)}", span)

    def _nested(self, nodes: Iterable[s.Value | s.Condition], names: Names) -> Names:
        return {**{name: f"{name}#{next(self._numbers)}" for name in self._mentioned(nodes)}, **names}

    def _literals(self, conjunction: Conjunction, names: Names) -> list[p.Literal]:
        out: list[p.Literal] = []
        for condition in conjunction:
            match condition:
                case s.Not():
                    for negated in self.alternatives(condition.condition):
                        body = tuple(self._literals(negated, self._nested(negated, names)))
                        out.append(p.Negation(body, _taken_from(names, body), condition.span))
                case s.Comparison():
                    self._comparison(condition, names, out)
                case s.Call(name, (left, right)) if name.text in TEXT_TESTS:
                    self._comparison(s.Comparison(name.text, left, right, condition.span), names, out)
                case s.Call(name) if name.text in TEXT_TESTS:
                    self._diagnostics.error(condition.span, f"'{name.text}' takes 2 arguments")
                case s.Call():
                    if atom := self._atom(condition, names, out):
                        builtin = self._scope.relations[atom.relation].role is s.Role.BUILTIN
                        out.append(p.Builtin(atom.relation, atom.arguments, atom.span) if builtin else atom)
        return out

    def _comparison(self, comparison: s.Comparison, names: Names, out: list[p.Literal]) -> None:
        operator, span = comparison.operator, comparison.span
        if operator == "!=" and s.Choice in (type(comparison.left), type(comparison.right)):
            out += self._literals((s.Not(replace(comparison, operator="="), span),), names)
        elif operator == "=" and isinstance(comparison.right, s.Choice):
            variable = self._variable(self._expression(comparison.left, names, out), out)
            out.append(p.OneOf(variable, tuple(map(self.constant, comparison.right.options)), span))
        else:
            left, right = (self._expression(side, names, out) for side in (comparison.left, comparison.right))
            out.append(p.Compare(operator, left, right, span))

    def _atom(self, call: s.Call, names: Names, out: list[p.Literal]) -> p.Atom | None:
        if not call.name.text.replace("?", "_").partition("/")[0].isidentifier():
            self._diagnostics.error(call.span, "expected a condition, but this is a value")
            return None
        relation = self._scope.relation(call.name, self._diagnostics)
        if relation and relation.role is s.Role.CONSTRUCTOR:
            self._diagnostics.error(call.name.span, f"'{relation.name}' makes a value; write x = {call.span.text}")
        elif relation and (arguments := self._arguments(call, relation.columns, names, out)) is not None:
            terms = (self._variable(each, out) if isinstance(each, p.Apply) else each for each in arguments)
            return p.Atom(relation.name, tuple(terms), call.span)
        return None

    def _arguments(
        self, call: s.Call, columns: Sequence[p.Column], names: Names, out: list[p.Literal]
    ) -> list[p.Expression] | None:
        if len(call.arguments) != len(columns):
            expected = f"{len(columns)} ({', '.join(column.name for column in columns)})"
            self._diagnostics.error(call.span, f"'{call.name.text}' takes {expected}, not {len(call.arguments)}")
            return None
        return [
            self._labelled(argument, column.type, names, out) or self._expression(argument, names, out)
            for argument, column in zip(call.arguments, columns, strict=True)
        ]

    def _labelled(self, value: s.Value, type_: Type, names: Names, out: list[p.Literal]) -> p.Var | None:
        """Looks up a string, or a set of them, that stands for an opaque value."""
        first = value.options[0] if isinstance(value, s.Choice) else value
        if not isinstance(first, s.Constant) or not (labels := self._scope.types.labels(type_)):
            return None
        if not isinstance(first.value, str) or labels.text not in self._scope.relations:
            return None
        variable, label = self._fresh(value.span), self._expression(value, names, out)
        assert not isinstance(label, p.Apply)
        out.append(p.Atom(labels.text, (variable, label), value.span))
        return variable

    def _variable(self, expression: p.Expression, out: list[p.Literal]) -> p.Var:
        if isinstance(expression, p.Var):
            return expression
        variable = self._fresh(expression.span)
        out.append(p.Compare("=", variable, expression, expression.span))
        return variable

    def _expression(self, value: s.Value, names: Names, out: list[p.Literal]) -> p.Expression:
        match value:
            case s.Word("_"):
                return self._fresh(value.span, "_")
            case s.Word() if self._is_variable(value):
                return p.Var(names[value.text], value.span)
            case s.Word() | s.Constant():
                return self.constant(value)
            case s.Choice():
                variable = self._fresh(value.span)
                out.append(p.OneOf(variable, tuple(map(self.constant, value.options)), value.span))
                return variable
            case s.Call():
                return self._application(value, names, out)
            case s.Aggregate():
                return self._aggregate(value, names, out)

    def _application(self, call: s.Call, names: Names, out: list[p.Literal]) -> p.Expression:
        name = call.name.text
        constructors = {key: each for key, each in self._scope.relations.items() if each.role is s.Role.CONSTRUCTOR}
        if name in constructors:
            if (arguments := self._arguments(call, constructors[name].columns[:-1], names, out)) is not None:
                return p.Apply(name, tuple(arguments), call.span)
        elif name in FUNCTIONS:
            expected = len(FUNCTIONS[name].parameters_for(len(call.arguments)))
            if expected == len(call.arguments):
                return p.Apply(name, tuple(self._expression(each, names, out) for each in call.arguments), call.span)
            self._diagnostics.error(call.span, f"'{name}' takes {expected}, not {len(call.arguments)}")
        elif name in self._scope.relations:
            self._diagnostics.error(call.span, f"expected a value, but '{name}' is a relation")
        elif name in UNSUPPORTED:
            self._diagnostics.error(call.name.span, f"Soufflé's '{name}' is not supported")
        else:
            hint = did_you_mean(name, {*FUNCTIONS, *constructors})
            self._diagnostics.undeclared(call.name.span, name, f"unknown function '{name}'{hint}")
        return self._fresh(call.span)

    def _aggregate(self, aggregate: s.Aggregate, names: Names, out: list[p.Literal]) -> p.Var:
        result = self._fresh(aggregate.span)
        alternatives = self.alternatives(aggregate.body)
        if len(alternatives) != 1:
            self._diagnostics.error(aggregate.span, "an aggregate cannot hold ';'; give the alternatives a relation")
            return result
        target, conjunction = aggregate.target, alternatives[0]
        if isinstance(target, s.Word) and target.text in self._mentioned(conjunction):
            # As in Soufflé, the aggregated variable hides an outer one of the same name.
            names = {name: lowered for name, lowered in names.items() if name != target.text}
        inner = self._nested((*conjunction, target) if target else conjunction, names)
        body = self._literals(conjunction, inner)
        variable = self._variable(self._expression(target, inner, body), body) if target else None
        outer = _taken_from(names, body, [variable] if variable else [])
        out.append(p.Aggregation(result, aggregate.function, variable, tuple(body), outer, aggregate.span))
        return result


def _taken_from(names: Names, body: Iterable[p.Literal], more: Iterable[p.Var] = ()) -> tuple[p.Var, ...]:
    visible = set(names.values())
    used = (*(variable for literal in body for variable in p.variables_of(literal)), *more)
    return tuple({variable.name: variable for variable in used if variable.name in visible}.values())
