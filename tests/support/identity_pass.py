"""Which copies GE's IdentityPass deletes, after its source (identity_pass.cc)."""

from support.sketch import bypassed

MARKS = {"no_need_constant_folding", "_is_inserted_by_cann"}
DELETED_TYPES = {"Identity", "IdentityN", "ReadVariableOp"}
ASSIGN_LIKE = {"Assign", "AssignVariableOp", "AssignAdd", "AssignAddVariableOp", "AssignSub", "AssignSubVariableOp"}


def deleted_by_ge(model):
    """Their keys. Each is judged in turn, on the graph that the earlier deletions leave.

    GE orders the readers of some deleted ReadVariableOps before the next assignment. No repair may count on that.
    """
    if deleted_by_ge in model.memo:
        return model.memo[deleted_by_ge]
    deleted = model.memo[deleted_by_ge] = set()
    for graph, nodes in model.graphs.items():
        ops = model.sketch.graphs[graph]
        for node in nodes:
            if node.does.type in DELETED_TYPES and node.inputs and not MARKS & node.does.attrs:
                named = {op.name: op for op in ops}
                if not _is_kept(named[node.name], named, graph != model.root):
                    deleted.add(node.key)
                    ops = bypassed(ops, named[node.name])
    return deleted


def _is_kept(copy, named, in_subgraph):
    source = named[copy.inputs[0][0]]
    consumers = [op for op in named.values() if any(port and port[0] == copy.name for port in op.inputs)]
    followers = [op for op in named.values() if copy.name in op.controls]
    if source.subgraphs or (in_subgraph and source.does.type == "Data") or (source.does.flow == "Switch" and followers):
        return True
    for consumer in consumers:
        if consumer.subgraphs or (in_subgraph and consumer.does.is_result):
            return True
        if consumer.does.flow != "Merge":
            break  # GE looks no further than the first consumer of another type.
        if copy.controls:
            return True
    assigns = {op.name for op in followers if op.does.type in ASSIGN_LIKE}
    return copy.does.type == "ReadVariableOp" and any(assigns.intersection(op.awaited()) for op in consumers)
