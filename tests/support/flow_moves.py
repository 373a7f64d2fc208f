"""The random generator's moves that nest others: calls, branches, arms and loops."""

from support.graph_writer import ROWS, Value, own
from support.memory_moves import MemoryMoves

NESTING = {"call", "branch", "while_loop", "enter_loop", "arms"}


class Scope(MemoryMoves):
    def grow(self, size):
        moves = {move: weight for move, weight in self.draft.moves.items() if self.depth < 2 or move not in NESTING}
        for move in self.rng.choices(list(moves), list(moves.values()), k=size):
            getattr(self, move)()

    def arguments(self, *counts):
        """What a subgraph or a stretch is given."""
        handles = self.rng.choice([0, 1, 2]) if "handles" in self.draft.features else 0
        return self.picks(*counts) + list(filter(None, (self.handle() for _ in range(handles))))

    def call(self):
        inputs = self.arguments(1, 2)
        body = self.subgraph(inputs, first=0)
        results = body.finish(body.picks(1, 2) + body.handles[-1:])
        name = self.owner("PartitionedCall", inputs, [], [body], [result.rows for result in results])
        for out, result in enumerate(results):
            self.offer(result.at(name, out)._replace(home=None))

    def branch(self):
        op_type, branches = self.rng.choice([("If", 2), ("If", 2), ("Case", 3)])
        selector, inputs, outputs = self.pick(), self.arguments(1, 2), self.rng.choice([1, 1, 2])
        bodies = [self.subgraph(inputs, first=1) for _ in range(branches)]
        results = [result for body in bodies for result in body.finish([body.pick(ROWS) for _ in range(outputs)])]
        name = self.owner(op_type, [selector, *inputs], [selector, *results], bodies, [ROWS] * outputs)
        for out in range(outputs):
            self.offer(own(name, out))

    def while_loop(self):
        inputs = self.arguments(1, 2, 2)
        anywhere = tuple(place for value in inputs if not value.rows for place in value.places)
        carries = [
            own(self.draft.name("carry"), rows=v.rows) if v.rows else v._replace(places=anywhere) for v in inputs
        ]
        condition, body = self.subgraph(carries, first=0, size=self.chance(0.2)), self.subgraph(carries, first=0)
        condition.finish([condition.computed("Less", [condition.pick()])])
        handles = [value for value in body.inputs if not value.rows]
        self.rng.shuffle(handles)
        body.finish([body.pick(value.rows) if value.rows else handles.pop() for value in inputs])
        tensors = [value for value in inputs if value.rows]
        returned = [place for scope in (condition, body) for value in scope.results for place in value.places]
        name = self.owner(
            "While", inputs, [*tensors, Value(None, returned)], [condition, body], [v.rows for v in inputs]
        )
        for out, carry in enumerate(carries):
            self.offer(own(name, out, carry.rows) if carry.rows else carry.at(name, out))

    def subgraph(self, arguments, first, size=None):
        inner = Scope(self.draft, self.draft.name("graph"), self.depth + 1)
        for slot, argument in enumerate(arguments, first):
            name = inner.add("Data", [], [argument.rows], _parent_node_index=slot)
            inner.inputs.append(inner.offer(argument.at(name)._replace(home=None)))
        inner.grow(self.rng.randrange(4) if size is None else size)
        return inner

    def finish(self, results):
        self.add("NetOutput", results, (), reads=[], results=True)
        self.results = results
        return results

    def owner(self, op_type, inputs, read, bodies, outputs):
        inside = [access for body in bodies for access in body.touched()]
        return self.add(
            op_type,
            inputs,
            outputs,
            reads=[place for value in read for place in value.places] + [access[:3] for access in inside],
            writes=[access[:3] for access in inside if access[3]],
            subgraphs=tuple(body.graph for body in bodies),
        )

    def arms(self, flag=None):
        """A Switch, a stretch on each of its arms, and a Merge."""
        if not flag and (not self.predicates or self.chance(0.6)):
            self.predicates.append(own(self.add("Less", [self.pick()], [1]), rows=1))
        flag, given = flag or self.rng.choice(self.predicates), self.arguments(1, 2)
        entry = self.place("Switch", [flag, flag], [1, 1])
        switched = [
            self.place(self.rng.choice(["Switch", "RefSwitch"]), [value, flag], [value.rows] * 2)
            if self.chance(0.6)
            else None
            for value in given
        ]
        merge = "RefMerge" if "references" in self.draft.features and self.chance(0.5) else "Merge"
        ends, handles, touched = [], [], []
        for side in range(2):
            arm = Scope(self.draft, self.graph, self.depth + 1, self.place("Identity", [flag.at(entry, side)], [1]))
            for value, switch in zip(given, switched, strict=True):
                arm.offer(value.at(switch, side)._replace(home=None) if switch else value)
            arm.grow(self.rng.randrange(3))
            result = arm.pick(ROWS)
            tail = self.rng.choice(["Identity", "Neg", "Squeeze"] if merge == "RefMerge" else ["Identity", "Neg"])
            last = arm.users(list(arm.accesses))
            ends.append(
                arm.passed(tail, result, after=last) if tail == "Squeeze" else arm.computed(tail, [result], after=last)
            )
            touched += arm.touched()
            handles += [arm.passed("Identity", arm.handle())] if arm.handles else []
        name = self.place(merge, ends, after=[switch for switch in switched if switch])
        self.ops[entry] = self.ops[entry].waiting(self.order(name, [flag.port[0]], [self.pivot] * bool(self.pivot)))
        self.enclose(
            entry, name, [flag.port[0], *(v.port[0] for v, s in zip(given, switched, strict=True) if s)], touched
        )
        self.offer(Value((name, 0), ends[0].places + ends[1].places) if merge == "RefMerge" else own(name))
        if len(handles) == 2:
            self.offer(Value((self.place("Merge", handles, [0]), 0), handles[0].places + handles[1].places, 0))

    def enter_loop(self):
        """A counter that orders the rounds, invariants, and at times further carries that only follow its condition.

        Some have arms that go the same way in all rounds.
        """
        frame, given = self.draft.name("frame"), self.arguments(1, 2)
        start = own(self.add("Const", [], [1]), rows=1)
        carried = [value for value in given if self.chance(0.35)]
        if len(carried) == len(given):
            carried.pop(0)
        invariants, touched = [], []
        for value in (value for value in given if value not in carried):
            op_type = "RefEnter" if value.rows and self.chance(0.75) else "Enter"
            name = self.place(op_type, [value], [value.rows], frame_name=frame, is_constant=True)
            is_copied = op_type == "Enter" and value.rows
            invariants.append(own(name, rows=value.rows) if is_copied else value.at(name)._replace(home=None))
            reads = [(*place, False) for place in value.places if is_copied]
            self.ops[name] = self.ops[name].waiting(self.conflicts(reads))
            touched += reads
        fixed = []
        if "merges" in self.draft.features and not self.depth and self.chance(0.4):
            choice = own(self.add("Less", [start], [1]), rows=1)
            fixed.append(own(self.place("Enter", [choice], [1], frame_name=frame, is_constant=True), rows=1))
        counter = _Carry(self, start, frame)
        test = self.place("Less", [counter.merged], [1], after=[value.port[0] for value in invariants + fixed])
        flag = own(self.place("LoopCond", [own(test, rows=1)], [1]), rows=1)
        body = Scope(self.draft, self.graph, self.depth + 1, self.place("Identity", [counter.switched(flag)], [1]))
        anywhere = tuple(place for value in carried if not value.rows for place in value.places)
        carries = [_Carry(self, value, frame, anywhere) for value in carried]
        for value in invariants + [carry.switched(flag) for carry in carries]:
            body.offer(value)
        for choice in fixed:
            body.arms(choice)
        body.predicates += fixed
        body.grow(self.rng.randrange(1, 4))
        handles = [carry.inside for carry in carries if not carry.inside.rows]
        self.rng.shuffle(handles)
        for carry in carries:
            if rows := carry.inside.rows:
                carry.close(body.computed("Neg", [body.pick(rows)], after=[carry.inside.port[0]]))
            else:
                carry.close(body.passed("Identity", handles.pop()))
        lasting = [place[0] for value in invariants for place in value.places] + [place[0] for place in anywhere]
        lasting += [buffer for buffer in body.accesses if "var_" in buffer or "handle_" in buffer]
        step = body.add("Add", [own(body.pivot, rows=1)] * 2, [1], after=body.users(lasting))
        counter.close(own(step, rows=1))
        producers = [start.port[0], *(value.port[0] for value in given if value not in carried)]
        entry = self.rng.choice([counter.entry] * 2 + [value.port[0] for value in invariants])
        # No Enter may wait for an Exit of its own loop, so all find their conflicts before any is recorded.
        taken = [[(*place, False) for place in value.places if value.rows] for value in carried]
        conflicts = list(map(self.conflicts, taken))
        self.enclose(entry, counter.exit, producers, touched + body.touched())
        for carry, value, reads, waits in zip(carries, carried, taken, conflicts, strict=True):
            self.ops[carry.entry] = self.ops[carry.entry].waiting(self.order(carry.exit, [value.port[0]], waits))
            self.record(carry.exit, reads)
            self.offer(carry.inside.at(carry.exit) if not value.rows else own(carry.exit, rows=value.rows))
        if self.pivot:
            for name in [carry.entry for carry in carries] + [value.port[0] for value in invariants]:
                self.ops[name] = self.ops[name].waiting([self.pivot])
        self.offer(own(counter.exit, rows=1))


class _Carry:
    """The five nodes that take one value round an `Enter` loop."""

    def __init__(self, scope, value, frame, handle_places=()):
        self.scope, self.rows, self.next = scope, [value.rows], scope.draft.name("next")
        self.entry = scope.place("Enter", [value], self.rows, frame_name=frame)
        merge = scope.place("Merge", [value.at(self.entry), value.at(self.next)], self.rows)
        self.merged = own(merge, rows=value.rows) if value.rows else Value((merge, 0), handle_places, 0)

    def switched(self, flag):
        switch = self.scope.place("Switch", [self.merged, flag], self.rows * 2)
        self.exit = self.scope.place("Exit", [self.merged.at(switch, 0)], self.rows)
        self.inside = self.merged.at(switch, 1)
        return self.inside

    def close(self, value):
        self.scope.place("NextIteration", [value], self.rows, name=self.next)
