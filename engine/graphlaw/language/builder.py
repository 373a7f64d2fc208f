"""Turns lark's parse tree into `syntax` values. Each method is named after a rule of the grammar."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from lark import Token, Tree

from graphlaw.language import syntax as s
from graphlaw.language.source import Diagnostic, Source, Span

MAX_NESTING = 100
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}


class Malformed(Exception):
    """Text that the grammar lets through, but that means nothing."""

    def __init__(self, span: Span, message: str) -> None:
        self.diagnostic = Diagnostic(span, message)


class Builder:
    def __init__(self, source: Source, docs: Mapping[int, str]) -> None:
        """`docs` maps a line to the doc comment that ends just above it."""
        self._source = source
        self._docs = docs
        self.broken: list[tuple[Span, Diagnostic]] = []
        """The statements that were left out, each with its error."""

    def statements(self, trees: Iterable[Tree[Token] | Token]) -> tuple[s.Statement, ...]:
        return flatten(self._statement(tree) for tree in trees if isinstance(tree, Tree))

    def _statement(self, tree: Tree[Token]) -> Any:
        try:
            return self.build(tree)
        except Malformed as error:
            self.broken.append((self._span(tree), error.diagnostic))
            return []

    def _span(self, tree: Tree[Token]) -> Span:
        return Span(self._source, tree.meta.start_pos, tree.meta.end_pos)

    def build(self, tree: Tree[Token] | Token | None, depth: int = 0) -> Any:
        if tree is None:
            return None
        if isinstance(tree, Token):
            return s.Word(str(tree), Span(self._source, tree.start_pos or 0, tree.end_pos or 0))
        span = self._span(tree)
        if depth > MAX_NESTING:
            raise Malformed(span, f"this is nested more than {MAX_NESTING} deep; split it into several rules")
        if tree.data == "key" and _is_list(tree.children[0]):
            raise Malformed(span, "keys are written without brackets: by a, b")
        in_phase = tree.data == "phase"
        children = [
            self._statement(child) if in_phase and isinstance(child, Tree) else self.build(child, depth + 1)
            for child in tree.children
            if getattr(child, "type", "") != "END"
        ]
        return getattr(self, tree.data)(span, *children)

    def _head(self, span: Span) -> tuple[Span, str]:
        """The fields that every statement starts with."""
        return span, self._docs.get(span.line, "")

    def _items(self, _: Span, *items: Any) -> tuple[Any, ...]:
        return items

    names = alternatives = columns = constants = heads = patterns = operands = keys = _items

    def _only(self, _: Span, item: Any) -> Any:
        return item

    word = comparator = follows = _only

    # Values

    def number(self, span: Span, digits: s.Word) -> s.Constant:
        base = {"0x": 16, "0b": 2}.get(digits.text[:2], 10)
        text = digits.text.replace("_", "")
        if len(text) > 66 or (value := int(text, base)) >= (1 << 63) + (1 if base == 10 else 1 << 63):
            raise Malformed(span, "this number does not fit in 64 bits")
        return s.Constant(value - (1 << 64) if base != 10 and value >> 63 else value, span)

    def negative(self, span: Span, digits: s.Word) -> s.Constant:
        return s.Constant(-int(self.number(span, digits).value), span)

    def string(self, span: Span, quoted: s.Word) -> s.Constant:
        return _unquote(quoted)

    def choice(self, span: Span, *options: s.Word | s.Constant) -> s.Choice:
        return s.Choice(options, span)

    def call(self, span: Span, name: s.Word, *arguments: Any) -> s.Call:
        return s.Call(name, tuple(map(_value, arguments)), span)

    def binary(self, span: Span, left: Any, operator: s.Word, right: Any) -> s.Call:
        return self.call(span, operator, left, right)

    def unary(self, span: Span, operator: s.Word, operand: Any) -> s.Value:
        if operator.text != "-":
            return self.call(span, operator, operand)
        if isinstance(operand, s.Constant) and isinstance(operand.value, int):
            return s.Constant(-operand.value, span)
        return self.call(span, operator, s.Constant(0, operator.span), operand)

    def aggregate(self, span: Span, function: s.Word, *rest: Any) -> s.Aggregate:
        return s.Aggregate(function.text, _value(rest[0]) if len(rest) > 1 else None, _condition(rest[-1]), span)

    def ordered(self, span: Span, function: s.Word, *rest: Any) -> s.Aggregate | s.And:
        """`first by` and `last by` are conditions: each stands for a ranking whose result is of no interest."""
        *target, keys, groups, body = rest
        if function.text == "last":
            keys = tuple(s.Key(key.value, not key.descending) for key in keys)
        summed = _value(target[0]) if target else None
        aggregate = s.Aggregate(function.text, summed, _condition(body), span, keys, groups or ())
        if function.text in ("rank", "sum"):
            return aggregate
        return s.And((s.Comparison("=", s.Word("_", span), aggregate, span),), span)

    def key(self, _: Span, value: Any, direction: s.Word | None) -> s.Key:
        return s.Key(_value(value), direction is not None and direction.text == "desc")

    def groups(self, _: Span, *values: Any) -> tuple[s.Value, ...]:
        return tuple(map(_value, values))

    # Conditions

    def group(self, span: Span, inner: Any) -> Any:
        """A bracketed atom stays recognisable, because `!(a(x))` makes x local and `!a(x)` does not."""
        return s.And((inner,), span) if isinstance(inner, s.Call) else inner

    def comparison(self, span: Span, left: Any, operator: s.Word, right: Any) -> s.Comparison:
        return s.Comparison(operator.text, _value(left), _value(right), span)

    def negation(self, span: Span, condition: Any) -> s.Not:
        return s.Not(_condition(condition), span)

    def waived(self, span: Span, row: s.Call) -> s.Waived:
        return s.Waived(row.name, row.arguments, span)

    def waiver_class(self, span: Span, row: s.Call) -> s.Aggregate:
        return s.Aggregate("class", None, self.waived(row.span, row), span)

    def conjunction(self, span: Span, *parts: Any) -> s.And:
        return s.And(tuple(map(_condition, parts)), span)

    def disjunction(self, span: Span, *parts: Any) -> s.Or:
        return s.Or(tuple(map(_condition, parts)), span)

    def query(self, _: Span, body: Any) -> s.Condition:
        return _condition(body)

    # Rules

    def clause(self, span: Span, heads: tuple[s.Call, ...], body: Any) -> s.Clause:
        return s.Clause(*self._head(span), heads, body and _condition(body))

    def subsumption(self, span: Span, weaker: s.Call, stronger: s.Call, body: Any) -> s.Subsumption:
        return s.Subsumption(*self._head(span), weaker, stronger, body and _condition(body))

    def veto(self, span: Span, _: s.Word, pattern: s.Call, body: Any) -> s.Veto:
        return s.Veto(*self._head(span), pattern, body and _condition(body))

    def decision(self, span: Span, head: s.Call, domain: Any, *rows: s.DecisionRow) -> s.Decision:
        return s.Decision(*self._head(span), head, domain and _condition(domain), rows)

    def row(self, span: Span, value: Any, condition: Any = None) -> s.DecisionRow:
        return s.DecisionRow(*self._head(span), _value(value), condition and _condition(condition))

    # Types

    def subtype(self, span: Span, name: s.Word, parent: s.Word | None) -> s.TypeDeclaration:
        return s.TypeDeclaration(*self._head(span), s.TypeForm.SUBTYPE, name, (parent or s.Word("symbol", span),))

    def union(self, span: Span, name: s.Word, parts: tuple[s.Word, ...]) -> s.TypeDeclaration:
        return s.TypeDeclaration(*self._head(span), s.TypeForm.UNION, name, parts)

    def enum(self, span: Span, name: s.Word, members: tuple[s.Word, ...]) -> s.TypeDeclaration:
        return s.TypeDeclaration(*self._head(span), s.TypeForm.ENUM, name, members)

    def enum_extension(self, span: Span, name: s.Word, members: tuple[s.Word, ...]) -> s.TypeDeclaration:
        return s.TypeDeclaration(*self._head(span), s.TypeForm.MORE_MEMBERS, name, members)

    def opaque(self, span: Span, name: s.Word, labels: s.Word | None) -> s.TypeDeclaration:
        return s.TypeDeclaration(*self._head(span), s.TypeForm.OPAQUE, name, (labels,) if labels else ())

    # Relations

    def column(self, _: Span, name: s.Word, type_: s.Word) -> s.Column:
        return s.Column(name, type_)

    def relations(
        self, span: Span, names: tuple[s.Word, ...], columns: Any, order: s.Word | None = None, *_hints: s.Word
    ) -> list[s.Declaration]:
        return [s.Declaration(*self._head(span), s.Role.RELATION, name, columns, follows=order) for name in names]

    def computed(
        self, span: Span, names: Any, columns: Any, algorithm: s.Word, operands: Any, order: s.Word | None
    ) -> list[s.Declaration]:
        return [
            replace(plain, role=s.Role.COMPUTED, algorithm=algorithm, operands=operands or ())
            for plain in self.relations(span, names, columns, order)
        ]

    def algorithm(self, span: Span, name: s.Word, operands: Any, columns: Any, order: s.Word | None) -> s.Algorithm:
        return s.Algorithm(*self._head(span), name, operands or (), columns, order)

    def operand(self, _: Span, name: s.Word, columns: Any, default: s.Word | None) -> s.Operand:
        return s.Operand(name, columns, default)

    def hook(self, span: Span, name: s.Word, columns: Any) -> s.Declaration:
        return s.Declaration(*self._head(span), s.Role.RELATION, name, columns, hook=True)

    def deprecated(self, span: Span, name: s.Word, columns: Any, advice: s.Constant) -> list[s.Statement]:
        """Without columns, it marks what another statement declares."""
        declared = [] if columns is None else self.relations(span, (name,), columns)
        return [*declared, s.Deprecation(*self._head(span), name, advice)]

    def builtin(self, span: Span, name: s.Word, columns: Any, order: s.Word | None) -> s.Declaration:
        return s.Declaration(*self._head(span), s.Role.BUILTIN, name, columns, follows=order)

    def constructor(self, span: Span, name: s.Word, columns: Any, result: s.Word) -> s.Declaration:
        return s.Declaration(*self._head(span), s.Role.CONSTRUCTOR, name, _with_result(columns, result))

    def table(self, span: Span, name: s.Word, columns: Any, result: s.Word, grid: s.Grid) -> s.Declaration:
        return s.Declaration(*self._head(span), s.Role.TABLE, name, _with_result(columns, result), grid)

    def wording(self, span: Span, *pieces: s.Word) -> s.Constant:
        return s.Constant(" ".join(str(_unquote(piece).value) for piece in pieces), span)

    def action(self, span: Span, name: s.Word, columns: Any, message: s.Constant, size: s.Word | None) -> s.Declaration:
        return s.Declaration(*self._head(span), s.Role.ACTION, name, columns, message=message, bytes=size)

    def finding(self, span: Span, severity: s.Word, name: s.Word, columns: Any, *texts: Any) -> s.Declaration:
        message, remedy = texts
        declaration = s.Declaration(*self._head(span), s.Role.FINDING, name, columns)
        return replace(declaration, severity=severity, message=message, remedy=remedy)

    def io(self, span: Span, direction: s.Word, names: Any, *options: tuple[str, str]) -> s.InputOutput:
        return s.InputOutput(*self._head(span), direction.text[1:], names, options)

    def option(self, _: Span, key: s.Word, value: s.Word) -> tuple[str, str]:
        return key.text, str(_unquote(value).value) if value.text.startswith('"') else value.text

    def grid(self, _: Span, *cells: s.Cell) -> s.Grid:
        rows: list[list[s.Cell]] = []
        for cell in cells:
            if rows and self._source.locate(rows[-1][-1].span.end)[0] == cell.span.line:
                rows[-1].append(cell)
            else:
                rows.append([cell])
        return tuple(map(tuple, rows))

    def facts(self, span: Span, name: s.Word, grid: s.Grid) -> s.Facts:
        return s.Facts(*self._head(span), name, grid)

    # Policies

    def import_(self, span: Span, path: s.Word) -> s.Import:
        return s.Import(*self._head(span), _unquote(path))

    def export(self, span: Span, names: tuple[s.Word, ...]) -> s.Export:
        return s.Export(*self._head(span), names)

    def parameter(self, span: Span, name: s.Word, type_: s.Word, default: s.Word | s.Constant) -> s.Parameter:
        return s.Parameter(*self._head(span), name, type_, default)

    def override(self, span: Span, name: s.Word) -> s.OverrideRelation:
        return s.OverrideRelation(*self._head(span), name)

    def override_cell(self, span: Span, name: s.Word, keys: tuple[s.Cell, ...], value: s.Cell) -> s.OverrideCell:
        return s.OverrideCell(*self._head(span), name, (*keys, value))

    def override_cells(self, span: Span, name: s.Word, grid: s.Grid) -> s.OverrideCells:
        return s.OverrideCells(*self._head(span), name, grid)

    def override_pass(self, span: Span, name: s.Word, phase: s.Word | None = None) -> s.OverridePass:
        return s.OverridePass(*self._head(span), name, phase)

    override_phase = override_pass

    def place(self, _: Span, side: s.Word, neighbour: s.Word) -> s.Place:
        return s.Place(side.text == "after", neighbour)

    def pass_(self, span: Span, name: s.Word, place: s.Place | None, when: s.Word | None, *phases: s.Phase) -> s.Pass:
        return s.Pass(*self._head(span), name, place, when, phases)

    def phase(self, span: Span, name: s.Word, place: s.Place | None, repeat: s.Word | None, *body: Any) -> s.Phase:
        return s.Phase(*self._head(span), name, place, repeat is not None, flatten(body))

    # Tests

    def test(self, span: Span, name: s.Word, *steps: s.Step) -> s.Test:
        return s.Test(*self._head(span), _unquote(name), steps)

    def test_graph(self, span: Span, content: s.Word) -> s.GraphStep:
        return s.GraphStep(*self._head(span), _content(content))

    def test_store(self, span: Span, content: s.Word) -> s.StoreStep:
        return s.StoreStep(*self._head(span), _content(content))

    def test_param(self, span: Span, name: s.Word, value: s.Word | s.Constant) -> s.ParamStep:
        return s.ParamStep(*self._head(span), name, value)

    def given(self, span: Span, facts: tuple[s.Call, ...]) -> s.GivenStep:
        return s.GivenStep(*self._head(span), facts)

    def expect(self, span: Span, body: Any, rows: s.Grid | None = None) -> s.ExpectStep:
        return s.ExpectStep(*self._head(span), _condition(body), rows)

    def run(self, span: Span, passes: Any, refusals: Any) -> s.RunStep:
        return s.RunStep(*self._head(span), passes or (), refusals or ())

    def result(self, span: Span, content: s.Word | None = None) -> s.ResultStep:
        return s.ResultStep(*self._head(span), _content(content) if content else None)

    def check(self, span: Span, findings: tuple[s.Pattern, ...] = ()) -> s.CheckStep:
        return s.CheckStep(*self._head(span), findings)

    def verify(self, span: Span, rewrite: s.Word | None, findings: tuple[s.Pattern, ...] = ()) -> s.VerifyStep:
        return s.VerifyStep(*self._head(span), _content(rewrite) if rewrite else None, findings)


def flatten(built: Any) -> tuple[s.Statement, ...]:
    """One `.decl` can declare several relations."""
    return tuple(statement for item in built for statement in (item if isinstance(item, list) else [item]))


def _is_list(node: Any) -> bool:
    return getattr(node, "data", "") == "group" and getattr(node.children[0], "data", "") == "conjunction"


def _with_result(columns: tuple[s.Column, ...], result: s.Word) -> tuple[s.Column, ...]:
    return (*columns, s.Column(s.Word("value", result.span), result))


def _unquote(quoted: s.Word) -> s.Constant:
    """An unknown escape keeps its backslash, so that a regex can be written as it is."""
    return s.Constant(re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[0]), quoted.text[1:-1]), quoted.span)


def _content(quoted: s.Word) -> s.Content:
    source, start, end = quoted.span
    return s.Text(Span(source, start + 3, end - 3)) if quoted.text.startswith('"""') else _unquote(quoted)


def _value(node: s.Value | s.Condition) -> s.Value:
    if isinstance(node, s.And) and len(node.parts) == 1:
        return _value(node.parts[0])
    if isinstance(node, s.Comparison | s.Not | s.And | s.Or | s.Waived):
        raise Malformed(node.span, "expected a value, but this is a condition")
    return node


def _condition(node: s.Value | s.Condition) -> s.Condition:
    if isinstance(node, s.Word) and node.text in ("true", "false"):
        return s.Comparison("=", node, s.Word("true", node.span), node.span)
    if isinstance(node, s.Word | s.Constant | s.Choice | s.Aggregate):
        raise Malformed(node.span, "expected a condition, such as an atom or a comparison, but this is a value")
    return node
