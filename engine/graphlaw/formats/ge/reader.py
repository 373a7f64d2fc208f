"""Readers of GE's own messages."""

from graphlaw.formats import wire
from graphlaw.formats.ge import batches
from graphlaw.formats.lines import in_order
from graphlaw.formats.protos import encode_text
from graphlaw.formats.reading import Reading
from graphlaw.graph.schema import GRAPH_FIELD, GraphDef

BARE_GRAPH = "ge_graphdef"


def read_binary(data: bytes, path: str) -> Reading:
    return Reading(data, "air")


def read_text(data: bytes, path: str) -> Reading:
    return Reading(batches.encode(data, path), "ge_proto", locate=in_order(data, b"op"))


def read_bare_graph(data: bytes, path: str) -> Reading:
    graph = encode_text(GraphDef, data, path)
    return Reading(wire.header(GRAPH_FIELD, len(graph)) + graph, BARE_GRAPH, locate=in_order(data, b"op"))
