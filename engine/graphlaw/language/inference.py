"""Works out the type of each variable of a rule, and reports values that cannot be where they stand."""

from __future__ import annotations

import re
from collections.abc import Iterable

from graphlaw.language import program as p
from graphlaw.language.functions import FUNCTIONS, ON_TEXT, TEXT_TESTS, Signature
from graphlaw.language.patterns import regex
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics
from graphlaw.language.types import NUMBER, SYMBOL, Type


class Inference:
    def __init__(self, scope: Scope, diagnostics: Diagnostics) -> None:
        self._scope = scope
        self._diagnostics = diagnostics
        self.types: dict[str, Type] = {}

    def rule(self, rule: p.Rule) -> None:
        self.body(rule.body)
        for argument, column in zip(rule.head.arguments, self._columns(rule.head), strict=True):
            found = self._type(argument) if isinstance(argument, p.Var) or argument.parameter else None
            if found and found.base == SYMBOL.base and column.members and not self._within(found, column):
                message = f"'{argument.span.text}' is a {found.name}, which may not be a member of {column.name}"
                self._diagnostics.error(argument.span, message)
            else:
                self._expect(argument, column)
        rule.types = self.types

    def body(self, body: p.Body, given: Iterable[p.Atom] = ()) -> None:
        """Atoms go first, since they say the most. `given` are further atoms that hold."""
        for atom in (*given, *(literal for literal in body if isinstance(literal, p.Atom | p.Builtin))):
            for argument, column in zip(atom.arguments, self._columns(atom), strict=True):
                self._expect(argument, column)
        waiting = [literal for literal in body if not isinstance(literal, p.Atom | p.Builtin | p.Negation)]
        while waiting:
            literal = next((each for each in waiting if p.binds(each, self.types.keys()) is not None), waiting[0])
            waiting.remove(literal)
            match literal:
                case p.OneOf():
                    self._one_of(literal)
                case p.Compare():
                    self._compare(literal)
                case p.Aggregation():
                    self._aggregation(literal)
        for negation in body:
            if isinstance(negation, p.Negation):
                # As in Soufflé, a value may be negated in a column of any subtype of its base.
                outside = dict(self.types)
                self.types.update({name: type_.widest for name, type_ in outside.items() if not type_.members})
                self.body(negation.body)
                self.types.update(outside)

    def _columns(self, atom: p.Atom | p.Builtin) -> list[Type]:
        return [column.type for column in self._scope.relations[atom.relation].columns]

    @staticmethod
    def _within(found: Type, enum: Type) -> bool:
        return bool(found.members) and set(found.members) <= set(enum.members)

    def _one_of(self, literal: p.OneOf) -> None:
        if literal.variable.name not in self.types:
            types = [self._type(option) or SYMBOL for option in literal.options]
            members = tuple(member for type_ in types for member in type_.members)
            enum = Type(" or ".join(members), SYMBOL.base, frozenset(members), members)
            self.types[literal.variable.name] = enum if len(members) == len(types) else types[0].widest
        for option in literal.options:
            self._test(option, self.types[literal.variable.name])

    def _test(self, other: p.Expression, type_: Type) -> None:
        """A value that is known to be one of some members can still be compared with the rest of their enum."""
        if isinstance(other, p.Const) and not other.parameter and type_.members and type_.parts:
            enums = [each.parts for each in self._scope.types.named.values() if each.members and each.parts]
            if type_.parts not in enums and any(other.value in each and type_.parts <= each for each in enums):
                return
        self._expect(other, type_)

    def _compare(self, compare: p.Compare) -> None:
        compare.left, compare.right = self._overloaded(compare.left), self._overloaded(compare.right)
        if compare.operator in TEXT_TESTS:
            self._expect(compare.left, SYMBOL)
            self._expect(compare.right, SYMBOL)
            if compare.operator == "match" and isinstance(compare.left, p.Const):
                self._check_regex(compare.left)
            return
        if compare.cast:
            self._expect(compare.right, compare.cast.widest)
            self._expect(compare.left, compare.cast)
            return
        known, other = compare.left, compare.right
        if self._type(known) is None or (isinstance(known, p.Const) and self._type(other)):
            known, other = other, known
        if not (type_ := self._type(known)):
            return
        self._expect(known, type_)
        if compare.operator == "=":
            self._test(other, type_)
            if isinstance(known, p.Var) and (narrowed := self._type(other)) and narrowed.members:
                self.types[known.name] = type_.meet(narrowed) or type_
        elif compare.operator == "!=" and isinstance(other, p.Const) and not other.parameter:
            self._test(other, type_)
            if isinstance(known, p.Var) and len(type_.members) > 1:
                rest = tuple(member for member in type_.members if member != other.value)
                self.types[known.name] = Type(type_.name, type_.base, type_.parts, rest)
        else:
            self._expect(other, type_.widest)
            compare.on_text = compare.operator != "!=" and type_.base == SYMBOL.base
            if compare.operator != "!=" and type_.is_opaque:
                self._diagnostics.error(compare.span, f"values of {type_.base} have no order")

    def _overloaded(self, expression: p.Expression) -> p.Expression:
        """Gives each `min` and `max` of symbols the name of its own function."""
        if not isinstance(expression, p.Apply):
            return expression
        function, arguments = expression.function, tuple(map(self._overloaded, expression.arguments))
        if function in ON_TEXT and (first := self._type(arguments[0])) and first.base == SYMBOL.base:
            function = ON_TEXT[function]
        return p.Apply(function, arguments, expression.span)

    def _check_regex(self, pattern: p.Const) -> None:
        try:
            regex(str(pattern.value))
        except re.error as error:
            self._diagnostics.error(pattern.span, f"this is not a regular expression: {error}")

    def _aggregation(self, aggregation: p.Aggregation) -> None:
        self.body(aggregation.body)
        aggregation.keys = tuple(key._replace(on_text=self._is_text(key.variable)) for key in aggregation.keys)
        result = SYMBOL if aggregation.function == "class" else NUMBER
        if aggregation.target and aggregation.function == "sum":
            self._expect(aggregation.target, NUMBER)
        elif aggregation.target:
            result = self._type(aggregation.target) or NUMBER
            aggregation.on_text = self._is_text(aggregation.target)
        self._expect(aggregation.result, result)

    def _is_text(self, ordered: p.Var) -> bool:
        type_ = self._type(ordered) or NUMBER
        if type_.is_opaque:
            self._diagnostics.error(ordered.span, f"values of {type_.base} have no order")
        return type_.base == SYMBOL.base

    def _signature(self, function: str) -> Signature:
        if function in FUNCTIONS:
            return FUNCTIONS[function]
        *parameters, result = (column.type for column in self._scope.relations[function].columns)
        return Signature(tuple(parameters), result)

    def _type(self, expression: p.Expression) -> Type | None:
        match expression:
            case p.Var():
                return self.types.get(expression.name)
            case p.Apply():
                return self._signature(expression.function).result
            case p.Const() if expression.parameter:
                return self._scope.parameters[expression.parameter].type
            case p.Const(str(member), is_member=True):
                return Type(member, SYMBOL.base, frozenset([member]), (member,))
            case _:
                return SYMBOL if isinstance(expression.value, str) else NUMBER

    def _expect(self, expression: p.Expression, expected: Type) -> None:
        text, found = expression.span.text, self._type(expression)
        if isinstance(expression, p.Apply):
            parameters = self._signature(expression.function).parameters_for(len(expression.arguments))
            for argument, parameter in zip(expression.arguments, parameters, strict=True):
                self._expect(argument, parameter)
        elif problem := self._not_a_member(expression, expected):
            self._diagnostics.undeclared(expression.span, text, problem)
            return
        both = found.meet(expected) if found else expected
        if found and not both:
            hint = "; compare its name instead" if expected.is_opaque and found.base == SYMBOL.base else ""
            self._diagnostics.error(expression.span, f"expected {expected.name}, but {text} is {found.name}{hint}")
        elif both and isinstance(expression, p.Var):
            self.types[expression.name] = both

    def _not_a_member(self, term: p.Term, expected: Type) -> str:
        """A variable is taken for a misspelt member if it looks like one: `ReadOnyl` and `READONLY`, but not `T`."""
        word = term.written if isinstance(term, p.Var) else term.value
        if isinstance(term, p.Const) and term.parameter:
            return ""
        if not isinstance(word, str) or (expected.members and word in (expected.parts or ())):
            return ""
        if isinstance(term, p.Var) and not word[:1].isupper():
            return ""
        members = sorted(expected.parts & self._scope.types.members) if expected.members and expected.parts else []
        if not members:
            stray = isinstance(term, p.Const) and term.is_member and word not in self._scope.types.members
            hint = self._diagnostics.hint(word, self._scope.types.members) if stray else ""
            return f"'{word}' is not a constant{hint or '; a string is written in quotes'}" if stray else ""
        same_letters = word.lower() in map(str.lower, members)
        if isinstance(term, p.Var) and word.isupper() and not same_letters:
            return ""
        hint = self._diagnostics.hint(word, members) or f", which has {', '.join(members)}"
        return f"'{word}' is not a member of {expected.name}{hint}"
