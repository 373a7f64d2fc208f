"""Adding nodes and setting attributes: the actions that make or change ops."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np

from graphlaw.errors import GraphlawError
from graphlaw.graph.attributes import PARENT_INDEX, set_value
from graphlaw.graph.model import Graph
from graphlaw.graph.ops import NO_KIND, Ops
from graphlaw.graph.schema import OpDef, TensorDescriptor
from graphlaw.rewrite.naming import new_names
from graphlaw.rewrite.request import Conflict, Request
from graphlaw.rewrite.settings import Asked, Target, assign, by_target

_LARGEST_ID = np.iinfo(np.int64).max

_Draft = tuple[int, OpDef, int | bytes]
"""A node, its op before any setting, and that op's kind or outline."""


class Nodes:
    """`graph` is the request's, with the new nodes added but not yet connected, and with all attributes set."""

    def __init__(self, request: Request) -> None:
        self._request = request
        old = request.graph
        self._names = new_names(request)
        self._numbers = {node: number for number, node in enumerate(self._names, len(old.ops))}
        self._inputs, self._outputs = self._ports("add_input"), self._ports("add_output")
        self._patterns = self._follow_likes()
        self._cleared: defaultdict[int, list[str]] = defaultdict(list)
        for node, key in request.rows["clear_tensor_attr"]:
            self._cleared[node].append(key)
        self.graph = self._extended(old)

    def number(self, node: int) -> int:
        return node if node >= 0 else self._numbers[node]

    def input_count(self, node: int) -> int:
        return len(self._inputs.get(node, ()) if node < 0 else self.graph.ops[node].input_desc)

    def output_count(self, node: int) -> int:
        return len(self._outputs.get(node, ()) if node < 0 else self.graph.ops[node].output_desc)

    def _ports(self, action: str) -> dict[int, tuple[str, ...]]:
        named: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
        for node, port, name in self._request.rows[action]:
            named[node].append((port, name))
        names = {}
        for node, pairs in named.items():
            ports, names[node] = zip(*sorted(pairs), strict=True)
            if node >= 0 or ports != tuple(range(len(set(names[node])))):
                fault = (
                    "is not new" if node >= 0 else "needs ports numbered from 0 without gaps, each with its own name"
                )
                culprits = [(action, (node, *pair)) for pair in pairs]
                raise Conflict(f"{self._request.name(node)} is given ports, but {fault}", culprits)
        return names

    def _follow_likes(self) -> dict[int, tuple[int, int]]:
        """For each new node, the old node and output that it is like, perhaps by way of other new nodes."""
        added = self._request.added
        patterns: dict[int, tuple[int, int]] = {}
        for node in added:
            trail: dict[int, None] = {}
            while node < 0 and node not in patterns:
                if node in trail:
                    culprits = [("add_node", added[other]) for other in trail]
                    raise Conflict(f"{self._request.name(node)} is to be like itself", culprits)
                trail[node] = None
                pattern = added[node][3:]
                node = pattern[0]
            patterns.update(dict.fromkeys(trail, patterns[node] if node < 0 else pattern))
        return patterns

    def _extended(self, old: Graph) -> Graph:
        ids = _unused_ids(old, len(self._names))
        ops: dict[int, bytes] = {}
        alike: defaultdict[Hashable, list[int]] = defaultdict(list)
        settings: defaultdict[int, list[tuple[Target, Asked]]] = defaultdict(list)
        for target, asked in by_target(self._request.rows).items():
            settings[target.node].append((target, asked))
        changed = (node for node in {**settings, **self._cleared} if node >= 0)
        # One at a time, since a parsed op is large.
        for node, op, origin in chain(self._new_ops(ids), _editable(old.ops, changed)):
            own, cleared = settings.get(node, ()), self._cleared.get(node, ())
            for target, asked in own:
                try:
                    assign(op, target, asked)
                except GraphlawError as fault:
                    raise Conflict(f"{target} of {self._request.name(node)} {fault}", asked) from None
            if cleared and node >= 0:
                _clear((*op.input_desc, *op.output_desc), cleared)
            ops[self.number(node)] = op.SerializeToString(deterministic=True)
            if origin != NO_KIND:
                done = [(action, row[1:]) for _, asked in own for action, row in asked]
                alike[origin, *done, *cleared].append(self.number(node))
        if not ops:
            return old
        likes = [self._patterns[node][0] for node in self._names]
        return replace(
            old,
            ops=old.ops.updated(ops, alike.values()),
            names=[*old.names, *self._names.values()],
            types=[*old.types, *(self._request.added[node][1] for node in self._names)],
            ids=np.concatenate([old.ids, np.array(ids, np.int64)]),
            graph_of=np.concatenate([old.graph_of, old.graph_of[likes]]),
            rewired=np.concatenate([old.rewired, np.ones(len(likes), np.bool_)]),
            loops_back=np.concatenate([old.loops_back, np.zeros(len(likes), np.bool_)]),
            nodes=np.concatenate([old.nodes, np.fromiter(self._numbers.values(), np.int32)]),
        )

    def _new_ops(self, ids: list[int]) -> Iterator[_Draft]:
        # Copies are mostly alike, and are ordered by name, which keeps those of one producer together.
        body, pattern_op = lru_cache(_body), lru_cache(self._request.graph.ops.__getitem__)
        for (node, name), op_id in zip(self._names.items(), ids, strict=True):
            row, (like, out) = self._request.added[node], self._patterns[node]
            inputs, outputs, tensor = self._inputs.get(node, ()), self._outputs.get(node, ()), b""
            if inputs or outputs:
                if not 0 <= out < len(tensors := pattern_op(like).output_desc):
                    name_of = self._request.name
                    message = f"{name_of(node)} is to be like output {out} of {name_of(like)}, which does not exist"
                    raise Conflict(message, [("add_node", row)])
                tensor = tensors[out].SerializeToString()
            op = OpDef.FromString(outline := body(row[1], tensor, inputs, outputs, tuple(self._cleared.get(node, ()))))
            op.name, op.id = name, op_id
            yield node, op, outline


