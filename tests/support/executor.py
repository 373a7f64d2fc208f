"""Runs a graph on numpy arrays that are really shared, in a random order. It shares no code with the rules.

Operators compute a hash of their name and inputs, so any change in what one reads spreads to its results.
"""

import random
import zlib

import numpy as np

from support.plain_graph import read_plain

LOOP_ROUNDS = 2


def differences(before, after, schedules=12):
    """The reads that give `after`, on the device, other data than `before` is meant to give them.

    `before` must be free of races: only then does it mean one thing.
    """
    before, after = read_plain(before), read_plain(after)
    found = set()
    for seed in range(schedules):
        meant = execute(before, on_device=False, branches=seed, schedule=seed)
        device = execute(after, on_device=True, branches=seed, schedule=seed + schedules)
        found.update(read for read, data in meant.items() if device.get(read) != data)
    return sorted(found)


def execute(graph, *, on_device, branches, schedule):
    """The data of every read in one step. The two seeds pick the branches and the order."""
    run = Run(read_plain(graph), on_device, branches, random.Random(schedule))
    run.step(run.model.root, {})
    return run.reads


def mix(label, *arrays):
    result = np.arange(1, 5, dtype=np.uint64) * np.uint64(zlib.crc32(label.encode()))
    for array in arrays:
        result = (result ^ (result >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + array
    return result


class Run:
    def __init__(self, model, on_device, branches, rng):
        self.model, self.on_device, self.branches, self.rng = model, on_device, branches, rng
        self.stored = {}  # Variables and constants, which keep their arrays from one round of a loop to the next.
        self.outputs = {}
        self.reads = {}

    def step(self, graph, arguments):
        """Runs a root or one subgraph of a loop, and returns its results."""
        ran = []
        for _ in self.interleave(graph, arguments, ran):
            pass
        results = {}
        for node in ran:
            if node.is_variable or node.is_constant or (node.is_argument and node.graph == graph):
                self.record(f"{node.key} at the end", self.outputs[node, 0])
            if node.type == "NetOutput" and node.graph == graph:
                results = {slot: self.read(node, slot) for slot in node.inputs}
        return results

    def interleave(self, graph, arguments, ran):
        """Yields after each piece of work, so that other nodes can run in the middle of a subgraph."""
        waiting = {node: set(node.predecessors()) for node in self.model.graphs[graph]}
        running = {}
        while waiting or running:
            for node in [node for node, awaited in waiting.items() if not awaited]:
                del waiting[node]
                running[node] = self.run(node, arguments, ran)
            # Mostly the newest or the oldest, since uniform choices seldom let one node lag far behind.
            node = list(running)[self.rng.choice([0, -1, -1, self.rng.randrange(len(running))])]
            if next(running[node], "done") == "done":
                del running[node]
                ran.append(node)
                for awaited in waiting.values():
                    awaited.discard(node)
            yield

    def run(self, node, arguments, ran):
        inputs = {slot: self.outputs[port] for slot, port in node.inputs.items()}
        if node.subgraphs and not node.is_loop:
            results = yield from self.enter(node, inputs, ran)
        else:
            results = self.apply(node, inputs, arguments)
        self.outputs.update(((node, out), array) for out, array in enumerate(results))

    def enter(self, node, inputs, ran):
        if node.is_branching:
            self.read(node, 0)
        graph = random.Random(f"{self.branches} {node.key}").choice(node.subgraphs)
        yield from self.interleave(graph, inputs, ran)
        results = [self.outputs[self.model.result(graph, out)] for out in range(len(node.op.output_desc))]
        return [array.copy() for array in results] if node.is_branching and not self.on_device else results

    def apply(self, node, inputs, arguments):
        if node.is_variable:
            return [self.stored.setdefault(node.name, mix(node.name))]
        if node.is_constant:
            return [self.stored.setdefault(node, mix(node.key))]
        if node.is_argument:
            return [arguments.get(node.parent_index, mix(node.key))]
        if node.is_copy:
            return [inputs[0].copy()]
        if node.passes_on(0):
            for slot in inputs.keys() - {0}:
                self.read(node, slot)
            return [inputs[0]] * len(node.op.output_desc)
        return [] if node.type == "NetOutput" else self.compute(node, inputs)

    def compute(self, node, inputs):
        data = {}
        for slot in self.rng.sample(list(inputs), len(inputs)):
            data[slot] = self.read(node, slot)
            if self.on_device and node.clobbers(slot):
                inputs[slot][:] = self.rng.getrandbits(64)
        if node.is_loop:
            return self.loop(node, data)
        values = [data[slot] for slot in sorted(data)]
        results = [mix(f"{node.key}:{out}", *values) for out in range(len(node.op.output_desc))]
        for slot in filter(node.writes, inputs):
            inputs[slot] = self.writable(inputs[slot])
            if node.type == "HcomBroadcast":
                inputs[slot][:] = results[slot]
            else:
                inputs[slot][:] = data[1] if node.type == "Assign" else mix(f"{node.key} {slot}", *values)
        return [inputs[node.ref_pairs[out]] if out in node.ref_pairs else array for out, array in enumerate(results)]

    def writable(self, array):
        constant = any(array is held for key, held in self.stored.items() if not isinstance(key, str))
        return array.copy() if constant and not self.on_device else array

    def loop(self, node, state):
        condition, body = node.subgraphs
        for _ in range(LOOP_ROUNDS):
            self.step(condition, {slot: array.copy() for slot, array in state.items()})
            state = self.step(body, state)
        return list(state.values())

    def read(self, node, slot):
        return self.record(f"{node.key} input {slot}", self.outputs[node.inputs[slot]])

    def record(self, reader, array):
        self.reads.setdefault(reader, []).append(array.tolist())
        return array.copy()
