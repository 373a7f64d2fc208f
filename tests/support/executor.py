"""Runs a graph on memory that is really shared, in a random order. It shares no code with the rules.

Operators compute a hash of their name and inputs, so any change in what one reads spreads to its results. A switch
takes one arm, and the rounds of an `Enter` loop overlap as far as their edges let them. A tensor is a list of cells.
"""

import random
import zlib
from functools import partial

from support.dataflow import Dataflow
from support.identity_pass import deleted_by_ge
from support.operators import COPIES
from support.plain_graph import read_plain


def differences(before, after, schedules=12, *, identity_pass=False):
    """The reads that give `after`, on the device, other data than `before` is meant to give them.

    `before` must be free of races: only then does it mean one thing. With `identity_pass`, GE first deletes the copies
    that it would.
    """
    before, after = read_plain(before), read_plain(after)
    deleted = deleted_by_ge(after) if identity_pass else ()
    found, meant, rng = set(), None, random.Random(0)
    for seed in range(schedules):
        if meant is None or meant.has_chosen:
            meant = Run(before, seed, rng)
        device = Run(after, seed, rng, meant, deleted)
        found.update(read for read, data in meant.reads.items() if device.reads.get(read) != data)
    return sorted({f"{key} {what if isinstance(what, str) else f'input {what}'}" for key, _, what in found})


def execute(graph, *, on_device, branches, schedule):
    """The data of every read in one step. The two seeds pick the branches and the order."""
    model, rng = read_plain(graph), random.Random(schedule)
    meant = Run(model, branches, rng)
    return (Run(model, branches, rng, meant) if on_device else meant).reads


class Cell:
    __slots__ = ("data", "is_constant", "origin")

    def __init__(self, data, origin=None, is_constant=False):
        self.data, self.origin, self.is_constant = data, origin, is_constant

    def comes_from(self, other):
        return self is other or (self.origin is not None and self.origin.comes_from(other))