def _editable(ops: Ops, nodes: Iterable[int]) -> Iterator[_Draft]:
    kinds = ops.kinds.data
    return ((node, ops.editable(node), kinds[node]) for node in nodes)


def _unused_ids(graph: Graph, count: int) -> list[int]:
    first = int(graph.ids.max(initial=-1)) + 1
    if first + count <= _LARGEST_ID:
        return list(range(first, first + count))
    return list(np.setdiff1d(np.arange(len(graph.ids) + count), graph.ids)[:count].tolist())


def _body(
    op_type: str, tensor: bytes, inputs: tuple[str, ...], outputs: tuple[str, ...], cleared: tuple[str, ...]
) -> bytes:
    """A new op without its name and id."""
    op = OpDef(type=op_type, has_out_attr=True)
    for side, names, descriptors in (("input", inputs, op.input_desc), ("output", outputs, op.output_desc)):
        for name in names:
            descriptor = descriptors.add()
            descriptor.MergeFromString(tensor)
            if descriptor.name:
                descriptor.name = name
        _clear(descriptors, (PARENT_INDEX, *cleared))
        if names:
            ports = sorted(range(len(names)), key=names.__getitem__)
            set_value(op.attr[f"_{side}_name_key"], [names[port].encode() for port in ports])
            set_value(op.attr[f"_{side}_name_value"], ports)
    return op.SerializeToString()


def _clear(descriptors: Iterable[TensorDescriptor], keys: Iterable[str]) -> None:
    for descriptor in descriptors:
        for key in keys:
            if key in descriptor.attr:
                del descriptor.attr[key]
            if key in descriptor.DESCRIPTOR.fields_by_name:
                descriptor.ClearField(key)
