"""Parsing the notation into plain values."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args
from lark.lark import PostLex

from graphlaw.errors import did_you_mean
from graphlaw.graph.schema import DataType
from graphlaw.parser_tables import cached_parser

DTYPES = {name.removeprefix("DT_").lower(): number for name, number in DataType.items()}

_TERMINAL_WORDS = {
    "WORD": "a name",
    "STRING": "a name",
    "INTEGER": "a number",
    "FLOAT": "a number",
    "_END": "the end of the line",
    "$END": "the end of the text",
}


class Name(NamedTuple):
    """The text is empty for `_`."""

    text: str
    line: int
    column: int


class Fault(Exception):
    """A mistake in the text. The reader adds the file's name."""

    def __init__(self, at: Name | Token, message: str) -> None:
        super().__init__(f"{at.line}:{at.column}: {message}")


class TensorType(NamedTuple):
    dtype: int
    dims: tuple[int, ...]


Scalar = bool | int | float | str
Value = Scalar | list[Scalar] | TensorType


class Attribute(NamedTuple):
    key: Name
    value: Value


class Source(NamedTuple):
    node: Name
    output: int | Name


class OwnerPort(NamedTuple):
    """`@number`, or `@_` for none."""

    number: int | None


@dataclass(eq=False, slots=True)
class Port:
    name: str = ""
    type: TensorType | None = None
    attributes: list[Attribute] = field(default_factory=list)
    source: Source | None = None
    owner_port: OwnerPort | None = None


@dataclass(eq=False, slots=True)
class Node:
    name: Name
    type: str
    fields: list[Attribute]
    inputs: list[Port]
    outputs: list[Port] | None
    """None if left to be inferred."""
    owner_port: OwnerPort | None
    awaited: list[Name]
    attributes: list[Attribute]
    subgraphs: list[Body]
    model: Node | None = None
    """A node whose line differs from this one's only in the names of nodes."""


@dataclass(eq=False)
class Body:
    name: Name | None = None
    nodes: list[Node] = field(default_factory=list)
    results: list[Source] = field(default_factory=list)
    spare_graphs: list[Body] = field(default_factory=list)


def parse(text: str) -> Body:
    parser = _parser()
    try:
        root: object = parser.parse(text)
    except UnexpectedCharacters as error:
        cause = "this string is not closed" if error.char == '"' else f"unexpected {error.char!r}"
        raise Fault(Name("", error.line, error.column), cause) from None
    except UnexpectedToken as error:
        raise _explain(error, parser) from None
    assert isinstance(root, Body)
    return root


def _explain(error: UnexpectedToken, parser: Lark) -> Fault:
    accepted = error.accepts or error.expected
    pending = error.interactive_parser.parser_state.value_stack
    if accepted == {"LBRACE"} and isinstance(word := pending[-1], Name | Token):
        # A stray word after a node was taken for the name of a subgraph.
        text = word.text if isinstance(word, Name) else word.value
        return Fault(word, f"unexpected {text!r}{did_you_mean(text, ['after', 'with'])}")
    brackets = [each for each in pending if isinstance(each, Token) and each in ("(", "[", "<", "{")]
    closer_fits = error.token.type == "WORD" and not accepted.isdisjoint({"RPAR", "RSQB", "MORETHAN"})
    if brackets and (error.token.type == "$END" or (error.line != brackets[-1].line and closer_fits)):
        return Fault(brackets[-1], f"this {brackets[-1].value!r} is not closed")
    wanted = " or ".join(sorted({_describe(parser, terminal) for terminal in accepted}))
    found = _TERMINAL_WORDS[error.token.type] if error.token.type.endswith("END") else repr(error.token.value)
    return Fault(error.token, f"expected {wanted}, found {found}")


def _describe(parser: Lark, terminal: str) -> str:
    return _TERMINAL_WORDS.get(terminal) or repr(parser.get_terminal(terminal).pattern.value)


@cache
def _parser() -> Lark:
    grammar = (files("graphlaw.grammar") / "notation.lark").read_text(encoding="utf-8")
    return cached_parser("notation", grammar, postlex=_LineJoiner(), transformer=_ToValues())


