"""The reader of ge_onnx dumps: GE's own nodes and edges, in ONNX's messages."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from graphlaw.errors import GraphlawError
from graphlaw.formats.assembly import PortBudget
from graphlaw.formats.extras import onnx_schema
from graphlaw.formats.ge_onnx.attributes import MISFITS, Attributes
from graphlaw.formats.lines import in_order
from graphlaw.formats.onnx.values import text
from graphlaw.formats.protos import parse_text
from graphlaw.formats.reading import Reading
from graphlaw.graph.attributes import PARENT_INDEX
from graphlaw.graph.schema import GraphDef, ModelDef, OpDef

if TYPE_CHECKING:
    from onnx import GraphProto

_WRAPPER = "subgraph"
_DATA_ENTRY = re.compile(r"(.*):(\d{1,9})", re.DOTALL)
# How GE names the call of a partition that it cuts out of a graph.
_CALL_NAME = re.compile(r"(.*)_PartitionedCall_\d+", re.DOTALL)
_LISTED_NAMES = 5


def read(data: bytes, path: str) -> Reading:
    dump = parse_text(onnx_schema(path).ModelProto, data, path)
    if not dump.HasField("graph"):
        raise GraphlawError(f"{path}: the dump holds no graph; is it truncated?")
    model = ModelDef()
    budget = PortBudget(path)
    graphs = [dump.graph]
    for graph in graphs:
        graphs += [found.g for node in graph.node if node.op_type == _WRAPPER for found in node.attribute]
        _restore_graph(graph, model.graph.add(name=text(graph.name)), budget, path)
    ownerless = _link_subgraphs(model)
    return Reading(model, "ge_onnx", notes=tuple(_notes(model, ownerless)), locate=in_order(data, b"node"))


def _restore_graph(source: GraphProto, graph: GraphDef, budget: PortBudget, path: str) -> None:
    nodes = [node for node in source.node if node.op_type != _WRAPPER]
    # At the lowest dump level there are no attributes, and only the edges tell how many ports a node has.
    outputs_read: Counter[str] = Counter()
    for node in nodes:
        for found in filter(None, map(_DATA_ENTRY.fullmatch, map(text, node.input))):
            outputs_read[found[1]] = max(outputs_read[found[1]], int(found[2]) + 1)
    for node in nodes:
        op = graph.op.add(name=text(node.name), type=text(node.op_type).removeprefix("ge:"), has_out_attr=True)
        op.input.extend(map(text, node.input))
        attributes = Attributes(node.attribute)
        inputs = max(attributes.port_counts["input"], sum(not entry.endswith(":-1") for entry in op.input))
        outputs = max(attributes.port_counts["output"], outputs_read[op.name])
        budget.spend(op.name, max(inputs - len(op.input), outputs))
        try:
            attributes.restore(op, inputs, outputs)
        except MISFITS as error:
            raise GraphlawError(f"{path}: node {op.name!r} has an attribute of the wrong kind: {error}") from None
    # The dump names the nodes of a graph's interface, but not their ports.
    single = {op.name for op in graph.op if len(op.output_desc) == 1}
    graph.input.extend(f"{info.name}:0" for info in source.input if info.name in single)
    graph.output.extend(f"{info.name}:0" for info in source.output if info.name in single)


def _link_subgraphs(model: ModelDef) -> list[str]:
    """Gives a subgraph to the one call that is named after it, and returns the names of the others."""
    calls = defaultdict(list)
    for graph in model.graph:
        for op in graph.op:
            if op.type == "PartitionedCall" and (found := _CALL_NAME.fullmatch(op.name)) and found[1] != graph.name:
                calls[found[1]].append(op)
    ownerless = []
    for graph in model.graph[1:]:
        named = calls[graph.name]
        if len(named) == 1 and _fits(graph, named[0]):
            named[0].subgraph_name.append(graph.name)
        else:
            ownerless.append(graph.name)
    return ownerless


def _fits(graph: GraphDef, call: OpDef) -> bool:
    """Whether the graph says which ports of its owner it uses, and the call has them."""
    slots = [op.attr.get(PARENT_INDEX) for op in graph.op if op.type == "Data"]
    outs = [result.attr.get(PARENT_INDEX) for op in graph.op if op.type == "NetOutput" for result in op.input_desc]
    return all(slot is not None and slot.i < len(call.input_desc) for slot in slots) and all(
        out is not None and out.i < len(call.output_desc) for out in outs
    )


def _notes(model: ModelDef, ownerless: list[str]) -> Iterator[str]:
    yield "A ge_onnx dump has no output names, so an op counts as writing an input only if its type is known to."
    ops = [op for graph in model.graph for op in graph.op]
    if not any(op.attr for op in ops):
        yield "The dump has no attributes, types or shapes (DUMP_GE_GRAPH=3), so findings that rest on them are missed."
    elif not any(attr.HasField("s") for op in ops for attr in op.attr.values()):
        yield "The dump has no string attributes (DUMP_GE_GRAPH=2): kernel libraries and FrameworkOp types are unknown."
    if reusing := sum(len(op.input_desc) > 1 and output.reuse_input for op in ops for output in op.output_desc):
        yield f"{reusing} outputs reuse an input, but the dump does not say which; the first is assumed."
    if linked := len(model.graph) - 1 - len(ownerless):
        yield f"The dump does not record who owns a subgraph. {linked} were given to the calls named after them."
    if ownerless:
        names = ", ".join(map(repr, ownerless[:_LISTED_NAMES])) + (", ..." if ownerless[_LISTED_NAMES:] else "")
        yield (
            f"The owners of {len(ownerless)} subgraphs are unknown ({names}). Each is analysed on its own, "
            "so conflicts across its border are missed; the ge_proto dump of the same stage has the links."
        )
