"""A binary ModelDef as plain nodes, read without graphlaw's loader, and a form in which two results can be compared."""

from collections import Counter, defaultdict

from graphlaw.formats.ge.writer import binary_pieces
from graphlaw.graph.schema import ModelDef

CONTROL = -1
SET_BY_PASSES = (
    "_hccl_fused_group",
    "_ge_attr_op_kernel_lib_name",
    "_node_need_compile",
    "imply_type",
    "no_need_constant_folding",
)


def encoded(graph):
    return b"".join(binary_pieces(graph))


def graphs_in(model):
    """The ops of each graph by name, the root first."""
    return {graph.name: {op.name: op for op in graph.op} for graph in ModelDef.FromString(model).graph}


def sources(op):
    """Each as the node, its output and the slot that it feeds. Both are CONTROL for a control edge."""
    pairs = [entry.rpartition(":")[::2] for entry in op.input]
    data = [pair for pair in pairs if pair[1] != str(CONTROL)]
    waits = {(name, CONTROL, CONTROL) for name, out in pairs if out == str(CONTROL)}
    return waits | {(name, int(out), slot) for slot, (name, out) in enumerate(data) if name}


def shape_of(model, original):
    """Equal for two results that differ only in the order of nodes and in the names of those that `original` lacks.

    A new node goes by what it is, then by that and its neighbours, and so on, once for each new node.
    """
    old = {(graph, name) for graph, ops in graphs_in(original).items() for name in ops}
    ops = {(graph, name): op for graph, each in graphs_in(model).items() for name, op in each.items()}
    links = defaultdict(list)
    for (graph, name), op in ops.items():
        for source, out, slot in sources(op):
            links[graph, name].append(("from", out, slot, (graph, source)))
            links[graph, source].append(("to", out, slot, (graph, name)))
    new = ops.keys() - old
    labels = {node: node[0] if node in new else node for node in ops}

    def described(node):
        return (
            labels[node],
            _traits(ops[node]),
            frozenset(Counter((*how, labels[to]) for *how, to in links[node]).items()),
        )

    for _ in new:
        labels |= {node: hash(described(node)) for node in new}
    return Counter(map(described, ops))


def _traits(op):
    tensors = [
        [(each.dtype, *each.shape.dim, each.layout) for each in side] for side in (op.input_desc, op.output_desc)
    ]
    ports = [
        sorted(zip(op.attr[f"_{side}_name_value"].list.i, op.attr[f"_{side}_name_key"].list.s, strict=True))
        for side in ("input", "output")
    ]
    attributes = {key: str(op.attr[key]) for key in SET_BY_PASSES if key in op.attr}
    return repr((op.type, list(op.subgraph_name), tensors, ports, attributes))
