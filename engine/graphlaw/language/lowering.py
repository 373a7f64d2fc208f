"""Lowers a written rule: resolves its names, multiplies out `;`, and moves everything compound out of its atoms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, count

from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.alternatives import Conjunction, TooLarge, alternatives
from graphlaw.language.functions import CAST, FUNCTIONS, TEXT_TESTS, TRUTH, UNSUPPORTED
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics, Span
from graphlaw.language.types import Type

MAX_DEPTH = 10
MAX_LITERALS = 500
MAX_TERMS = 100_000

Node = s.Value | s.Condition


@dataclass
class Draft:
    """A body that is being lowered: that of a rule, a negation or an aggregate."""

    names: Mapping[str, str] = field(default_factory=dict)
    """What each written variable is called in the lowered rule."""
    bound: frozenset[str] = frozenset()
    """The written variables that an atom or an `=` may bind, here or further out."""
    depth: int = -1
    types: Mapping[str, Type] = field(default_factory=dict)
    """Of the written variables that stand in a column of some atom."""
    literals: list[p.Literal] = field(default_factory=list)

    def add(self, literal: p.Literal) -> None:
        if len(self.literals) == MAX_LITERALS:
            raise TooLarge(f"{MAX_LITERALS} conditions and computed arguments in one alternative")
        self.literals.append(literal)

    def taken_by(self, inner: Draft, *more: p.Var) -> tuple[p.Var, ...]:
        visible = set(self.names.values())
        used = chain(*map(p.variables_of, inner.literals), more)
        return tuple({variable.name: variable for variable in used if variable.name in visible}.values())


class Lowering:
    """Reports what it cannot lower and goes on, so its result is whole only if it reported nothing."""

    def __init__(self, scope: Scope, diagnostics: Diagnostics) -> None:
        self._scope = scope
        self._diagnostics = diagnostics
        self._numbers = count()
        self._in_vetoes = count(-1, -1)
        """A veto is written into other rules, so its variables are numbered apart from any of theirs."""
        self._terms = 0

    def rules(self, head: s.Call, body: s.Condition | None, span: Span) -> list[p.Rule]:
        self._numbers = count()
        with self._limited(span):
            drafts = (self._body(each, Draft(), head) for each in alternatives(body))
            return [p.Rule(atom, tuple(each.literals), span) for each in drafts if (atom := self._atom(head, each))]
        return []

    def query(self, condition: s.Condition) -> tuple[p.Body, ...]:
        with self._limited(condition.span):
            return tuple(tuple(self._body(each, Draft()).literals) for each in alternatives(condition))
        return ()

    def veto(self, veto: s.Veto) -> list[p.Rule]:
        """Each head is the pattern. The variables are local ones, so that a body can be put inside any rule."""
        pattern, span, self._numbers = veto.pattern, veto.span, self._in_vetoes
        outside = Draft(bound=frozenset(self._bound([pattern])), depth=0)
        with self._limited(span):
            drafts = (self._body(each, outside, pattern) for each in alternatives(veto.body))
            return [p.Rule(atom, tuple(each.literals), span) for each in drafts if (atom := self._atom(pattern, each))]
        return []

    @contextmanager
    def _limited(self, span: Span) -> Iterator[None]:
        self._terms = 0
        try:
            yield
        except TooLarge as limit:
            self._diagnostics.error(span, f"a rule may have at most {limit}; split this one")

    def _count(self, terms: int) -> None:
        self._terms += terms
        if self._terms > MAX_TERMS:
            raise TooLarge(f"{MAX_TERMS:,} atoms and values once ';' is multiplied out")

    # Variables

    def _mentioned(self, nodes: Iterable[Node]) -> Iterator[str]:
        """The variables that belong to this scope: not those found only in an aggregate or a bracketed negation."""
        for node in nodes:
            match node:
                case s.Word() if node.text != "_" and self._scope.is_variable(node):
                    yield node.text
                case s.Call():
                    yield from self._mentioned(node.arguments[:1] if _is_cast(node, self._scope) else node.arguments)
                case s.Comparison():
                    yield from self._mentioned((node.left, node.right))
                case s.Not(s.Call() | s.Comparison() as negated):
                    yield from self._mentioned([negated])
                case s.Aggregate() if node.keys:
                    yield from self._mentioned(chain(node.values, *alternatives(node.body)))

    def _typed(self, nodes: Iterable[Node]) -> Iterator[tuple[str, Type]]:
        """Types are inferred only later, but it must be known now whether a string stands for an opaque value."""
        for node in nodes:
            match node:
                case s.Call(name, arguments) if relation := self._scope.relations.get(name.text):
                    pairs = zip(arguments, relation.columns, strict=False)
                    yield from ((each.text, column.type) for each, column in pairs if isinstance(each, s.Word))
                case s.Comparison():
                    yield from self._typed((node.left, node.right))
                case s.Aggregate():
                    yield from self._typed(chain(*alternatives(node.body)))

    def _bound(self, conditions: Iterable[Node]) -> Iterator[str]:
        for condition in conditions:
            match condition:
                case s.Call(name, arguments) if name.text not in TEXT_TESTS:
                    yield from (each.text for each in arguments if isinstance(each, s.Word))
                case s.Comparison("=", left, right):
                    yield from (each.text for each in (left, right) if isinstance(each, s.Word))
                    yield from self._mentioned(each for each in (left, right) if isinstance(each, s.Aggregate))

    def _fresh(self, span: Span, written: str = "") -> p.Var:
        return p.Var(f"{written}#{next(self._numbers)}", span)

    # Conditions

    def _body(self, conjunction: Conjunction, outside: Draft, *beside: Node) -> Draft:
        """`beside` shares the body's variables: a head, or what is aggregated."""
        if outside.depth == MAX_DEPTH:
            raise TooLarge(f"{MAX_DEPTH} levels of negation and aggregation")
        mentioned = self._mentioned((*beside, *conjunction))
        own = {name: f"{name}#{next(self._numbers)}" if outside.depth >= 0 else name for name in mentioned}
        draft = Draft({**own, **outside.names}, outside.bound.union(self._bound(conjunction)), outside.depth + 1)
        # Two aggregates may each have a variable of one name, so what the atoms of this body say goes last.
        in_turn = sorted((*beside, *conjunction), key=lambda node: isinstance(node, s.Call))
        draft.types = {**outside.types, **dict(self._typed(in_turn))}
        for condition in conjunction:
            self._condition(condition, draft)
        return draft

    def _condition(self, condition: s.Call | s.Comparison | s.Not, draft: Draft) -> None:
        self._count(1)
        match condition:
            case s.Not():
                for negated in alternatives(condition.condition):
                    inner = self._body(negated, draft)
                    draft.add(p.Negation(tuple(inner.literals), draft.taken_by(inner), condition.span))
            case s.Comparison():
                self._comparison(condition, draft)
            case s.Waived():
                if atom := self._atom(condition, draft):
                    draft.add(p.Waived(atom.relation, atom.arguments, atom.span))
            case s.Call(name, (left, right)) if name.text in TEXT_TESTS:
                self._comparison(s.Comparison(name.text, left, right, condition.span), draft)
            case s.Call(name) if name.text in TEXT_TESTS:
                self._diagnostics.error(condition.span, f"'{name.text}' takes 2, not {len(condition.arguments)}")
            case s.Call():
                if atom := self._atom(condition, draft):
                    builtin = self._scope.relations[atom.relation].role is s.Role.BUILTIN
                    draft.add(p.Builtin(atom.relation, atom.arguments, atom.span) if builtin else atom)

    def _comparison(self, comparison: s.Comparison, draft: Draft) -> None:
        operator, span = comparison.operator, comparison.span
        named = self._named(comparison, draft) if operator in ("=", "!=") else None
        if operator == "!=" and (named or s.Choice in (type(comparison.left), type(comparison.right))):
            self._condition(s.Not(replace(comparison, operator="="), span), draft)
        elif named:
            value, label, type_ = named
            found = self._labelled(label, type_, draft) or self._expression(label, draft)
            draft.add(p.Compare("=", self._expression(value, draft), found, span))
        elif operator == "=" and isinstance(comparison.right, s.Choice):
            variable = self._variable(self._expression(comparison.left, draft), draft)
            draft.add(self._one_of(variable, comparison.right, span))
        else:
            left, right = (self._expression(side, draft) for side in (comparison.left, comparison.right))
            draft.add(p.Compare(operator, left, right, span))

    def _named(self, comparison: s.Comparison, draft: Draft) -> tuple[s.Word, s.Value, Type] | None:
        """In `n = "relu"`, either way round: the opaque variable, its label, and its type."""
        for value, label in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            if isinstance(value, s.Word) and (type_ := draft.types.get(value.text)) and self._labels(label, type_):
                return value, label, type_
        return None

    def _atom(self, call: s.Call, draft: Draft) -> p.Atom | None:
        if call.name.text in FUNCTIONS and call.name.text not in self._scope.relations:
            self._diagnostics.error(call.span, "expected a condition, but this is a value")
            return None
        relation = self._scope.relation(call.name, self._diagnostics)
        if relation and relation.role is s.Role.CONSTRUCTOR:
            self._diagnostics.error(call.name.span, f"'{relation.name}' makes a value; write x = {call.span.text}")
        elif relation and (arguments := self._arguments(call, relation.columns, draft)) is not None:
            terms = (self._variable(each, draft) if isinstance(each, p.Apply) else each for each in arguments)
            return p.Atom(relation.name, tuple(terms), call.span)
        return None

    # Values

    def _arguments(self, call: s.Call, columns: Sequence[p.Column], draft: Draft) -> list[p.Expression] | None:
        if len(call.arguments) != len(columns):
            expected = f"{len(columns)} ({', '.join(column.name for column in columns)})"
            self._diagnostics.error(call.span, f"'{call.name.text}' takes {expected}, not {len(call.arguments)}")
            return None
        return [
            self._labelled(argument, column.type, draft) or self._expression(argument, draft)
            for argument, column in zip(call.arguments, columns, strict=True)
        ]

    def _labelled(self, value: s.Value, type_: Type, draft: Draft) -> p.Var | None:
        """Looks up a string, or a set of them, that stands for an opaque value."""
        if not (labels := self._labels(value, type_)):
            return None
        variable, label = self._fresh(value.span), self._expression(value, draft)
        assert not isinstance(label, p.Apply)
        draft.add(p.Atom(labels, (variable, label), value.span))
        return variable

    def _labels(self, value: s.Value, type_: Type) -> str | None:
        """The relation to look the value up in, if it is a label."""
        first = value.options[0] if isinstance(value, s.Choice) else value
        relation = self._scope.relations.get(self._scope.types.labels(type_) or "")
        parameter = self._scope.parameter(first) if isinstance(first, s.Word) else None
        is_text = isinstance(first.value if isinstance(first, s.Constant) else parameter and parameter.default, str)
        return relation.name if is_text and relation and len(relation.columns) == 2 else None

    def _constant(self, cell: s.Word | s.Constant) -> p.Const:
        if isinstance(cell, s.Word) and (parameter := self._scope.parameter(cell)):
            return p.Const(parameter.default, cell.span, parameter=parameter.name)
        if isinstance(cell, s.Word):
            return p.Const(TRUTH.get(cell.text, cell.text), cell.span, is_member=cell.text not in TRUTH)
        if isinstance(cell.value, int) and cell.value >= 1 << 63:
            self._diagnostics.error(cell.span, "this number does not fit in 64 bits")
        return p.Const(cell.value, cell.span)

    def _one_of(self, variable: p.Var, choice: s.Choice, span: Span) -> p.OneOf:
        self._count(len(choice.options))
        return p.OneOf(variable, tuple(map(self._constant, choice.options)), span)

    def _variable(self, expression: p.Expression, draft: Draft) -> p.Var:
        if isinstance(expression, p.Var):
            return expression
        variable = self._fresh(expression.span)
        draft.add(p.Compare("=", variable, expression, expression.span))
        return variable

    def _expression(self, value: s.Value, draft: Draft) -> p.Expression:
        self._count(1)
        match value:
            case s.Word("_"):
                return self._fresh(value.span, "_")
            case s.Word() if self._scope.is_variable(value):
                return p.Var(draft.names[value.text], value.span)
            case s.Word() | s.Constant():
                return self._constant(value)
            case s.Choice():
                variable = self._fresh(value.span)
                draft.add(self._one_of(variable, value, value.span))
                return variable
            case s.Call():
                return self._cast(value, draft) if _is_cast(value, self._scope) else self._application(value, draft)
            case s.Aggregate():
                return self._aggregate(value, draft)

    def _cast(self, call: s.Call, draft: Draft) -> p.Var:
        result = self._fresh(call.span)
        match call.arguments:
            case (value, s.Word() as name):
                if type_ := self._scope.types.find(name, self._diagnostics):
                    draft.add(p.Compare("=", result, self._expression(value, draft), call.span, cast=type_))
            case _:
                self._diagnostics.error(call.span, "a cast is written as(value, Type)")
        return result

    def _application(self, call: s.Call, draft: Draft) -> p.Expression:
        name, relations = call.name.text, self._scope.relations
        if name in relations and relations[name].role is s.Role.CONSTRUCTOR:
            if (arguments := self._arguments(call, relations[name].columns[:-1], draft)) is not None:
                return p.Apply(name, tuple(arguments), call.span)
        elif name in FUNCTIONS:
            expected = len(FUNCTIONS[name].parameters_for(len(call.arguments)))
            if expected == len(call.arguments):
                return p.Apply(name, tuple(self._expression(each, draft) for each in call.arguments), call.span)
            self._diagnostics.error(call.span, f"'{name}' takes {expected}, not {len(call.arguments)}")
        elif name in relations or name in self._scope.broken:
            self._diagnostics.error(call.span, f"expected a value, but '{name}' is a relation")
        elif name in UNSUPPORTED:
            self._diagnostics.error(call.name.span, f"Soufflé's '{name}' is not supported")
        else:
            constructors = (key for key, each in relations.items() if each.role is s.Role.CONSTRUCTOR)
            hint = self._diagnostics.hint(name, chain(FUNCTIONS, constructors))
            self._diagnostics.undeclared(call.name.span, name, f"unknown function '{name}'{hint}")
        return self._fresh(call.span)

    def _aggregate(self, aggregate: s.Aggregate, draft: Draft) -> p.Var:
        result = self._fresh(aggregate.span)
        conjunction, *others = alternatives(aggregate.body)
        if others:
            self._diagnostics.error(aggregate.span, "an aggregate cannot hold ';'; give the alternatives a relation")
            return result
        if aggregate.keys:
            draft.add(self._ordered(aggregate, result, conjunction, draft))
            return result
        written = aggregate.values
        # As in Soufflé, an aggregated variable that is bound both inside and outside is two variables.
        hidden = draft.bound.intersection(self._mentioned(written), self._bound(conjunction))
        outside = replace(draft, names={name: lowered for name, lowered in draft.names.items() if name not in hidden})
        inner = self._body(conjunction, outside, *written)
        targets = [self._variable(self._expression(each, inner), inner) for each in written]
        target, outer = next(iter(targets), None), outside.taken_by(inner, *targets)
        draft.add(p.Aggregation(result, aggregate.function, target, tuple(inner.literals), outer, aggregate.span))
        return result

    def _ordered(self, aggregate: s.Aggregate, result: p.Var, conjunction: Conjunction, draft: Draft) -> p.Aggregation:
        inner = self._body(conjunction, replace(draft, bound=frozenset()), *aggregate.values)
        variables = [self._variable(self._expression(each, inner), inner) for each in aggregate.values]
        named = draft.taken_by(inner, *variables)
        target = variables.pop(0) if aggregate.target else None
        keys = tuple(p.Key(variables.pop(0), key.descending) for key in aggregate.keys)
        witnesses = tuple({each.name: each for each in (*named, *variables)}.values())
        body, span = tuple(inner.literals), aggregate.span
        return p.Aggregation(result, aggregate.function, target, body, (), span, witnesses, False, keys, (*variables,))


def _is_cast(call: s.Call, scope: Scope) -> bool:
    return call.name.text == CAST and CAST not in scope.relations
