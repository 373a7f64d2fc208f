"""Starts each node once its edges have delivered, in a random order. The rounds of an `Enter` loop may overlap."""

from support.plain_graph import FIRST, LATER


class Scope:
    """One run of one graph."""

    def __init__(self, graph, path, arguments, then):
        self.graph, self.path, self.arguments, self.then = graph, path, arguments, then
        self.outputs = {}  # (node, rounds): its tensors, or None if it is on an arm that was not taken
        self.missing = {}  # (node, rounds): how many of its edges have yet to deliver
        self.busy = 0


class Dataflow:
    """A subclass has `run(scope, node, rounds, inputs, is_on_taken_arm)`, which calls `finish`."""

    def __init__(self, model, rng, rounds):
        self.model, self.rng, self.rounds = model, rng, rounds
        self.ready, self.has_looped = [], False
        if Dataflow not in model.memo:
            model.memo[Dataflow] = _successors(model)
        self.successors = model.memo[Dataflow]

    def drain(self):
        """Each node keeps the rank that it drew when it became ready: uniform choices seldom let one lag far behind."""
        while self.ready:
            task = max(self.ready)
            self.ready.remove(task)
            self.start(*task[1:])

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
                self.has_looped = True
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

    def start(self, scope, node, rounds):
        inputs = {}
        for slot, (producer, out) in node.inputs.items():
            outputs = self.delivered(scope, producer, rounds)
            if outputs and outputs[out] is not None:
                inputs[slot] = outputs[out]
        runs = bool(inputs) if node.does.flow == "Merge" else len(inputs) == len(node.inputs)
        runs = runs and all(self.delivered(scope, other, rounds) is not None for other in node.controls)
        self.run(scope, node, rounds, inputs, runs or node.does.is_trigger)


def _successors(model):
    successors = {node: [] for node in model.nodes.values()}
    for node in successors:
        for other in node.predecessors:
            successors[other].append(node)
    return successors


def _edges_into(node, rounds):
    if node.does.flow != "Merge" or not rounds:
        return len(node.predecessors)
    absent = FIRST if rounds[-1] else LATER
    return len(node.controls) + sum(producer.only_in != absent for producer, _ in node.inputs.values())
