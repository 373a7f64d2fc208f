"""Which library functions a TensorFlow node runs, and how large the graph grows with one subgraph for each use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from graphlaw.errors import GraphlawError

if TYPE_CHECKING:
    from tensorboard.compat.proto.function_pb2 import FunctionDef
    from tensorboard.compat.proto.node_def_pb2 import NodeDef

MAX_EXPANDED_NODES = 2_000_000
MAX_EXPANDED_BYTES = 2**30

BRANCHES = {
    **dict.fromkeys(("If", "StatelessIf", "_If"), ("then_branch", "else_branch")),
    **dict.fromkeys(("Case", "StatelessCase"), ("branches",)),
}
LOOPS = {**dict.fromkeys(("While", "StatelessWhile", "_While"), ("cond", "body")), "For": ("body",)}
_FUNCTION_ATTRS = BRANCHES | LOOPS | dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall"), ("f",))
GE_OP = "GeOp"
"""The Ascend adapter's wrapper around the part of a graph that goes to GE."""


def callees(node: NodeDef, library: Mapping[str, FunctionDef]) -> list[str]:
    """In the order of GE's subgraphs. A function can also be called by using its name as an op type."""
    if node.op in library:
        return [node.op]
    if node.op == GE_OP:
        # The adapter also dumps graphs without their library.
        name = node.attr["function"].func.name if "function" in node.attr else ""
        passed = sum(not entry.startswith("^") for entry in node.input)
        return [name] if name in library and len(library[name].signature.input_arg) == passed else []
    attrs = [node.attr[key] for key in _FUNCTION_ATTRS.get(node.op, ()) if key in node.attr]
    return [function.name for attr in attrs for function in ([attr.func] if attr.HasField("func") else attr.list.func)]


def argument_slots(node: NodeDef, inputs: int) -> list[int]:
    """The input that each argument of the node's functions receives. `For` passes a counter for its three bounds."""
    if node.op == "For":
        return [0, *range(3, inputs)]
    return list(range(node.op in BRANCHES, inputs))


def used_functions(nodes: Iterable[NodeDef], library: Mapping[str, FunctionDef], path: str) -> set[str]:
    """Those that the nodes run, directly or not. Refuses a library that cannot be expanded, before any of it is."""
    outermost = _calls(nodes, library, path)
    calls: dict[str, list[str]] = {}
    pending = list(outermost)
    while pending:
        if (name := pending.pop()) not in calls:
            calls[name] = _calls(library[name].node_def, library, path)
            pending += calls[name]
    try:
        order = list(TopologicalSorter(calls).static_order())
    except CycleError as error:
        cycle = " -> ".join(map(repr, reversed(error.args[1])))
        raise GraphlawError(f"{path}: a function calls itself, which a GE graph cannot express: {cycle}") from None
    # Each subgraph also has a node for every argument, and one for its results.
    sizes = {name: len(library[name].node_def) + len(library[name].signature.input_arg) + 1 for name in order}
    weights = {name: library[name].ByteSize() for name in order}
    for totals, limit, unit in ((sizes, MAX_EXPANDED_NODES, "nodes"), (weights, MAX_EXPANDED_BYTES, "bytes")):
        for name in order:
            totals[name] = min(totals[name] + sum(totals[callee] for callee in calls[name]), limit + 1)
        if sum(totals[name] for name in outermost) > limit:
            raise GraphlawError(f"{path}: with one subgraph for each use, the functions take over {limit:,} {unit}")
    return set(calls)


def _calls(nodes: Iterable[NodeDef], library: Mapping[str, FunctionDef], path: str) -> list[str]:
    names = []
    for node in nodes:
        for name in callees(node, library):
            if name not in library:
                raise GraphlawError(
                    f"{path}: node {node.name!r} runs the function {name!r}, which is not in the file's library; "
                    "is the file truncated?"
                )
            names.append(name)
    return names