class Run(Dataflow):
    """One step: as it is meant or, given that run, on the device. Hazards that the meant run has do no harm."""

    def __init__(self, model, branches, rng, meant=None, deleted=()):
        super().__init__(model, rng, rounds=2 + branches % 2)
        self.branches, self.deleted = branches, deleted
        self.meant, self.on_device = meant, meant is not None
        self.stored, self.reads, self.hazards, self.lasting = {}, {}, set(), []
        self.has_chosen = False
        self.labels = model.memo.get(Run) or model.memo.setdefault(
            Run, {n: _label(n.key) for n in model.nodes.values()}
        )
        self.enter(model.root, (), {}, self.finish_step)
        self.drain()
        self.has_chosen |= self.has_looped

    def run(self, scope, node, rounds, inputs, runs):
        path = scope.path + rounds
        if node.does.flow == "Merge":
            self.reads[node.key, path, "arrivals"] = list(inputs)
        if node.does.type not in COPIES and not node.is_assign:
            self.reads[node.key, path, "running"] = runs
        if not runs:
            self.finish(scope, node, rounds, None)
        elif node.subgraphs:
            self.own(node, path, inputs, partial(self.finish, scope, node, rounds))
        else:
            self.finish(scope, node, rounds, self.apply(scope, node, path, inputs))

    def pick(self, count, *reasons):
        self.has_chosen = True
        return hash((self.branches, *reasons)) // 1024 % count

    def tensor(self, node, out, seed, is_constant=False):
        rows = node.does.rows[out] if self.model.has_parts else 1
        return [Cell(hash((seed, out, row)), None, is_constant) for row in range(rows)]

    def variable(self, name, node, out):
        if name not in self.stored:
            self.stored[name] = [Cell(hash((_label(name), row))) for row in range(self.size_of(node, out))]
        return self.stored[name]

    def size_of(self, node, out):
        """A handle's descriptor does not tell the size of its variable."""
        return 1 if not self.model.has_parts else 4 if node.handles else node.does.rows[out]

    def apply(self, scope, node, path, inputs):
        does = node.does
        if does.is_variable or does.is_constant or does.is_argument:
            return [self.source(scope, node, does)]
        if node.key in self.deleted and node.is_copy:
            return [inputs[0]]
        if node.is_copy:
            return [[Cell(cell.data, cell) for cell in inputs[0]]]
        if does.is_result:
            return [inputs]
        if does.is_split:
            size = len(inputs[0])
            return [inputs[0][size * i // does.outputs : size * (i + 1) // does.outputs] for i in range(does.outputs)]
        if does.is_concat:
            return [[cell for tensor in inputs.values() for cell in tensor]]
        return self.compute(node, does, path, inputs)

    def source(self, scope, node, does):
        if does.is_variable:
            tensor = self.variable(node.variable, node, 0)
        elif does.is_constant:
            tensor = self.stored.setdefault(node, self.tensor(node, 0, self.labels[node], is_constant=True))
        elif does.parent_index in scope.arguments:
            return scope.arguments[does.parent_index]
        else:
            tensor = self.tensor(node, 0, self.labels[node])
            if node.owner or node.name in self.model.given_up:
                return tensor
        self.lasting.append((node, tensor))
        return tensor

    def read(self, node, path, inputs, written=()):
        """What a node gets from the inputs that it reads. On the device it may leave garbage in each as it goes."""
        slots = [slot for slot in node.reads if slot in inputs]
        spoiled = [slot for slot in (*node.clobbers, *node.does.reuses.values()) if slot not in written]
        if spoiled and self.on_device:
            self.rng.shuffle(slots)
        data = {}
        for slot in slots:
            data[slot] = tuple([cell.data for cell in inputs[slot]])
            if self.on_device and slot in spoiled:
                self.garble(inputs[slot])
        is_write_back = node.is_assign and (
            all(map(Cell.comes_from, inputs[1], inputs[0])) or self.model.takes_result(node.inputs[0])
        )
        if self.on_device or not is_write_back:
            self.reads.update(((node.key, path, slot), each) for slot, each in data.items())
        return data

    def garble(self, tensor):
        for cell in tensor:
            cell.data = self.rng.getrandbits(60)

    def is_harmful(self, *hazard):
        self.hazards.add(hazard)
        return self.on_device and hazard not in self.meant.hazards

    def compute(self, node, does, path, inputs):
        written = sorted(slot for slot in node.writes(self.deleted) if slot in inputs)
        touched = inputs | {0: _slice(inputs[0], *does.slice)} if does.slice else dict(inputs)
        data = self.read(node, path, touched, written)
        seed = hash((self.labels[node], path, *sorted(data.items())))
        outputs = [self.tensor(node, out, seed) for out in range(does.outputs)]
        for slot in self.rng.sample(written, len(written)) if len(written) > 1 else written:
            if not self.on_device and any(cell.is_constant for cell in inputs[slot]):
                inputs[slot] = [Cell(cell.data) for cell in inputs[slot]]
            target = _slice(inputs[slot], *does.slice) if does.slice else inputs[slot]
            if does.type == "HcomBroadcast":
                value = [cell.data for cell in outputs[slot]]
            else:
                value = data[1] if node.is_assign else [hash((seed, slot, -row)) for row in range(len(target))]
            self.write(node, path, slot, target, value, touched)
        for out, result in enumerate(outputs):
            if out in node.passes:
                outputs[out] = self.hand_on(node, out, path, inputs, data)
            elif does.type == "IdentityN":
                outputs[out] = inputs[out] if node.key in self.deleted else list(map(Cell, data[out]))
            elif does.ref_pairs.get(out) in inputs:
                outputs[out] = inputs[does.ref_pairs[out]]
            elif out in does.lies_in:
                outputs[out] = self.variable(does.lies_in[out], node, out)
                self.write(node, path, None, outputs[out], [cell.data for cell in result], touched)
            elif does.reuses.get(out) in inputs:
                target = inputs[does.reuses[out]]
                outputs[out] = target if self.on_device else [Cell(None) for _ in target]
                _fill(outputs[out], [cell.data for cell in result])
            elif does.type == "HcomBroadcast":
                for cell, origin in zip(result, inputs.get(out, ()), strict=False):
                    cell.origin = origin
        return outputs

    def write(self, node, path, slot, target, value, inputs):
        _fill(target, value)
        for other in () if node.does.is_elementwise else node.reads:
            if other != slot and not set(target).isdisjoint(inputs[other]) and self.is_harmful(node.key, other):
                self.reads[node.key, path, other] = None
                self.garble(target)

    def hand_on(self, node, out, path, inputs, data):
        if node.does.flow == "Switch" and 1 in inputs:
            ends_loop = node.source(1, self.model.copies)[0].does.type == "LoopCond"
            taken = path[-1] < self.rounds if ends_loop else self.pick(2, data[1])
            return inputs[0] if out == taken else None
        slots = [slot for slot in node.passes[out] if slot in inputs]
        return inputs[slots[self.pick(len(slots), self.labels[node], path) if len(slots) > 1 else 0]]

    def results(self, scope):
        """{output of the owner, or slot: tensor}"""
        node = self.model.results.get(scope.graph)
        (inputs,) = scope.outputs.get((node, ())) or [{}]
        return {node.does.result_indexes[slot] if node.owner else slot: tensor for slot, tensor in inputs.items()}

    def own(self, node, path, inputs, then):
        def leave(results):
            made = (self.tensor(node, out, self.labels[node]) for out in range(node.does.outputs))
            then([results.get(out, tensor) for out, tensor in enumerate(made)])

        def leave_branch(scope):
            results = self.results(scope)
            if node.does.is_branching and not self.on_device:
                results |= {out: [Cell(c.data) for c in results[out]] for out in results if out not in node.handles}
            leave(results)

        data = self.read(node, path, inputs)
        if node.does.is_loop:
            self.has_chosen = True
            self.iterate(node, path, inputs | {slot: list(map(Cell, each)) for slot, each in data.items()}, 0, leave)
        else:
            number = self.pick(len(node.subgraphs), self.labels[node], path) if len(node.subgraphs) > 1 else 0
            self.enter(node.subgraphs[number], path, inputs, leave_branch)

    def iterate(self, node, path, carries, number, then):
        if number == self.rounds:
            then(carries)
            return
        (condition, body), inner = node.subgraphs, (*path, number)

        def after_condition(scope):
            self.close(scope, node)
            self.enter(body, inner, carries, after_body)

        def after_body(scope):
            self.iterate(node, path, self.carry_over(node, scope, self.close(scope, node)), number + 1, then)

        tensors = {slot: [Cell(cell.data) for cell in carries[slot]] for slot in carries if slot not in node.handles}
        self.enter(condition, inner, carries | tensors, after_condition)

    def close(self, scope, owner=None):
        """Reads what outlives a run of the root or of a loop's subgraph, and returns its results."""
        results = self.results(scope)
        for node in self.model.graphs[scope.graph] if owner else ():
            if node.does.is_argument and not node.handles and (outputs := scope.outputs.get((node, ()))):
                self.reads[node.key, scope.path, "at the end"] = [cell.data for cell in outputs[0]]
        for out, tensor in results.items():
            if not owner or out not in owner.handles:
                self.reads[self.model.results[scope.graph].key, scope.path, out] = [cell.data for cell in tensor]
        return results

    def carry_over(self, node, scope, results):
        """The device writes each result into the buffer of its carry, so one that lies in another carry is lost."""
        carries = scope.arguments
        following = carries | {out: results[out] for out in node.handles if out in results}
        for out in results.keys() - node.handles:
            following[out] = [Cell(cell.data) for cell in results[out]]
            others = {cell for slot in carries.keys() - {out, *node.handles} for cell in carries[slot]}
            if not others.isdisjoint(results[out]) and self.is_harmful(node.key, out):
                self.garble(following[out])
        return following

    def finish_step(self, scope):
        self.close(scope)
        for node, tensor in self.lasting:
            self.reads[node.key, (), "at the end"] = [cell.data for cell in tensor]


def _label(text):
    return zlib.crc32(text.encode())


def _slice(tensor, start, end):
    return tensor[round(start * len(tensor)) : round(end * len(tensor))]


def _fill(target, value):
    for row, cell in enumerate(target):
        cell.data = value[row] if len(value) == len(target) else hash((row, *value))
