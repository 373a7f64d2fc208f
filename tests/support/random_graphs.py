"""Seeded random graphs, rich in shared memory, written in the graph notation."""

import random
from collections import defaultdict
from itertools import count
from typing import NamedTuple


class Value(NamedTuple):
    port: str
    buffer: str
    """As the author means it. Its first word is "const" for a constant's."""
    is_variable: bool = False


def random_graph(seed, races=0.0, size=9):
    """Control edges order each write against the other accesses of its buffer, bar a share of `races` of them."""
    scope = Scope(random.Random(seed), count(), races, depth=0, step=0)
    scope.grow(size)
    scope.finish(scope.rng.sample(scope.values, min(3, len(scope.values))))
    return "\n".join(scope.lines) + "\n"


class Scope:
    """One graph that is being written."""

    def __init__(self, rng, numbers, races, depth, step):
        self.rng, self.numbers, self.races, self.depth, self.step = rng, numbers, races, depth, step
        self.lines, self.names, self.values = [], [], []
        self.accesses = defaultdict(list)  # buffer: [(node, whether it writes)]

    def grow(self, size):
        moves = {self.compute: 3, self.copy: 5, self.view: 1.5, self.update: 4, self.collective: 3, self.broadcast: 1}
        if self.depth < 2:
            moves |= {self.call: 1, self.branch: 1.5, self.loop: 0.4}
        for move in self.rng.choices(list(moves), list(moves.values()), k=size):
            move()

    def add(self, op, inputs, *, reads=None, writes=(), outputs="", bodies=""):
        name = f"{op.lower()}{next(self.numbers)}"
        reads = [value.buffer for value in inputs] if reads is None else reads
        touched = dict.fromkeys(reads, False) | {buffer: not buffer.startswith("const") for buffer in writes}
        waits = {
            node
            for buffer, writing in touched.items()
            for node, wrote in self.accesses[buffer]
            if (writing or wrote) and self.rng.random() >= self.races
        }
        if self.names and self.rng.random() < 0.15:
            waits.add(self.rng.choice(self.names))
        for buffer, writing in touched.items():
            self.accesses[buffer].append((name, writing))
        after = f" after {', '.join(sorted(waits))}" if waits else ""
        self.lines.append(f"{name} = {op}({', '.join(value.port for value in inputs)}){outputs}{after}{bodies}")
        self.names.append(name)
        return name

    def offer(self, port, buffer=None, is_variable=False):
        self.values.append(Value(port, buffer or port, is_variable))
        return self.values[-1]

    def pick(self):
        if self.values and self.rng.random() < 0.8:
            return self.rng.choice(self.values[-6:])
        kind = self.rng.choice(["Variable", "Variable", "Const", "Const" if self.depth else "Data"])
        if kind != "Variable":
            return self.offer(self.add(kind, []))
        # Few names, so that a branch and the graph around it often mean the same variable.
        name = f"var{self.step}_{self.rng.randrange(3)}"
        if name not in self.names:
            self.lines.append(f"{name} = Variable()")
            self.names.append(name)
        return self.offer(name, is_variable=True)

    def picks(self, *counts):
        return [self.pick() for _ in range(self.rng.choice(counts))]

    def compute(self):
        inputs = self.picks(1, 2)
        self.offer(self.add("Relu" if len(inputs) == 1 else "Add", inputs))

    def copy(self):
        self.offer(self.add("Identity", [self.pick()]))

    def view(self):
        source = self.pick()
        if self.rng.random() < 0.6:
            self.offer(self.add("Squeeze", [source], reads=[]), source.buffer)
        else:
            flag = self.pick()
            self.offer(
                self.add("Switch", [source, flag], reads=[flag.buffer], outputs=" -> _, _") + ":1", source.buffer
            )

    def update(self):
        op, written, read = self.rng.choice([("Assign", 1, 1), ("AssignAdd", 1, 1), ("ApplyMomentum", 2, 1)])
        inputs = self.picks(written + read)
        if written == 2 and inputs[0].buffer == inputs[1].buffer and self.rng.random() >= self.races:
            op, written, inputs = "AssignAdd", 1, inputs[1:]  # It would race with itself.
        name = self.add(op, inputs, writes=[value.buffer for value in inputs[:written]])
        self.offer(name, None if inputs[0].buffer.startswith("const") else inputs[0].buffer)

    def collective(self):
        inputs = self.picks(1, 1, 2)
        self.offer(self.add(self.rng.choice(["HcomAllReduce", "HcomAllGather"]), inputs))

    def broadcast(self):
        inputs = self.picks(1, 2)
        if len({value.buffer for value in inputs}) < len(inputs):
            inputs.pop()
        written = [value.buffer for value in inputs if value.is_variable]
        outputs = f" -> {', '.join('_' * len(inputs))}"
        self.offer(
            self.add("HcomBroadcast", inputs, writes=written, outputs=outputs, bodies=" with continuous_input=true")
        )

    def call(self):
        inputs = self.picks(1, 2)
        body, results = self.subgraph(inputs, self.rng.choice([1, 2]), self.step)
        name = self.owner("PartitionedCall", inputs, [], [body], len(results))
        for out, result in enumerate(results):
            self.offer(f"{name}:{out}", result.buffer)

    def branch(self):
        op, branches = self.rng.choice([("If", 2), ("If", 2), ("Case", 3)])
        selector, inputs, outputs = self.pick(), self.picks(1, 2), self.rng.choice([1, 2])
        bodies = [self.subgraph(inputs, outputs, self.step) for _ in range(branches)]
        snapshots = [result for _, results in bodies for result in results]
        name = self.owner(op, [selector, *inputs], [selector, *snapshots], [body for body, _ in bodies], outputs)
        for out in range(outputs):
            self.offer(f"{name}:{out}")

    def loop(self):
        inputs = self.picks(1)
        bodies = [self.subgraph([None], 1, next(self.numbers) + 1)[0] for _ in ("condition", "body")]
        self.offer(self.add("While", inputs, bodies="".join(body.text() for body in bodies)))

    def subgraph(self, arguments, results, step):
        inner = Scope(self.rng, self.numbers, self.races, self.depth + 1, step)
        for argument in arguments:
            inner.offer(inner.add("Data", []), argument and argument.buffer)
        inner.grow(self.rng.randrange(4))
        returned = inner.picks(results)
        inner.finish(returned)
        return inner, returned

    def owner(self, op, inputs, read, bodies, outputs):
        inside = [(buffer, wrote) for body in bodies for buffer, nodes in body.accesses.items() for _, wrote in nodes]
        return self.add(
            op,
            inputs,
            reads=[value.buffer for value in read] + [buffer for buffer, _ in inside],
            writes=[buffer for buffer, wrote in inside if wrote],
            outputs=f" -> {', '.join('_' * outputs)}",
            bodies="".join(body.text() for body in bodies),
        )

    def finish(self, results):
        self.add("NetOutput", results, reads=[])

    def text(self):
        return " {\n" + "".join(f"    {line}\n" for line in "\n".join(self.lines).splitlines()) + "}"
