"""The readers of TensorFlow's GraphDef, MetaGraphDef and SavedModel."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from graphlaw.errors import GraphlawError
from graphlaw.formats.extras import tensorflow_schema
from graphlaw.formats.lines import lines_of
from graphlaw.formats.protos import parse_binary, parse_text
from graphlaw.formats.reading import Reading
from graphlaw.formats.tensorflow.calls import GE_OP, callees, used_functions
from graphlaw.formats.tensorflow.graph import Converter
from graphlaw.formats.tensorflow.saved_model import saved_model_class
from graphlaw.formats.tensorflow.steps import Declared, find_steps
from graphlaw.graph.model import Counts
from graphlaw.graph.sources import Sources

if TYPE_CHECKING:
    from tensorboard.compat.proto.graph_pb2 import GraphDef
    from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef, TensorInfo
    from tensorboard.compat.proto.op_def_pb2 import OpDef

_VARIABLES = ("variables", "local_variables")
_SETUP_OPS = ("init_op", "local_init_op", "table_initializer", "legacy_init_op", "saved_model_main_op")
_SETUP_SIGNATURE = "__saved_model_init_op"


def read_graph(data: bytes, path: str) -> Reading:
    return _graph(parse_binary(tensorflow_schema("graph_pb2", path).GraphDef, data, path), path, b"")


def read_graph_text(data: bytes, path: str) -> Reading:
    return _graph(parse_text(tensorflow_schema("graph_pb2", path).GraphDef, data, path), path, data)


def read_meta_graph(data: bytes, path: str) -> Reading:
    return _meta_graph(parse_binary(tensorflow_schema("meta_graph_pb2", path).MetaGraphDef, data, path), path, b"")


def read_meta_graph_text(data: bytes, path: str) -> Reading:
    return _meta_graph(parse_text(tensorflow_schema("meta_graph_pb2", path).MetaGraphDef, data, path), path, data)


def read_saved_model(data: bytes, path: str) -> Reading:
    return _saved_model(parse_binary(saved_model_class(path), data, path).meta_graphs, path, b"")


def read_saved_model_text(data: bytes, path: str) -> Reading:
    return _saved_model(parse_text(saved_model_class(path), data, path).meta_graphs, path, data)


def _saved_model(metas: Sequence[MetaGraphDef], path: str, text: bytes) -> Reading:
    if not metas:
        raise GraphlawError(f"{path}: the SavedModel holds no graph; is it truncated?")
    chosen, *others = sorted(metas, key=lambda meta: "train" not in meta.meta_info_def.tags)
    reading = replace(_meta_graph(chosen, path, b"" if others else text), format="tf_savedmodel", only_steps=True)
    if not others:
        return reading
    tags, *other_tags = (",".join(meta.meta_info_def.tags) for meta in (chosen, *others))
    note = f"Only the MetaGraph with the tags {tags!r} is read, and not those with the tags {_listed(other_tags)}."
    counts = Counts(*map(sum, zip(*(_counts(meta.graph_def) for meta in metas), strict=True)))
    return replace(reading, counts=counts, notes=(note, *reading.notes))


def _meta_graph(meta: MetaGraphDef, path: str, text: bytes) -> Reading:
    signatures = {
        name: sorted(_tensors(meta.signature_def[name].outputs.values())) for name in sorted(meta.signature_def)
    }
    initialisers = [*signatures.pop(_SETUP_SIGNATURE, ()), *_initialisers(meta, path)]
    declared = Declared(_collected(meta, "train_op"), signatures, initialisers)
    reading = _graph(meta.graph_def, path, text, meta.meta_info_def.stripped_op_list.op, declared)
    return replace(reading, format="tf_metagraph", only_steps=bool(declared.train_ops))


def _tensors(infos: Iterable[TensorInfo]) -> Iterator[str]:
    """A sparse or composite tensor is several."""
    for info in infos:
        sparse = info.coo_sparse
        names = (info.name, sparse.values_tensor_name, sparse.indices_tensor_name, sparse.dense_shape_tensor_name)
        yield from filter(None, names)
        yield from _tensors(info.composite_tensor.components)


def _initialisers(meta: MetaGraphDef, path: str) -> Iterator[str]:
    variable = tensorflow_schema("variable_pb2", path).VariableDef
    for key in filter(meta.collection_def.__contains__, _VARIABLES):
        for encoded in meta.collection_def[key].bytes_list.value:
            yield parse_binary(variable, encoded, path).initializer_name
    for key in _SETUP_OPS:
        yield from _collected(meta, key)


def _collected(meta: MetaGraphDef, key: str) -> list[str]:
    return list(meta.collection_def[key].node_list.value)


def _graph(
    graph: GraphDef, path: str, text: bytes, defined: Iterable[OpDef] = (), declared: Declared | None = None
) -> Reading:
    if not graph.node:
        raise GraphlawError(f"{path}: the TensorFlow graph has no nodes; is the file truncated?")
    declared = declared or Declared()
    converter = Converter(graph, defined, path)
    used = used_functions(graph.node, converter.library, path)
    converter.convert([*sorted(chain(*declared.signatures.values())), *_fetched(graph)])
    nodes = chain(graph.node, *(converter.library[name].node_def for name in used))
    foreign = {node.op for node in nodes} - converter.definitions.own
    return Reading(
        converter.assembly.model,
        "tf_graphdef",
        _counts(graph),
        tuple(_notes(converter, used)),
        find_steps=partial(find_steps, declared=declared, foreign=foreign),
        locate=partial(_lines, graph, text) if text else None,
        trace=converter.assembly.trace(),
    )


def _lines(graph: GraphDef, text: bytes, sources: Sources) -> list[int]:
    """Each use of a function has the lines of the function."""
    outer = [("", node.name) for node in graph.node]
    inner = [(function.signature.name, node.name) for function in graph.library.function for node in function.node_def]
    lines: dict[tuple[str, str], int] = {}
    for field, nodes in ((b"node", outer), (b"node_def", inner)):
        lines.update(zip(nodes, lines_of(text, field, [name for _, name in nodes]), strict=True))
    read = zip(sources.graph_of.tolist(), sources.names, sources.made_up.tolist(), strict=True)
    return [0 if made_up else lines[sources.functions[number], name] for number, name, made_up in read]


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
    wrappers = (node for node in converter.source.node if node.op == GE_OP)
    if closed := [node.name for node in wrappers if not callees(node, converter.library)]:
        yield f"What goes to GE in {_listed(closed)} is not analysed: the file has no function that fits."
    if converter.undefined:
        undefined = _listed(sorted(converter.undefined))
        yield f"The outputs of op types that have no definition are assumed from their use: {undefined}."
    if unused := len(converter.library) - len(used):
        yield f"{unused} library functions are not analysed, because no call, branch or loop runs them."
    if converter.values.left_empty:
        yield f"{converter.values.left_empty} constants that repeat one value are too large to fill in, and are empty."


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))
