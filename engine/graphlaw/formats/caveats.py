"""What stands between a graph that graphlaw writes and GE running it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from graphlaw.formats.ge.reader import BARE_GRAPH
from graphlaw.graph.model import Graph
from graphlaw.graph.schema import OpDef

MODEL_FORMATS = ("ge_proto", "air", BARE_GRAPH)
"""The formats that a saved ModelDef holds all of."""

_CONSTANT_TYPES = ("Const", "Constant")
_SAMPLE = 1000
"""Building gives offsets to the whole graph, and a dump drops the values of all constants, so a sample tells."""


def caveats(graph: Graph) -> Iterator[str]:
    """Sentences to show to whoever saves the graph, or a rewrite of it."""
    origin = graph.origin
    if origin.format == "om" or any(any(op.output_i) for op in _sample(graph, graph.nodes.data)):
        yield "this graph is already built: a rewrite leaves its memory offsets and streams stale (advisory only)"
    constants = (node for node in graph.nodes.data if graph.types[node] in _CONSTANT_TYPES)
    if origin.format not in MODEL_FORMATS:
        yield f"the output is advisory only: a graph read from {origin.format} lacks what GE needs to run it"
    elif any("value" not in op.attr for op in _sample(graph, constants)):
        yield "the output is advisory only: its constants have no values"


def _sample(graph: Graph, nodes: Iterable[int]) -> Iterator[OpDef]:
    return (graph.ops[node] for node in islice(nodes, _SAMPLE))
