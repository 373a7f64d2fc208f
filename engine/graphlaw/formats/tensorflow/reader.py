"""The readers of TensorFlow's GraphDef and MetaGraphDef."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from graphlaw.errors import GraphlawError
from graphlaw.formats.extras import tensorflow_schema
from graphlaw.formats.protos import parse_binary, parse_text
from graphlaw.formats.reading import Reading
from graphlaw.formats.tensorflow.calls import used_functions
from graphlaw.formats.tensorflow.graph import Converter
from graphlaw.graph.model import Counts

if TYPE_CHECKING:
    from tensorboard.compat.proto.graph_pb2 import GraphDef
    from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef
    from tensorboard.compat.proto.op_def_pb2 import OpDef

_WHOLE_FILE = "keep the nodes of one step with --keep, or parts that never run together will seem to race."


def read_graph(data: bytes, path: str) -> Reading:
    return _graph(parse_binary(tensorflow_schema("graph_pb2", path).GraphDef, data, path), path)


def read_graph_text(data: bytes, path: str) -> Reading:
    return _graph(parse_text(tensorflow_schema("graph_pb2", path).GraphDef, data, path), path)


def read_meta_graph(data: bytes, path: str) -> Reading:
    return _meta_graph(parse_binary(tensorflow_schema("meta_graph_pb2", path).MetaGraphDef, data, path), path)


def read_meta_graph_text(data: bytes, path: str) -> Reading:
    return _meta_graph(parse_text(tensorflow_schema("meta_graph_pb2", path).MetaGraphDef, data, path), path)


def _meta_graph(meta: MetaGraphDef, path: str) -> Reading:
    served = sorted(output.name for signature in meta.signature_def.values() for output in signature.outputs.values())
    reading = _graph(meta.graph_def, path, meta.meta_info_def.stripped_op_list.op, served)
    reading = replace(reading, format="tf_metagraph")
    train_ops = list(meta.collection_def["train_op"].node_list.value)
    if not train_ops:
        return replace(reading, notes=(f"The MetaGraph names no train op: {_WHOLE_FILE}", *reading.notes))
    notes = [f"Only what the train op {train_ops[0]!r} needs is kept; --keep chooses other nodes, --keep-all all."]
    if train_ops[1:]:
        notes.append(f"The other train ops are {_listed(train_ops[1:])}.")
    return replace(reading, default_keep=(train_ops[0],), default_keep_notes=tuple(notes))


def _graph(graph: GraphDef, path: str, defined: Iterable[OpDef] = (), served: Iterable[str] = ()) -> Reading:
    if not graph.node:
        raise GraphlawError(f"{path}: the TensorFlow graph has no nodes; is the file truncated?")
    converter = Converter(graph, defined, path)
    used = used_functions(graph.node, converter.library, path)
    converter.convert([*served, *_fetched(graph)])
    return Reading(converter.assembly.model, "tf_graphdef", _counts(graph), tuple(_notes(converter, used)))


def _fetched(graph: GraphDef) -> Iterator[str]:
    """What a _Retval returns, and each Identity that nothing uses: its only purpose can be to name a result.

    The exception is the `read` that TensorFlow adds to every variable.
    """
    used = {re.sub(r"^\^|:\d+$", "", entry) for node in graph.node for entry in node.input}
    for node in graph.node:
        if node.op == "_Retval":
            yield from node.input[:1]
        elif node.op == "Identity" and node.name not in used and not node.name.endswith("/read"):
            yield node.name


def _counts(graph: GraphDef) -> Counts:
    nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
    entries = [entry for node in nodes for entry in node.input if entry]
    controls = sum(entry.startswith("^") for entry in entries)
    return Counts(len(nodes), len(entries) - controls, controls, len(graph.library.function))


def _notes(converter: Converter, used: set[str]) -> Iterator[str]:
    yield "This is the graph before GE compiles it. Shapes are known only where the file records them."
    if any(key.startswith("[o]") for key in converter.source.node[0].attr):
        yield "This is a TorchAir pbtxt dump, whose attributes and port names are not read; dump it as txt instead."
    if converter.undefined:
        undefined = _listed(sorted(converter.undefined))
        yield f"The outputs of op types that have no definition are assumed from their use: {undefined}."
    if unused := len(converter.library) - len(used):
        yield f"{unused} library functions are not analysed, because no call, branch or loop runs them."
    if converter.values.left_empty:
        yield f"{converter.values.left_empty} constants that repeat one value are too large to fill in, and are empty."


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
