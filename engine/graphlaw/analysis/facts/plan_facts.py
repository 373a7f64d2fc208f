"""The facts of built/facts.dl: the streams and offsets that a build gives to nodes."""

from array import array
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from graphlaw.datalog.keys import narrow
from graphlaw.datalog.symbols import Column
from graphlaw.graph.model import Graph, Ids
from graphlaw.graph.schema import OpDef

PLAN_RELATIONS = {"stream_id": 2, "input_offset": 3, "output_offset": 3, "workspace": 4}
"""The width of each."""


def plan_facts(graph: Graph, nodes: Ids) -> Mapping[str, Sequence[Column]]:
    """Of those nodes. No two ops have the same offsets, so all relations are read together, with one parse for each."""
    cells = {name: array("q") for name in PLAN_RELATIONS}
    streams, inputs, outputs, workspaces = (each.extend for each in cells.values())
    for node in nodes.tolist():
        op = graph.ops[node]
        if op.stream_id:
            streams((node, op.stream_id))
        for slot, offset in zip(_listed_slots(op), op.input_i, strict=False):
            inputs((node, slot, offset))
        for out, offset in enumerate(op.output_i[: len(op.output_desc)]):
            outputs((node, out, offset))
        if op.workspace:
            for i, (offset, size) in enumerate(zip(op.workspace, op.workspace_bytes, strict=False)):
                workspaces((node, i, offset, size))
    return {
        name: [narrow(column.copy()) for column in np.array(cells[name], np.int64).reshape(-1, width).T]
        for name, width in PLAN_RELATIONS.items()
    }


def _listed_slots(op: OpDef) -> Iterable[int]:
    """`input_i` skips the inputs that were not connected when the graph was built."""
    if len(op.input_i) >= len(op.input_desc):
        return range(len(op.input_desc))
    entries = (entry for entry in op.input if not entry.endswith(":-1"))
    return [slot for slot, entry in enumerate(entries) if entry]


def absent_types(graph: Graph) -> list[str]:
    absent = np.ones(len(graph.ops), np.bool_)
    absent[graph.nodes] = False
    return sorted({graph.types[node] for node in np.flatnonzero(absent).tolist()})
