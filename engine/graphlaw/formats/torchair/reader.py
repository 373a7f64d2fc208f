"""The reader of TorchAir's .pbtxt dump. It is shaped like a TensorFlow graph, with GE's text inside its strings."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import Message

from graphlaw.errors import GraphlawError
from graphlaw.formats.lines import in_order
from graphlaw.formats.protos import message_class, parse_text
from graphlaw.formats.reading import Reading
from graphlaw.formats.torchair import PBTXT
from graphlaw.graph.schema import AttrDef, ModelDef, OpDef, TensorDescriptor

# Not TensorFlow's schema, whose map would lose the order of the ports, and all but one of those that have no name.
_SCHEMA = """
    name: "graphlaw/torchair_dump.proto" package: "graphlaw.torchair" syntax: "proto3"
    message_type { name: "Dump" field { name: "node" number: 1 label: LABEL_REPEATED type_name: "Node" } }
    message_type {
        name: "Node"
        field { name: "name" number: 1 type: TYPE_STRING }
        field { name: "op" number: 2 type: TYPE_STRING }
        field { name: "input" number: 3 label: LABEL_REPEATED type: TYPE_STRING }
        field { name: "attr" number: 5 label: LABEL_REPEATED type_name: "Attr" }
    }
    message_type {
        name: "Attr"
        field { name: "key" number: 1 type: TYPE_STRING }
        field { name: "value" number: 2 type_name: "Value" }
    }
    message_type { name: "Value" field { name: "s" number: 2 type: TYPE_BYTES } }
"""
_INPUT, _OUTPUT = "[i]", "[o]"


def read(data: bytes, path: str) -> Reading:
    nodes = parse_text(_dump_class(), data, path).node
    model = ModelDef()
    graph = model.graph.add(name="graph")
    values = _values(nodes, path)
    for node in nodes:
        inputs = [f"{entry[1:]}:-1" if entry.startswith("^") else entry for entry in node.input]
        op = graph.op.add(name=node.name, type=node.op, input=inputs)
        for attr in node.attr:
            _put(op, attr.key, values[_wrapped(attr)])
    return Reading(model, PBTXT, locate=in_order(data, b"node"))


@cache
def _dump_class() -> Any:
    return message_class(_SCHEMA, "Dump")


def _put(op: OpDef, key: str, value: AttrDef) -> None:
    if key.startswith((_INPUT, _OUTPUT)):
        (op.input_desc if key.startswith(_INPUT) else op.output_desc).append(value.td)
    else:
        op.attr[key].CopyFrom(value)


def _wrapped(attr: Any) -> bytes:
    """The text of an AttrDef."""
    text: bytes = attr.value.s
    return b"td {\n%b\n}" % text if attr.key.startswith((_INPUT, _OUTPUT)) else text


def _values(nodes: Any, path: str) -> dict[bytes, AttrDef]:
    """Each distinct text, parsed. They go to the parser as one text, since it is slow to start."""
    texts = dict.fromkeys(_wrapped(attr) for node in nodes for attr in node.attr)
    joined = b"".join(b'attr { key: "%d" value {\n%b\n} }\n' % entry for entry in enumerate(texts))
    try:
        parsed = parse_text(OpDef, joined, path).attr
    except GraphlawError as error:
        raise next(_faults(nodes, path), error) from None
    return {text: parsed[str(number)] for number, text in enumerate(texts)}


def _faults(nodes: Any, path: str) -> Iterator[GraphlawError]:
    for node in nodes:
        for attr in node.attr:
            kind: type[Message] = TensorDescriptor if attr.key.startswith((_INPUT, _OUTPUT)) else AttrDef
            try:
                text_format.Parse(attr.value.s, kind())
            except (text_format.ParseError, ValueError, RecursionError) as error:
                cause = str(error)[:200]
                yield GraphlawError(f"{path}: node {node.name!r}: {attr.key!r} does not hold GE's text: {cause}")
