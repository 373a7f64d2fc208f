"""Seeded random graphs with all that the memory model knows, made without the notation since its parser is slow."""

import random

from support.graph_writer import ROWS, Draft, Value, Writer, overlap, own
from support.sketch import Sketch

BASIC = {"compute": 3, "copy": 4, "view": 1.2, "update": 3.5, "collective": 2.5, "broadcast": 0.6}
FEATURES = {
    "subgraphs": {"call": 0.5, "branch": 0.7},
    "carries": {"while_loop": 0.6},
    "loops": {"enter_loop": 0.8},
    "merges": {"arms": 0.8},
    "handles": {"read_handle": 2, "write_handle": 2, "hand_on": 1.2},
    "references": {"select": 0.7, "into_variable": 0.6},
    "parts": {"split": 1, "concat": 0.6, "assign_slice": 1.5},
    "reuse": {"reuse": 1.2, "accumulate": 1},
    "non_accesses": {"no_access": 0.8},
    "marks": {"marked_copy": 0.8},
    "round_trips": {"round_trip": 2, "write_back": 1.5},
    "views": {"view": 3},
    "donation": {},
    "blocks": {},
}
"""The moves that each adds, with their weights. "blocks" gives each broadcast a continuous input."""
IN_PLACE = ("round_trips", "views", "donation")
NESTING = {"call", "branch", "while_loop", "enter_loop", "arms"}
MARKS = [
    {"_cannot_be_deleted": True, "no_need_constant_folding": False},
    {"no_need_constant_folding": True},
    {"_is_inserted_by_cann": True},
]


def rich_graph(seed, features=tuple(FEATURES), *, always=(), races=0.0, size=6):
    """A Sketch that has the features in `always` and about a third of `features`. Its names start with "g<seed>_".

    Control edges order each write against the other accesses of its buffer, bar a share of `races` of them.
    """
    rng = random.Random(seed)
    draft = Draft(rng, races, f"g{seed}_")
    draft.features = [name for name in FEATURES if name in always or (name in features and rng.random() < 0.35)]
    draft.moves = BASIC | {move: weight for name in draft.features for move, weight in FEATURES[name].items()}
    scope = Scope(draft, "main", depth=0)
    scope.grow(size)
    results = rng.sample(scope.values, min(3, len(scope.values))) or [scope.pick()]
    scope.add("NetOutput", results, (), reads=[])
    donated, returned = scope.give_up(results) if "donation" in draft.features else ((), ())
    return Sketch({name: list(ops.values()) for name, ops in draft.graphs.items()}, donated, returned)


