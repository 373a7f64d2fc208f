"""Telling that a graph of GE's came from TorchAir."""

from itertools import islice

from graphlaw.formats.torchair import PBTXT
from graphlaw.graph.model import Graph
from graphlaw.graph.options import in_force
from graphlaw.graph.tensors import TORCH_META

NAME = "torchair"

_GRAPH_ATTRS = ("_executor_type", "_input_placements")
_SAMPLE = 1000


def is_from_torchair(graph: Graph) -> bool:
    """A finished graph has attributes for TorchAir's runtime. One dumped earlier has only PyTorch's shapes."""
    if graph.origin.format == PBTXT or all(key in graph.graph_attrs(0) for key in _GRAPH_ATTRS):
        return True
    marked = (graph.ops[node] for node in islice(graph.nodes.data, _SAMPLE) if _may_have_meta(graph, node))
    return any(TORCH_META in tensor.attr for op in marked for tensor in op.output_desc)


def torchair_notes(graph: Graph) -> tuple[str, ...]:
    if in_force(graph):
        return ()
    return (
        "This TorchAir graph came without GE's options, which alone record the results that are written back to "
        "inputs, and the inputs that are donated. None are assumed; give them with --options FILE.json.",
    )


def _may_have_meta(graph: Graph, node: int) -> bool:
    held = graph.ops.held[node]
    return not isinstance(held, bytes) or TORCH_META.encode() in held
