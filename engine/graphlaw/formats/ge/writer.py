"""From a Graph back to a ModelDef, consistent for GE's loader. What no rewrite touched is written as it was read."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import chain, compress, count, repeat

import numpy as np

from graphlaw.errors import GraphlawError
from graphlaw.formats import wire
from graphlaw.formats.ge import batches
from graphlaw.formats.protos import decode_to_text
from graphlaw.graph.attributes import CONSUMER_ORDER
from graphlaw.graph.model import Graph, members
from graphlaw.graph.ops import HEAVY_BYTES
from graphlaw.graph.schema import OP_FIELD, OP_FIELDS, GraphDef, ModelDef, OpDef, partial_op

_CONSUMER_ORDER = re.compile(re.escape(CONSUMER_ORDER.encode()))
_ShallowOp, _, _ = partial_op(OP_FIELDS)


def to_model(graph: Graph) -> ModelDef:
    return ModelDef.FromString(to_bytes(graph))


def to_bytes(graph: Graph) -> bytes:
    return b"".join(binary_pieces(graph))


def to_text(graph: Graph, *, bare: bool = False) -> bytes:
    """The ModelDef as text or, if bare, its root GraphDef."""
    if bare:
        text = decode_to_text(GraphDef, b"".join(next(_graphs(graph))))
    else:
        head, graphs = next(binary_pieces(graph)), [*_graphs(graph)]
        if sum(len(piece) for pieces in graphs for piece in pieces) > batches.BINARY_BYTES:
            text = batches.decode(head, [(pieces[0], pieces[2::2]) for pieces in graphs])
        else:
            text = decode_to_text(ModelDef, b"".join(chain([head], *map(batches.as_graph, graphs))))
    if unknown := re.search(rb"\n *+(\d+)", text):
        raise GraphlawError(
            f"{graph.origin.path}: field number {int(unknown[1])} is newer than graphlaw's schema, so text "
            "cannot hold it; save the graph as .air"
        )
    return text


def binary_pieces(graph: Graph) -> Iterator[bytes]:
    """The encoded ModelDef. The graphs come last, so that a copy cut short anywhere fails to load."""
    head = deepcopy(graph.shell)
    head.ClearField("graph")
    yield head.SerializeToString(deterministic=True)
    for pieces in _graphs(graph):
        yield from batches.as_graph(pieces)


def _graphs(graph: Graph) -> Iterator[list[bytes]]:
    """Each encoded GraphDef, in pieces: all but its ops, and then each op after its header."""
    encoded = _encoded_ops(graph)
    for shell, nodes in zip(graph.shell.graph, members(graph), strict=True):
        head = deepcopy(shell)
        for entries in (head.input, head.output):
            entries[:] = listed_ports(entries, graph, nodes)
        pieces = [head.SerializeToString(deterministic=True)] * (1 + 2 * len(nodes))
        pieces[2::2] = ops = [*map(encoded.__getitem__, nodes)]
        pieces[1::2] = map(wire.header, repeat(OP_FIELD), map(len, ops))
        yield pieces


def listed_ports(entries: Sequence[str], graph: Graph, nodes: list[int]) -> list[str]:
    """The `input` or `output` entries of a GraphDef with those nodes, less the entries of nodes that are gone."""
    present = {graph.names[node] for node in nodes} if entries else set()
    return [entry for entry in entries if ":" not in entry or entry.rpartition(":")[0] in present]


def _encoded_ops(graph: Graph) -> list[bytes]:
    """By node number. Once any edge has changed, a recorded order of consumers no longer holds."""
    encoded = graph.ops.all_encoded(graph.nodes)
    inputs = _new_inputs(graph)
    if graph.rewired.any() or len(graph.nodes) < len(graph.ops):
        for node in _may_record_consumers(graph, encoded):
            if CONSUMER_ORDER in (op := OpDef.FromString(encoded[node])).attr:
                del op.attr[CONSUMER_ORDER]
            encoded[node] = op.SerializeToString(deterministic=True)
    for node, (sources, awaited) in inputs.items():
        shallow = _ShallowOp.FromString(encoded[node])
        shallow.ClearField("input")
        shallow.input.extend([*map(sources.get, range(len(shallow.input_desc)), repeat("")), *awaited])
        encoded[node] = shallow.SerializeToString()
    return encoded


def _may_record_consumers(graph: Graph, encoded: list[bytes]) -> set[int]:
    """An op with weights is asked for the attribute, so that they are not searched."""
    light = compress(count(), map(_CONSUMER_ORDER.search, encoded, repeat(0), repeat(HEAVY_BYTES)))
    heavy = compress(count(), map(HEAVY_BYTES.__le__, map(len, encoded)))
    return {*light, *(node for node in heavy if CONSUMER_ORDER in graph.ops[node].attr)}


def _new_inputs(graph: Graph) -> dict[int, tuple[dict[int, str], list[str]]]:
    """For each rewired node, the entry of each connected input, and those of its control edges."""
    names, rewired = graph.names, np.zeros_like(graph.rewired)
    rewired[graph.nodes] = graph.rewired[graph.nodes]
    inputs: dict[int, tuple[dict[int, str], list[str]]] = {node: ({}, []) for node in np.flatnonzero(rewired).tolist()}
    stale = rewired[graph.edges.dst]
    for src, out, dst, slot in zip(*(column[stale].tolist() for column in graph.edges), strict=True):
        inputs[dst][0][slot] = f"{names[src]}:{out}"
    stale = rewired[graph.controls.dst]
    for src, dst in zip(*(column[stale].tolist() for column in graph.controls), strict=True):
        inputs[dst][1].append(f"{names[src]}:-1")
    return inputs
