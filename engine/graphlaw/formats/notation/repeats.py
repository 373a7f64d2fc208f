"""Parses once the lines that differ only in the names of nodes, as most lines of a large graph do.

The patterns here only guess where the names are. The parser confirms each guess, on a line with marks in those places.
"""

from __future__ import annotations

import re
from collections import Counter
from itertools import groupby

from graphlaw.formats.notation.syntax import Body, Fault, Name, Node, Port, Source, parse

_MARK = "__repeated_"
_NAME = r"""(?!(?:_|after|as|graph|return|with)(?![\w./]))[^\W\d](?:[\w.]++|/(?!/))*+|"[^"\\\n]++\""""
_LINE = re.compile(rf"[ \t]*({_NAME}) *= ([^(]*)(\([^()]*)(\).*?)(?:( after .*?)( with .*)?)?")
_ARGUMENT = re.compile(rf"(?:(?<=[(=,])|(?<=, ))({_NAME})(?![=[]|[^<]*>)")
_AWAITED = re.compile(rf"(?<=[ ,])({_NAME})")
_LEAST_REPEATS = 3

Shape = tuple[str, ...]
"""The text between the names of a line."""


def parse_repeats(text: str) -> Body:
    """Like `parse`, but of all places only the line of each node is right, and so a Fault is not fit to be shown."""
    if _MARK in text:
        return parse(text)
    lines = text.split("\n")
    pieces = [*map(_pieces, lines)]
    shapes = [each[::2] for each in pieces]
    models = {shape: _model(shape) for shape, count in Counter(shapes).items() if shape and count >= _LEAST_REPEATS}
    copies = [
        _copy(model, pieces[i][1::2], i + 1) if (model := models.get(shape)) else None for i, shape in enumerate(shapes)
    ]
    rest: list[tuple[int, str]] = []
    runs: dict[str, list[Node]] = {}
    for is_copied, run in groupby(range(len(lines)), lambda i: copies[i] is not None):
        if is_copied:
            runs[name := f"{_MARK}{len(runs)}"] = [node for i in run if (node := copies[i])]
            rest.append((0, f"{name} = Run()"))
        else:
            rest += ((i + 1, lines[i]) for i in run)
    bodies = [parse("\n".join(line for _, line in rest))]
    for body in bodies:
        bodies += body.spare_graphs
        for node in body.nodes:
            bodies += node.subgraphs
            node.name = node.name._replace(line=rest[node.name.line - 1][0])
        body.nodes = [each for node in body.nodes for each in runs.get(node.name.text, [node])]
    return bodies[0]


def _pieces(line: str) -> tuple[str, ...]:
    """Text and names by turns, or nothing if the line looks like no node."""
    if not (match := _LINE.fullmatch(line)):
        return ()
    name, op, arguments, outputs, awaited, attributes = match.groups("")
    pieces = ["", name, *_ARGUMENT.split(arguments)]
    pieces[2] = f" = {op}{pieces[2]}"
    pieces[-1] += outputs
    if awaited:
        keyword, *names = _AWAITED.split(awaited)
        pieces[-1] += keyword
        pieces += names
        pieces[-1] += attributes
    return tuple(pieces)


def _model(shape: Shape) -> Node | None:
    """The node of such a line, if it is one whole statement whose names of nodes are just the guessed ones."""
    marks = [f"{_MARK}{i}" for i in range(len(shape) - 1)]
    try:
        body = parse("".join(text + mark for text, mark in zip(shape, [*marks, ""], strict=True)) + "\n")
    except Fault:
        return None
    if len(body.nodes) != 1 or body.results or body.spare_graphs or (node := body.nodes[0]).subgraphs:
        return None
    names = [node.name, *(port.source.node for port in node.inputs if port.source), *node.awaited]
    return node if [name.text for name in names] == marks else None


def _copy(model: Node, spelt: tuple[str, ...], line: int) -> Node:
    names = iter([Name(each.strip('"'), line, 0) for each in spelt])
    name = next(names)
    inputs = [
        Port(
            port.name, port.type, port.attributes, port.source and Source(next(names), port.source[1]), port.owner_port
        )
        for port in model.inputs
    ]
    outputs = None if model.outputs is None else [Port(port.name, port.type, port.attributes) for port in model.outputs]
    return Node(
        name, model.type, model.fields, inputs, outputs, model.owner_port, [*names], model.attributes, [], model
    )