class Scope(Writer):
    """Each move adds a few nodes, and offers their outputs to later ones."""

    def __init__(self, draft, graph, depth, pivot=None):
        super().__init__(draft, graph, pivot)
        self.depth = depth
        self.values, self.handles, self.inputs, self.predicates = [], [], [], []

    def grow(self, size):
        moves = {move: weight for move, weight in self.draft.moves.items() if self.depth < 2 or move not in NESTING}
        for move in self.rng.choices(list(moves), list(moves.values()), k=size):
            getattr(self, move)()

    def offer(self, value):
        (self.values if value.rows else self.handles).append(value)
        return value

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, rows=None):
        recent = [value for value in self.values[-6:] if rows in (None, value.rows)]
        if recent and self.chance(0.95 if self.pivot else 0.8):
            return self.rng.choice(recent)
        kinds = ["Const"] if self.pivot else ["Variable", "Variable", "Const"] + ["Data"] * 2 * (not self.depth)
        kind = self.rng.choice(kinds)
        if kind == "Variable" and rows in (None, ROWS):
            return self.offer(self.variable("Variable", "var", ROWS))
        kind, rows = kind.replace("Variable", "Const"), rows or ROWS
        value = self.offer(own(self.add(kind, [], [rows]), rows=rows))
        if kind == "Data":
            self.inputs.append(value)
            return value
        self.values[-1] = own(value.port[0], rows=rows, buffer=f"const {value.port[0]}")
        return self.values[-1]

    def variable(self, op_type, stem, rows):
        """Few names, so that a branch and the graph around it often mean the same variable."""
        name = node = f"{self.draft.prefix}{stem}_{self.rng.randrange(3)}"
        if self.chance(0.1):
            node = self.place(op_type, [], [rows], shared_name=name)
        elif name not in self.ops:
            self.place(op_type, [], [rows], name=name)
        return own(node, rows=rows, buffer=name)._replace(is_variable=bool(rows))

    def picks(self, *counts):
        return [self.pick() for _ in range(self.rng.choice(counts))]

    def apart(self, target, rows=None):
        """A value for a node that writes `target`: mostly one that lies elsewhere."""
        value = self.pick(rows)
        return self.computed("Neg", [value]) if overlap(value.places, target.places) and self.chance(0.8) else value

    def computed(self, op_type, inputs, **details):
        return own(self.add(op_type, inputs, [inputs[0].rows], **details), rows=inputs[0].rows)

    def passed(self, op_type, value, **details):
        return value.at(self.add(op_type, [value], [value.rows], reads=[], **details))

    def written(self, name, target, out=0):
        """The output of a node that wrote `target`. A constant is written in a private copy."""
        if any(buffer.startswith("const") for buffer, _, _ in target.places):
            kept = tuple(place for place in target.places if not place[0].startswith("const"))
            return Value((name, out), (*kept, (name, 0, 1)), target.rows)
        return target.at(name, out)

    def compute(self):
        inputs = self.picks(1, 2)
        self.offer(self.computed("Relu" if len(inputs) == 1 else "Add", inputs))

    def copy(self, source=None, op_type=None, **marks):
        source = source or self.pick()
        op_type = op_type or self.rng.choice(["Identity", "Identity", "TensorMove"])
        return self.offer(self.computed(op_type, [source], **marks)._replace(home=source))

    def marked_copy(self):
        self.copy(**self.rng.choice(MARKS))

    def view(self, source=None):
        return self.offer(self.passed(self.rng.choice(["Squeeze", "Reshape", "Bitcast"]), source or self.pick()))

    def update(self, target=None):
        target = target or self.pick()
        op_type = self.rng.choice(["Assign", "AssignAdd", "AssignAdd", "ApplyMomentum", "Scatter"])
        inputs = [target, self.apart(target) if op_type == "Scatter" else self.pick(target.rows)]
        writes, details = target.places, {}
        if op_type == "Scatter":
            inputs.append(inputs[1])
            details = {"ports": (("var", "indices", "updates"), ("var",))}
        elif op_type == "ApplyMomentum" and overlap(target.places, inputs[1].places):
            op_type = "AssignAdd"  # It would race with itself.
        elif op_type == "ApplyMomentum":
            writes += inputs[1].places
            inputs.append(self.pick())
        return self.offer(self.written(self.add(op_type, inputs, [target.rows], writes=writes, **details), target))

    def collective(self):
        op_type = self.rng.choice(["HcomAllReduce"] * 4 + ["HcomAllGather", "HcomReduceScatter"])
        self.offer(self.computed(op_type, self.picks(1, 1, 1, 2)))

    def broadcast(self):
        inputs = self.picks(1, 1, 2)
        if len(inputs) == 2 and overlap(inputs[0].places, inputs[1].places):
            inputs.pop()
        writes = [place for value in inputs if value.is_variable for place in value.places]
        details = {"continuous_input": True} if "blocks" in self.draft.features else {}
        name = self.add("HcomBroadcast", inputs, [value.rows for value in inputs], writes=writes, **details)
        self.offer(own(name, rows=inputs[0].rows))

    def no_access(self):
        op_type = self.rng.choice(["Shape", "Size", "Cmo"])
        self.add(op_type, [self.pick()], () if op_type == "Cmo" else [1], reads=[])

    def reuse(self):
        first = self.pick()
        self.offer(self.computed("ConvSum", [first, self.apart(first)], reuses=0))

    def accumulate(self):
        """Writes one input and reads another, not element by element."""
        target = self.pick()
        ports = ("x", "acc"), ("acc",)
        name = self.add("ConvSum", [self.apart(target), target], [target.rows], writes=target.places, ports=ports)
        self.offer(self.written(name, target))

    def round_trip(self):
        home = self.pick()
        value = self.copy(home, self.rng.choice(["TensorMove", "TensorMove", "Identity"]))
        for _ in range(self.rng.choice([1, 1, 2])):
            value = self.update(self.view(value) if self.chance(0.25) else value)
        if self.chance(0.3):
            self.rng.choice([self.compute, self.compute, self.collective, self.update])()
        if self.chance(0.8):
            self.write_back(value)

    def write_back(self, value=None):
        copies = [value for value in self.values[-6:] if value.home]
        if value := value or (copies and self.rng.choice(copies)):
            home = value.home
            name = self.add("Assign", [home, value], [home.rows], writes=home.places)
            self.offer(self.written(name, home))

    def give_up(self, results):
        """The inputs that are donated, and those that results lie in."""
        returned = {}
        for slot, result in enumerate(results):
            home = result.home if result.home in self.inputs else self.rng.choice([None, None, *self.inputs])
            if home and home.rows == result.rows and self.chance(0.7):
                returned.setdefault(home.port[0], slot)
        donated = [value.port[0] for value in self.inputs if value.port[0] not in returned and self.chance(0.6)]
        return tuple(donated), tuple(returned.items())

    def split(self):
        whole = self.pick(ROWS)
        marks = {"_no_task": True, "_output_reuse_input": True, "_no_padding_continuous_output": True}
        name = self.add("PhonySplit", [whole], [ROWS // 2] * 2, reads=[], **marks)
        for out in range(2):
            self.offer(Value((name, out), whole.part(out / 2, (out + 1) / 2), ROWS // 2))

    def concat(self):
        """Of new temporaries, since a tensor can lie in only one block."""
        pieces = [self.offer(self.computed("Relu", [self.pick(ROWS // 2)])) for _ in range(2)]
        marks = {"_no_task": True, "_output_reuse_input": True, "_no_padding_continuous_input": True}
        self.offer(Value((self.add("PhonyConcat", pieces, reads=[], **marks), 0), pieces[0].places + pieces[1].places))

    def assign_slice(self):
        target = self.pick(ROWS)
        for begin, end in self.rng.sample([(0, 2), (2, 4), (0, 2), (2, 4), (1, 3)], self.rng.choice([1, 2])):
            value, part = self.apart(target, ROWS // 2), target.part(begin / ROWS, end / ROWS)
            reads = value.places + (target.places if target.places[0][0].startswith("const") else part)
            details = {"ports": (("var", "input_value"), ("var",)), "begin": (begin,), "end": (end,), "strides": (1,)}
            name = self.add("StridedSliceAssignD", [target, value], reads=reads, writes=part, **details)
            self.offer(self.written(name, target))

    def select(self):
        index, *options = self.pick(), self.pick(ROWS), self.pick(ROWS)
        name = self.add("RefSelect", [index, *options], reads=index.places)
        self.offer(Value((name, 0), options[0].places + options[1].places))

    def into_variable(self):
        if variables := [value for value in self.values if value.is_variable and value.port[0] == value.places[0][0]]:
            target = self.rng.choice(variables)
            name = self.add("TransData", [self.apart(target)], writes=target.places, lies_in=target.port[0])
            self.offer(target.at(name))

    def handle(self):
        if self.handles and (self.pivot or self.chance(0.75)):
            return self.rng.choice(self.handles[-4:])
        return None if self.pivot else self.offer(self.variable("VarHandleOp", "handle", 0))

    def read_handle(self):
        if handle := self.handle():
            self.offer(own(self.add("ReadVariableOp", [handle])))

    def write_handle(self):
        if handle := self.handle():
            op_type = self.rng.choice(["AssignVariableOp", "AssignAddVariableOp", "AssignAddVariableOp"])
            self.add(op_type, [handle, self.pick(ROWS)], (), writes=handle.places)

    def hand_on(self):
        if (handle := self.handle()) and self.chance(0.5):
            self.offer(self.passed("Identity", handle))
        elif handle:
            inputs = self.rng.sample([handle, self.handle() if self.chance(0.5) else self.pick()], 2)
            reads = [place for value in inputs if value.rows for place in value.places]
            name = self.add("IdentityN", inputs, [value.rows for value in inputs], reads=reads)
            for out, value in enumerate(inputs):
                if not value.rows:
                    self.offer(value.at(name, out))

    def arguments(self, *counts):
        """What a subgraph or a stretch is given."""
        handles = self.rng.choice([0, 1, 2]) if "handles" in self.draft.features else 0
        return self.picks(*counts) + list(filter(None, (self.handle() for _ in range(handles))))

    def call(self):
        inputs = self.arguments(1, 2)
        body = self.subgraph(inputs, first=0)
        results = body.finish(body.picks(1, 2))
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

    def arms(self):
        """A Switch, a stretch on each of its arms, and a Merge."""
        if not self.predicates or self.chance(0.6):
            self.predicates.append(own(self.add("Less", [self.pick()], [1]), rows=1))
        flag, given = self.rng.choice(self.predicates), self.arguments(1, 2)
        entry = self.place("Switch", [flag, flag], [1, 1])
        switched = [
            self.place(self.rng.choice(["Switch", "RefSwitch"]), [value, flag], [value.rows] * 2)
            if self.chance(0.6)
            else None
            for value in given
        ]
        merge = "RefMerge" if "references" in self.draft.features and self.chance(0.5) else "Merge"
        ends, touched = [], []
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
        name = self.place(merge, ends, after=[switch for switch in switched if switch])
        self.ops[entry] = self.ops[entry].waiting(self.order(name, [flag.port[0]], [self.pivot] * bool(self.pivot)))
        self.enclose(
            entry, name, [flag.port[0], *(v.port[0] for v, s in zip(given, switched, strict=True) if s)], touched
        )
        self.offer(Value((name, 0), ends[0].places + ends[1].places) if merge == "RefMerge" else own(name))

    def enter_loop(self):
        """A counter that orders the rounds, invariants, and at times further carries that only follow its condition."""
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
            touched += [(*place, False) for place in value.places if is_copied]
        counter = _Carry(self, start, frame)
        test = self.place("Less", [counter.merged], [1], after=[value.port[0] for value in invariants])
        flag = own(self.place("LoopCond", [own(test, rows=1)], [1]), rows=1)
        body = Scope(self.draft, self.graph, self.depth + 1, self.place("Identity", [counter.switched(flag)], [1]))
        anywhere = tuple(place for value in carried if not value.rows for place in value.places)
        carries = [_Carry(self, value, frame, anywhere) for value in carried]
        for value in invariants + [carry.switched(flag) for carry in carries]:
            body.offer(value)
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
        self.enclose(entry, counter.exit, producers, touched + body.touched())
        for carry, value in zip(carries, carried, strict=True):
            self.enclose(
                carry.entry, carry.exit, [value.port[0]], [(*place, False) for place in value.places if value.rows]
            )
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
