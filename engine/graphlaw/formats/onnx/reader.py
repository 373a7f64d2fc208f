"""The reader of ONNX models. Protobuf's own limit on nesting bounds the recursion into subgraphs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from graphlaw.errors import GraphlawError
from graphlaw.formats.assembly import Assembly, Port
from graphlaw.formats.extras import onnx_schema
from graphlaw.formats.lines import lines_of
from graphlaw.formats.onnx.values import attribute_value, constant_tensor, declared_tensor, stored_tensor, text
from graphlaw.formats.protos import parse_binary, parse_text
from graphlaw.formats.reading import Reading
from graphlaw.formats.tensors import Tensor, set_tensor
from graphlaw.graph.attributes import set_value
from graphlaw.graph.hints import name_hint
from graphlaw.graph.model import Counts
from graphlaw.graph.schema import OpDef
from graphlaw.graph.sources import Sources

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, NodeProto

# GE has a Scatter too, but that one writes its input.
_GE_TYPES = {
    "Constant": "Const",
    "Scatter": "ScatterElements",
    "Loop": "While",
    "Scan": "While",
    "SequenceMap": "While",
}


def read_binary(data: bytes, path: str) -> Reading:
    return _read(parse_binary(onnx_schema(path).ModelProto, data, path), path)


def read_text(data: bytes, path: str) -> Reading:
    reading = _read(parse_text(onnx_schema(path).ModelProto, data, path), path)
    return replace(reading, locate=partial(_lines, data))


def _lines(data: bytes, sources: Sources) -> list[int]:
    """The text nests graphs, and so has its nodes in another order. Only a name that occurs once is certain."""
    names = ["" if made_up else name for name, made_up in zip(sources.names, sources.made_up.tolist(), strict=True)]
    distinct = list(set(names) - {""})
    lines = dict(zip(distinct, lines_of(data, b"node", distinct), strict=True))
    return [lines.get(name, 0) for name in names]


def _read(model: ModelProto, path: str) -> Reading:
    if not model.graph.node and not model.graph.output:
        raise GraphlawError(f"{path}: the ONNX model holds no graph; is it truncated?")
    assembly = Assembly(path)
    root = _Scope(assembly, model.graph)
    root.convert_root()
    producers = {text(value): port.node for value, port in root.ports.items() if value}
    graphs = list(_all_graphs(model.graph))
    nodes = [node for graph in graphs for node in graph.node]
    counts = Counts(len(nodes), sum(bool(name) for node in nodes for name in node.input), 0, len(graphs) - 1)
    notes = tuple(_notes(model, graphs))
    return Reading(assembly.model, "onnx", counts, notes, producers=producers, trace=assembly.trace())


def _notes(model: ModelProto, graphs: list[GraphProto]) -> Iterator[str]:
    yield "This is the model before GE compiles it. Types and shapes are known only where the file declares them."
    if model.functions:
        yield f"The bodies of the model's {len(model.functions)} functions are not read; a call is a plain node."
    if external := sum(bool(stored.external_data) for graph in graphs for stored in graph.initializer):
        yield f"The values of {external} initializers lie in other files, and are not read."


class _Scope:
    """One ONNX graph on its way to a GraphDef, with the port behind each of its value names."""

    def __init__(self, assembly: Assembly, graph: GraphProto) -> None:
        self.source = graph
        self.draft = assembly.add_graph(text(graph.name) or "graph", (text(node.name) for node in graph.node))
        self.declared = {info.name: declared_tensor(info) for info in (*graph.value_info, *graph.output)}
        self.ports: dict[str, Port] = {}

    def convert_root(self) -> None:
        for name, tensor in _parameters(self.source):
            self.ports[name] = self.draft.add_input(text(name), tensor, None)
        results = self._convert_body()
        self.draft.graph.output.extend(map(str, results))
        self.draft.add_results(results, ())
        self.draft.finish()

    def convert_subgraph(self, parameters: Sequence[tuple[str, Tensor, int]], owner_outputs: Sequence[int]) -> None:
        for name, tensor, slot in parameters:
            port = self.draft.add_input(text(name), tensor, slot)
            self.ports.setdefault(name, port)
        self.draft.add_results(self._convert_body(), owner_outputs)
        self.draft.finish()

    def _convert_body(self) -> list[Port]:
        for stored in self.source.initializer:
            self._add_initializer(stored.name, *stored_tensor(stored))
        for sparse in self.source.sparse_initializer:
            self._add_initializer(
                sparse.values.name, Tensor(stored_tensor(sparse.values)[0].dtype, (*sparse.dims,)), b""
            )
        nodes = list(zip(self._node_names(), self.source.node, strict=True))
        # A value is read from its latest definition so far or, in a file that is not sorted, from its first.
        for name, node in nodes:
            for out, value in enumerate(node.output):
                self.ports.setdefault(value, Port(name, out))
        for name, node in nodes:
            self._add_node(name, node)
            self.ports.update((value, Port(name, out)) for out, value in enumerate(node.output))
        return [self._port(info.name, "Node_Output") for info in self.source.output]

    def _add_initializer(self, value: str, tensor: Tensor, data: bytes) -> None:
        name = text(value)
        op = self.draft.add(self.draft.names.fresh(name), "Const", outputs=[tensor], source_name=name, made_up=True)
        set_tensor(op.attr["value"], tensor, data)
        self.ports[value] = Port(op.name, 0)

    def _node_names(self) -> Iterator[str]:
        """A node with no name is named after its first output."""
        seen = {""}
        for node in self.source.node:
            name = text(node.name)
            wish = name or text(next(filter(None, node.output), node.op_type))
            yield self.draft.names.fresh(wish) if name in seen else name
            seen.add(name)

    def _add_node(self, name: str, node: NodeProto) -> None:
        inputs = [self._port(value, name) if value else None for value in node.input]
        outputs = _constant_outputs(node) or [self.declared.get(value, Tensor()) for value in node.output]
        op_type = text(node.op_type)
        subgraphs = self._convert_subgraphs(name, node, inputs, outputs)
        op = self.draft.add(name, _GE_TYPES.get(op_type, op_type), inputs, outputs, source_name=text(node.name))
        if op.type != op_type:
            op.attr["original_type"].s = op_type.encode()
        if subgraphs:
            # The first subgraph of a While is its condition, and ONNX has none.
            op.subgraph_name.extend(["", *subgraphs] if op.type == "While" else subgraphs)
        if op_type == "Identity" and outputs and inputs and inputs[0]:
            self.draft.inherit(Port(name, 0), inputs[0])
        _copy_attributes(node, op)

    def _convert_subgraphs(
        self, name: str, node: NodeProto, inputs: list[Port | None], outputs: list[Tensor]
    ) -> list[str]:
        """Their names. What they capture is appended to `inputs` and, as in GE, each of them receives all of it."""
        bodies = _bodies(node)
        if not bodies:
            return []
        inputs += [None] * (max(len(_parameters(body)) for body in bodies) - len(inputs))
        explicit = len(inputs)
        captured = []
        for value in sorted(set().union(*map(_captures, bodies)), key=text):
            port = self._port(value, name)
            captured.append((value, self.draft.tensor(port), len(inputs)))
            inputs.append(port)
        names = []
        for body in bodies:
            own = _parameters(body)
            parameters = [(*parameter, slot) for slot, parameter in enumerate(own, explicit - len(own))]
            owner_outputs = list(range(len(body.output)))
            if node.op_type == "Loop":
                # The body's first result is the condition. It goes to an extra output, after the node's own.
                owner_outputs = owner_outputs[-1:] + owner_outputs[:-1]
            outputs += [Tensor()] * (len(owner_outputs) - len(outputs))
            scope = _Scope(self.draft.assembly, body)
            scope.convert_subgraph(parameters + captured, owner_outputs)
            names.append(scope.draft.graph.name)
        return names

    def _port(self, value: str, reader: str) -> Port:
        if value not in self.ports:
            hint = name_hint(text(value), map(text, self.ports))
            raise self.draft.refusal(reader, f"reads the value {text(value)!r}, which nothing defines{hint}")
        return self.ports[value]


def _constant_outputs(node: NodeProto) -> list[Tensor]:
    constants = map(constant_tensor, node.attribute) if node.op_type == "Constant" else ()
    return [tensor for tensor, _ in filter(None, constants)]


def _copy_attributes(node: NodeProto, op: OpDef) -> None:
    for attribute in node.attribute:
        if node.op_type == "Constant" and (constant := constant_tensor(attribute)):
            set_tensor(op.attr["value"], *constant)
        elif attribute.HasField("t"):
            set_tensor(op.attr[text(attribute.name)], *stored_tensor(attribute.t))
        elif (value := attribute_value(attribute)) is not None:
            set_value(op.attr[text(attribute.name)], value)


def _initialized(graph: GraphProto) -> set[str]:
    return {stored.name for stored in graph.initializer} | {sparse.values.name for sparse in graph.sparse_initializer}


def _parameters(graph: GraphProto) -> list[tuple[str, Tensor]]:
    """The inputs, less the initializers that older models list among them."""
    initialized = _initialized(graph)
    return [(info.name, declared_tensor(info)) for info in graph.input if info.name not in initialized]


def _bodies(node: NodeProto) -> list[GraphProto]:
    """The node's subgraphs, with `then` before `else`."""
    attributes = sorted(node.attribute, key=lambda attribute: attribute.name == "else_branch")
    return [body for found in attributes for body in ([found.g] if found.HasField("g") else found.graphs)]


def _captures(graph: GraphProto) -> set[str]:
    """The values of enclosing graphs that are read in this graph or below it."""
    read = {info.name for info in graph.output}
    defined = {"", *_initialized(graph), *(info.name for info in graph.input)}
    for node in graph.node:
        read.update(node.input, *map(_captures, _bodies(node)))
        defined.update(node.output)
    return read - defined


def _all_graphs(graph: GraphProto) -> Iterator[GraphProto]:
    yield graph
    for node in graph.node:
        for body in _bodies(node):
            yield from _all_graphs(body)
