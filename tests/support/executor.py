"""Runs a graph on memory that is really shared, in a random order. It shares no code with the rules.

Operators compute a hash of their name and inputs, so any change in what one reads spreads to its results. A switch
takes one arm, and the rounds of an `Enter` loop overlap as far as their edges let them. A tensor is a list of cells.
"""

import random
import zlib
from functools import partial

from support.identity_pass import deleted_by_ge
from support.operators import COPIES
from support.plain_graph import FIRST, LATER, read_plain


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


class Scope:
    """One run of one graph."""

    def __init__(self, graph, path, arguments, then):
        self.graph, self.path, self.arguments, self.then = graph, path, arguments, then
        self.outputs = {}  # (node, rounds): its tensors, or None if it is on an arm that was not taken
        self.missing = {}  # (node, rounds): how many of its edges have yet to deliver
        self.busy = 0


class Run:
    """One step: as it is meant or, given that run, on the device. Hazards that the meant run has do no harm."""

    def __init__(self, model, branches, rng, meant=None, deleted=()):
        self.model, self.branches, self.rng, self.deleted = model, branches, rng, deleted
        self.meant, self.on_device = meant, meant is not None
        self.rounds = 2 + branches % 2
        self.stored, self.reads, self.hazards, self.lasting = {}, {}, set(), []
        self.has_chosen = False
        if Run not in model.memo:
            model.memo[Run] = _wiring(model)
        self.successors, self.labels = model.memo[Run]
        self.ready = ready = []
        self.enter(model.root, (), {}, self.finish_step)
        # Each node gets a rank as it becomes ready, and keeps it: uniform choices seldom let one lag far behind.
        while ready:
            task = max(ready)
            ready.remove(task)
            self.run(*task[1:])

    def enter(self, graph, path, arguments, then):
        scope = Scope(graph, path, arguments, then)
        for node in self.model.graphs[graph]:
            if not node.predecessors:
                self.offer(scope, node, ())
        if not scope.busy:
            then(scope)

    def offer(self, scope, node, rounds):
        scope.busy += 1
        self.ready.append((self.rng.random() + (not node.reads), scope, node, rounds))

    def finish(self, scope, node, rounds, outputs):
        scope.outputs[node, rounds] = outputs
        for reached in self.reached(node, rounds) if node.does.flow else (rounds,):
            for other in self.successors[node]:
                left = scope.missing.get((other, reached)) or _edges_into(other, reached)
                scope.missing[other, reached] = left - 1
                if left == 1:
                    self.offer(scope, other, reached)
        scope.busy -= 1
        if not scope.busy:
            scope.then(scope)

    def reached(self, node, rounds):
        """The rounds that a node's outputs go to."""
        match node.does.flow:
            case "Enter":
                self.has_chosen = True
                return [(*rounds, number) for number in range(self.rounds + 1 if node.does.is_invariant else 1)]
            case "NextIteration":
                return [(*rounds[:-1], rounds[-1] + 1)] if rounds[-1] < self.rounds else []
            case "Exit":
                return [rounds[:-1]] if rounds[-1] == self.rounds else []
        return [rounds]

    def delivered(self, scope, node, rounds):
        match node.does.flow:
            case "Enter":
                rounds = rounds[:-1] if node.does.is_invariant or not rounds[-1] else None
            case "NextIteration":
                rounds = (*rounds[:-1], rounds[-1] - 1)
            case "Exit":
                rounds = (*rounds, self.rounds)
        return scope.outputs.get((node, rounds))

    def run(self, scope, node, rounds):
        inputs = {}
        for slot, (producer, out) in node.inputs.items():
            outputs = self.delivered(scope, producer, rounds)
            if outputs and outputs[out] is not None:
                inputs[slot] = outputs[out]
        runs = bool(inputs) if node.does.flow == "Merge" else len(inputs) == len(node.inputs)
        runs = runs and all(self.delivered(scope, other, rounds) is not None for other in node.controls)
        path = scope.path + rounds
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
        if node.key in self.deleted:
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
            if self.on_device and slot in spoiled and node.reads:
                self.garble(inputs[slot])
        is_write_back = node.is_assign and all(map(Cell.comes_from, inputs[1], inputs[0]))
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
        for slot in written:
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


def _wiring(model):
    successors = {node: [] for node in model.nodes.values()}
    for node in successors:
        for other in node.predecessors:
            successors[other].append(node)
    return successors, {node: _label(node.key) for node in successors}


def _edges_into(node, rounds):
    if node.does.flow != "Merge" or not rounds:
        return len(node.predecessors)
    absent = FIRST if rounds[-1] else LATER
    return len(node.controls) + sum(producer.only_in != absent for producer, _ in node.inputs.values())


def _slice(tensor, start, end):
    return tensor[round(start * len(tensor)) : round(end * len(tensor))]


def _fill(target, value):
    for row, cell in enumerate(target):
        cell.data = value[row] if len(value) == len(target) else hash((row, *value))
