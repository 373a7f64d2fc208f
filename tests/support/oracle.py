"""The memory model by brute force: every choice of branches, every pair of accesses. It shares no code with the rules.

    violations(before, after) -> sorted sentences, none if the rewrite is sound

Each side is a ModelDef, its text, or a Graph.
"""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import NamedTuple

from support.plain_graph import COPIES, read_plain

END = "the end of the step"


class Write(NamedTuple):
    node: object
    slot: int
    value: str


def violations(before, after):
    before, after = read_plain(before), read_plain(after)
    try:
        old_order, new_order = ancestors(before), ancestors(after)
    except CycleError:
        return ["order: there is a cycle"]
    found = set(changed_nodes(before, after))
    if found:
        return sorted(found)
    found.update(lost_orders(before, after, old_order, new_order))
    for step in before.steps():
        for choice in choices(before, step):
            meant = Reading(before, step, choice, old_order, on_device=False).sights()
            device = Reading(after, step, choice, new_order, on_device=True, known=before.nodes).sights()
            for reader in meant.keys() & device.keys():
                for value in device[reader] - meant[reader]:
                    kind = "clobber" if value.startswith("clobbered") else "value"
                    found.add(f"{kind}: {reader} can see {value}")
    return sorted(found)


def changed_nodes(before, after):
    """Only copies may go."""
    for key, old in before.nodes.items():
        new = after.nodes.get(key)
        if new is None and old.type not in COPIES:
            yield f"node: {key} is gone"
        elif new is not None and new.outline() != old.outline():
            yield f"node: {key} has changed"


def ancestors(model):
    """For each moment, all the moments before it. An owner has two: its start and its end."""
    waits = defaultdict(set)
    for node in model.nodes.values():
        waits[node.start].update(other.end for other in node.predecessors())
        for inner in (inner for graph in node.subgraphs for inner in model.graphs[graph]):
            waits[inner.start].add(node.start)
            waits[node.end].add(inner.end)
        if node.subgraphs:
            waits[node.end].add(node.start)
    result = {}
    for moment in TopologicalSorter(waits).static_order():
        result[moment] = waits[moment].union(*(result[earlier] for earlier in waits[moment]))
    return result


def lost_orders(before, after, old_order, new_order):
    for step in before.steps():
        kept = [node for node in before.within(step) if node.type not in COPIES]
        for first, second in product(kept, kept):
            if first.end in old_order[second.start] and first.end not in new_order[second.start]:
                yield f"order: {first.key} no longer precedes {second.key}"


def choices(model, graph):
    """Every way to pick the branches in and below that graph, as {owner: subgraph}."""
    options = [
        [{node.key: branch, **inner} for branch in node.subgraphs for inner in choices(model, branch)]
        for node in model.graphs[graph]
        if node.subgraphs and not node.is_loop
    ]
    return [{key: branch for part in parts for key, branch in part.items()} for parts in product(*options)]


class Reading:
    """One step of one graph under one choice of branches, as it is meant or as the device runs it."""

    def __init__(self, model, step, choice, order, on_device, known=None):
        self.model, self.step, self.choice, self.order, self.on_device = model, step, choice, order, on_device
        self.known = known or model.nodes
        self.snapshots = {}  # buffer: (the buffer that it is copied from, when)
        self.constants = set()
        self.nodes = list(self.running(step))
        self.writes = defaultdict(list)
        for node in self.nodes:
            for slot in node.inputs:
                self.record_write(node, slot)

    def running(self, graph):
        for node in self.model.graphs[graph]:
            yield node
            if node.key in self.choice:
                yield from self.running(self.choice[node.key])

    def source(self, node, slot):
        return self.buffer(*node.inputs[slot])

    def target(self, node, slot):
        """The buffer that a Writeable input writes."""
        buffer = self.source(node, slot)
        if buffer in self.constants and not self.on_device:
            return self.snapshot(f"{node.key} private {slot}", buffer, node.start)
        return buffer

    def snapshot(self, name, buffer, moment):
        self.snapshots[name] = buffer, moment
        return name

    def buffer(self, node, out):
        """The buffer of that output, named after its first value."""
        own = f"{node.key}:{out}"
        if node.is_variable:
            return f"variable {node.name}"
        if node.is_constant:
            self.constants.add(own)
        elif node.key in self.choice:
            result = self.model.result(self.choice[node.key], out)
            if result and node.is_branching and not self.on_device:
                return self.snapshot(own, self.buffer(*result), node.end)
            if result:
                return self.buffer(*result)
        elif node.is_argument and node.graph != self.step and node.parent_index in node.owner.inputs:
            return self.source(node.owner, node.parent_index)
        elif node.passes_on(out) and 0 in node.inputs:
            return self.source(node, 0)
        elif node.ref_pairs.get(out) in node.inputs:
            return self.target(node, node.ref_pairs[out])
        elif node.is_copy and 0 in node.inputs:
            return self.snapshot(own, self.source(node, 0), node.start)
        return own

    def record_write(self, node, slot):
        if node.key not in self.known and node.written_back():
            if slot == 0:
                broadcast, out = node.written_back()
                self.writes[self.source(node, 0)].append(Write(node, 0, f"written by {broadcast.key}:{out}"))
        elif node.writes(slot):
            self.writes[self.target(node, slot)].append(Write(node, slot, f"written by {node.key}:{slot}"))
        elif node.clobbers(slot) and self.on_device:
            self.writes[self.source(node, slot)].append(Write(node, slot, f"clobbered by {node.key}:{slot}"))

    def precedes(self, first, second):
        return second == END or (first != END and first in self.order[second])

    def sees(self, buffer, moment, slot=None):
        """The values that a read of that buffer at that moment can see."""
        writes = self.writes[buffer]
        own = [write for write in writes if write.node.start == moment]
        others = [write for write in writes if write not in own]
        earlier = [write for write in others if self.precedes(write.node.end, moment)]
        values = {write.value for write in own if write.slot != slot and write.value.startswith("clobbered")}
        for write in others:
            hidden = any(self.precedes(write.node.end, later.node.start) for later in earlier)
            if not hidden and not self.precedes(moment, write.node.start):
                values.add(write.value)
        if not earlier:
            values |= self.sees(*self.snapshots[buffer]) if buffer in self.snapshots else {buffer}
        return values

    def sights(self):
        """What each input, and each buffer that outlives the step, can see."""
        result = {}
        for node in self.nodes:
            if node.is_variable or node.is_constant or (node.is_argument and node.graph == self.step):
                result[f"{node.key} at the end"] = self.sees(self.buffer(node, 0), END)
            for slot in node.inputs:
                if self.is_read(node, slot):
                    moment = END if node.type == "NetOutput" else node.start
                    result[f"{node.key} input {slot}"] = self.sees(self.source(node, slot), moment, slot)
        return result

    def stands_in(self, node):
        """That node writes back what a broadcast no longer writes itself. What it replaces is of no use."""
        broadcast, out = node.written_back() or (None, None)
        return broadcast and out in broadcast.inputs and self.known[broadcast.key].writes(out) > broadcast.writes(out)

    def is_read(self, node, slot):
        if node.key in self.choice:
            return node.is_branching and slot == 0
        if slot == 0 and self.stands_in(node):
            return False
        if node.type == "NetOutput":
            return node.graph == self.step
        return not node.is_copy and not (slot == 0 and node.passes_on(0))
