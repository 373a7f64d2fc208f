"""Checks each use of an algorithm against its declaration, and each `follows`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

from graphlaw.language import syntax as s
from graphlaw.language.parser import parse
from graphlaw.language.program import Relation, Role
from graphlaw.language.scope import Scope
from graphlaw.language.shipped import ALGORITHMS
from graphlaw.language.source import Diagnostics, Source, Span
from graphlaw.language.types import Type

NODE = "Node"
WITHOUT_ROWS = (Role.BUILTIN, Role.CONSTRUCTOR)


def algorithms() -> dict[str, s.Algorithm]:
    """Every rule file can name these without an import. Their names are apart from those of relations."""
    return {each.name.text: each for each in parse(Source.read(ALGORITHMS)).statements if isinstance(each, s.Algorithm)}


def signature(algorithm: s.Algorithm) -> str:
    operands = (_spelt(each) + (f" = {each.default.text}" if each.default else "") for each in algorithm.inputs)
    order = f" follows {algorithm.follows.text}" if algorithm.follows else ""
    return f".algorithm {algorithm.name.text}({', '.join(operands)}) -> {_listed(algorithm.columns)}{order}"


def link_algorithms(statements: Sequence[s.Statement], scope: Scope, diagnostics: Diagnostics) -> None:
    """Fills in the operands and the order of the relations that `statements` declare."""
    known = cache(algorithms)  # Most programs name none, and so need not read their file.
    for each in statements:
        if isinstance(each, s.Algorithm) and signature(each) not in map(signature, known().values()):
            diagnostics.error(each.name.span, "only graphlaw can declare an algorithm, since it has to supply the code")
    spans = {relation.span for relation in scope.relations.values()}
    declarations = [each for each in statements if isinstance(each, s.Declaration) and each.name.span in spans]
    facts = _of_facts_file(declarations, scope)
    for each in declarations:
        relation = scope.relations[each.name.text]
        if each.follows:
            _follow(each.follows, relation, scope, diagnostics)
        if each.algorithm and (algorithm := known().get(each.algorithm.text)):
            _Use(algorithm, facts, scope, diagnostics).link(each, each.algorithm.span, relation)
        elif each.algorithm:
            hint = diagnostics.hint(each.algorithm.text, known()) or f"; there are {', '.join(sorted(known()))}"
            diagnostics.error(each.algorithm.span, f"there is no algorithm '{each.algorithm.text}'{hint}")


def _of_facts_file(declarations: Sequence[s.Declaration], scope: Scope) -> dict[str, Relation]:
    """The relations of facts.dl, or of a copy, by the names that it writes, which a user's file may have taken."""
    sources = [each.span.source for each in declarations if each.follows and each.name.text == "precedes"]
    return {each.span.text: each for each in scope.relations.values() if each.span.source in sources}


def _follow(name: s.Word, relation: Relation, scope: Scope, diagnostics: Diagnostics) -> None:
    if not (order := scope.relation(name, diagnostics)):
        return
    relation.follows = order.name
    if order.role in WITHOUT_ROWS or not _joins_nodes(order):
        diagnostics.error(name.span, f"to be an order, '{name.text}' needs rows of the columns ({NODE}, {NODE})")
    if relation.role is Role.BUILTIN and not _joins_nodes(relation):
        diagnostics.error(relation.span, f"to test an order, '{relation.name}' needs the columns ({NODE}, {NODE})")
    if relation.role is Role.RELATION and not (relation.input is not None and relation.name == "rank"):
        diagnostics.error(name.span, "only a .builtin, or a relation that an algorithm computes, can follow an order")


def _joins_nodes(relation: Relation) -> bool:
    return [column.type.base for column in relation.columns] == [NODE, NODE]


class _Use:
    """A type that the declaration names stands for one and the same type throughout a use."""

    def __init__(
        self, algorithm: s.Algorithm, facts: Mapping[str, Relation], scope: Scope, diagnostics: Diagnostics
    ) -> None:
        self._algorithm = algorithm
        self._facts = facts
        self._scope = scope
        self._diagnostics = diagnostics
        # A program that does not import facts.dl may hold nodes in a type of its own.
        node = facts.get("node")
        fixed = [scope.types.named["number"], *([node.columns[0].type] if node else [])]
        self._types: dict[str, tuple[Type, str]] = {each.name: (each, "") for each in fixed}

    def link(self, use: s.Declaration, span: Span, relation: Relation) -> None:
        algorithm, name = self._algorithm, self._algorithm.name.text
        least, most = sum(not each.default for each in algorithm.inputs), len(algorithm.inputs)
        if not least <= len(use.operands) <= most:
            count = f"{least} to {most} relations" if least < most else f"{most} relation{'s' * (most != 1)}"
            wanted = ", ".join(map(_spelt, algorithm.inputs))
            self._diagnostics.error(span, f"'{name}' takes {count}, not {len(use.operands)}: {name}({wanted})")
            return
        for word, operand in zip(use.operands, algorithm.inputs, strict=False):
            if (given := self._scope.relations.get(word.text)) and given.role in WITHOUT_ROWS:
                self._diagnostics.error(word.span, f"'{word.text}' has no rows to give to an algorithm")
            elif given:
                self._match(given, operand.columns, word.span, f"'{name}' takes {_spelt(operand)}")
        self._match(relation, algorithm.columns, use.name.span, f"'{name}' gives {_listed(algorithm.columns)}")
        left_out = algorithm.inputs[len(use.operands) :]
        defaults = [found.name for each in left_out if (found := self._facts.get(_text(each.default)))]
        relation.defaults = tuple(defaults) if len(defaults) == len(left_out) else ()
        if use.follows and not algorithm.follows:
            self._diagnostics.error(use.follows.span, f"'{name}' follows no order")
        elif not use.follows and (order := self._facts.get(_text(algorithm.follows))):
            relation.follows = order.name

    def _match(self, relation: Relation, columns: Sequence[s.Column], span: Span, wanted: str) -> None:
        if (count := len(relation.columns)) != len(columns):
            self._diagnostics.error(span, f"{wanted}, but '{relation.name}' has {count} column{'s' * (count != 1)}")
            return
        for own, declared in zip(relation.columns, columns, strict=True):
            variable = declared.type.text
            type_, source = self._types.setdefault(variable, (own.type, relation.name))
            if own.type.base != type_.base:
                bound = f", where {variable} is {type_.name} in '{source}'" if source else ""
                message = f"{wanted}{bound}, but '{relation.name}' has {own.name}: {own.type.name}"
                self._diagnostics.error(span, message)
                return


def _text(word: s.Word | None) -> str:
    return word.text if word else ""


def _spelt(operand: s.Operand) -> str:
    return operand.name.text + _listed(operand.columns)


def _listed(columns: Sequence[s.Column]) -> str:
    return f"({', '.join(f'{column.name.text}: {column.type.text}' for column in columns)})"
