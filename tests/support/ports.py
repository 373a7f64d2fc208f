"""Ways to look at the ops of a loaded graph."""

from graphlaw.formats.ge.writer import to_model
from graphlaw.graph.schema import DataType


def ops_by_graph(graph):
    """{graph name: {node name: OpDef}}"""
    return {each.name: {op.name: op for op in each.op} for each in to_model(graph).graph}


def tensors(descriptors):
    return [(DataType.Name(found.dtype), list(found.shape.dim)) for found in descriptors]


def owner_slots(ops):
    """{Data node: the owner's input that it receives}"""
    return {name: op.attr["_parent_node_index"].i for name, op in ops.items() if op.type == "Data"}


def owner_outputs(ops):
    """The owner's output that each input of the NetOutput becomes."""
    (sink,) = (op for op in ops.values() if op.type == "NetOutput")
    assert all("_parent_node_index" in result.attr for result in sink.input_desc)
    return [result.attr["_parent_node_index"].i for result in sink.input_desc]
