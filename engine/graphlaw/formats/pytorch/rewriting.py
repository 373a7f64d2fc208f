"""Taking the copies and write-backs that a rewrite removed out of the FX graph that was read."""

from __future__ import annotations

import operator
from collections.abc import Collection
from typing import Any

import torch
from torch._prims_common import clone_preserve_strides
from torch.fx.node import map_aggregate

from graphlaw.formats.pytorch.fx import Program, Step, Value

aten = torch.ops.aten


def without(program: Program, graph: Any, removed: Collection[str]) -> Any:
    """A new graph in which each removed call is its first argument.

    A node that loses nothing stays as it was written. One that does is replaced by the rest of its calls.
    """
    writer = _Writer(program)
    for node in graph.nodes:
        steps = program.steps.get(node, ())
        if any(step.name in removed for step in steps):
            for step in steps:
                writer.make(step, node, step.name in removed)
            writer.nodes[node] = map_aggregate(program.values[node], writer.node_of)
        elif node.target is operator.getitem and isinstance(source := writer.nodes.get(node.args[0]), list | tuple):
            writer.nodes[node] = source[node.args[1]]
        else:
            writer.keep(node)
    writer.graph.set_codegen(graph._codegen)
    return writer.graph


class _Writer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.graph = torch.fx.Graph()
        self.nodes: dict[Any, Any] = {}
        self._places: dict[Value, tuple[Any, tuple[int, ...]]] = {}
        """The new node that gives each value, and where in its result."""

    def keep(self, node: Any) -> None:
        self.nodes[node] = new = self.graph.node_copy(node, self.nodes.__getitem__)
        self._locate(self.program.values.get(node), new)

    def make(self, step: Step, node: Any, removed: bool) -> None:
        args, kwargs = map_aggregate((tuple(step.args), dict(step.kwargs)), self.node_of)
        if removed:
            self._locate(step.result, args[0] if args else kwargs[step.target._schema.arguments[0].name])
            return
        target = step.target
        if target is clone_preserve_strides and step.result.layout.whole:
            target = aten.clone.default
        name = node.name if step.name == node.name else None
        new = self.graph.create_node("call_function", target, tuple(args), dict(kwargs), name)
        new.meta = {key: value for key, value in node.meta.items() if key not in ("tensor_meta", "original_aten")}
        new.meta["val"] = map_aggregate(step.result, lambda leaf: leaf and leaf.fake)
        self._locate(step.result, new)

    def node_of(self, leaf: Any) -> Any:
        if not isinstance(leaf, Value):
            return leaf
        node, path = self._places[leaf]
        for place in path:
            outer, node = node, self.graph.call_function(operator.getitem, (node, place))
            node.meta = {**outer.meta, "val": outer.meta["val"][place]} if "val" in outer.meta else {}
        self._places[leaf] = node, ()
        return node

    def _locate(self, result: Any, node: Any, path: tuple[int, ...] = ()) -> None:
        if isinstance(result, Value):
            self._places[result] = node, path
        elif isinstance(result, list | tuple):
            for place, item in enumerate(result):
                self._locate(item, node, (*path, place))
