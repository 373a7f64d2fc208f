"""The random generator's moves that compute, copy, share and write memory."""

from support.graph_writer import ROWS, Value, Writer, overlap, own

MARKS = [
    {"_cannot_be_deleted": True, "no_need_constant_folding": False},
    {"no_need_constant_folding": True},
    {"_is_inserted_by_cann": True},
]


class MemoryMoves(Writer):
    """Each move adds a few nodes, and offers their outputs to later ones."""

    def __init__(self, draft, graph, depth, pivot=None):
        super().__init__(draft, graph, pivot)
        self.depth = depth
        self.values, self.handles, self.inputs, self.predicates = [], [], [], []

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
        op_type = self.rng.choice(["Squeeze", "Reshape", "Bitcast", "StopGradient"])
        return self.offer(self.passed(op_type, source or self.pick()))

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
        details = {"_hccl_fused_node": True} if "blocks" in self.draft.features and self.chance(0.3) else {}
        self.offer(self.computed(op_type, self.picks(1, 1, 1, 2), **details))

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
        """Never of a constant, which is no reference. No copy can mend every write through such a select."""
        index, *options = self.pick(), self.pick(ROWS), self.pick(ROWS)
        options = [self.computed("Neg", [each]) if each.places[0][0].startswith("const") else each for each in options]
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
            inputs = self.rng.sample([handle, self.handle(), self.pick(), self.pick()], 2)
            reads = [place for value in inputs if value.rows for place in value.places]
            name = self.add("IdentityN", inputs, [value.rows for value in inputs], reads=reads)
            for out, value in enumerate(inputs):
                self.offer(own(name, out, value.rows) if value.rows else value.at(name, out))