class _LineJoiner(PostLex):
    """Lets a statement go on inside brackets and after a comma, and drops blank lines."""

    always_accept = ("_END",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        depth, joining = 0, False
        for token in stream:
            if token.type == "_END" and (joining or (depth and token != ";")):
                continue
            depth += (token in ("(", "[", "<")) - (token in (")", "]", ">"))
            joining = token == "," or token.type == "_END"
            yield token


@v_args(inline=True)
class _ToValues(Transformer[Token, Body]):
    """One method for each rule of the grammar. It runs while parsing, so nesting costs no recursion."""

    def start(self, name: Name | None, body: Body) -> Body:
        return self.subgraph(name, body)

    def header(self, name: Name) -> Name:
        return name

    def body(self, *statements: Node | Body | list[Source]) -> Body:
        return Body(
            nodes=[each for each in statements if isinstance(each, Node)],
            results=[source for each in statements if isinstance(each, list) for source in each],
            spare_graphs=[each for each in statements if isinstance(each, Body)],
        )

    def subgraph(self, name: Name | None, body: Body) -> Body:
        body.name = name
        return body

    def node(
        self,
        name: Name,
        op_type: Name,
        fields: list[Attribute] | None,
        arguments: list[Port | OwnerPort],
        outputs: list[Port] | None,
        clauses: list[list[Name | Attribute]],
        subgraphs: list[Body],
    ) -> Node:
        if not name.text:
            raise Fault(name, "a node needs a name")
        items = [item for clause in clauses for item in clause]
        return Node(
            name,
            op_type.text,
            fields or [],
            inputs=[each for each in arguments if isinstance(each, Port)],
            outputs=outputs,
            owner_port=next((each for each in arguments if isinstance(each, OwnerPort)), None),
            awaited=[item for item in items if isinstance(item, Name)],
            attributes=[item for item in items if isinstance(item, Attribute)],
            subgraphs=subgraphs,
        )

    def input(
        self,
        name: Name | None,
        source: Source,
        tensor_type: TensorType | None,
        attributes: list[Attribute] | None,
        owner_port: OwnerPort | None,
    ) -> Port:
        connected = source if source.node.text else None
        return Port(name.text if name else "", tensor_type, attributes or [], connected, owner_port)

    def source(self, node: Name, output: Token | Name | None) -> Source:
        return Source(node, _index(output) if isinstance(output, Token) else output or 0)

    def owner_port(self, index: Token) -> OwnerPort:
        return OwnerPort(None if index == "_" else _index(index))

    def output(self, name: Name, tensor_type: TensorType | None, attributes: list[Attribute] | None) -> Port:
        return Port(name.text, tensor_type, attributes or [])

    def unnamed_output(self, tensor_type: TensorType, attributes: list[Attribute] | None) -> Port:
        return Port("", tensor_type, attributes or [])

    def tensor_type(self, dtype: Token, *dims: Token) -> TensorType:
        word = dtype.lower().removeprefix("dt_")
        if word not in DTYPES:
            raise Fault(dtype, f"there is no dtype {dtype.value!r}{did_you_mean(word, DTYPES)}")
        return TensorType(DTYPES[word], tuple(map(_integer, dims)))

    def attribute(self, key: Name, value: Value) -> Attribute:
        return Attribute(key, _literal(value) if isinstance(value, Token) else value)

    def values(self, *items: Scalar) -> list[Scalar]:
        return [_literal(item) if isinstance(item, Token) else item for item in items]

    def word(self, word: Token) -> Scalar:
        return word == "true" if word in ("true", "false") else str(word)

    def name(self, token: Token) -> Name:
        text = _string(token) if token.type == "STRING" else "" if token == "_" else str(token)
        return Name(text, token.line or 0, token.column or 0)

    def items(self, *items: object) -> list[object]:
        return list(items)

    spare_graph = subgraph
    results = clauses = awaited = attributes = subgraphs = inputs = outputs = descriptor = items


def _literal(token: Token) -> Scalar:
    if token.type == "STRING":
        return _string(token)
    return float(token) if token.type == "FLOAT" else _integer(token)


def _string(token: Token) -> str:
    try:
        return str(json.loads(token, strict=False)).encode().decode()
    except ValueError:
        raise Fault(token, "this string has an invalid escape") from None


def _integer(token: Token) -> int:
    if len(token) > 20 or not -(2**63) <= int(token) < 2**63:
        raise Fault(token, "this number does not fit in 64 bits")
    return int(token)


def _index(token: Token) -> int:
    if not (token.isdecimal() and len(token) <= 5):
        raise Fault(token, "expected a port number from 0 to 99999")
    return int(token)
