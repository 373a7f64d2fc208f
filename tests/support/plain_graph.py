"""A model as linked nodes that know what they do with memory. It shares no code with the rules."""

from support.operators import ASSIGNS, COPIES, USE_NO_VALUE, VIEWS
from support.sketch import read_sketch

FIRST, LATER = "the first round", "later rounds"


class Malformed(Exception):
    """No device can run the graph."""


class Node:
    depth = 0
    """The number of `Enter` loops around it. An Enter lies outside its loop, and an Exit inside."""
    only_in = None
    """FIRST or LATER, if its outputs reach only those rounds of their loop."""
    is_copy = is_assign = False
    state = "new"
    handles = clobbers = ()

    def __init__(self, graph, op, owner):
        self.graph, self.op, self.owner = graph, op, owner
        self.name, self.does, self.subgraphs = op.name, op.does, op.subgraphs
        self.key = f"{graph}/{op.name}"
        self.passes = {}  # output: the inputs whose buffer it can hand on, neither read nor written

    def __repr__(self):
        return self.key

    @property
    def variable(self):
        return self.does.shared_name or self.name

    def outline(self):
        """What a rewrite may not change."""
        if self.does.type in COPIES:
            return "copy"
        does = self.does
        return does.type, list(self.inputs), self.subgraphs, self.variable, does.slice, does.lies_in

    def writes(self, deleted=()):
        """The Writeable inputs, once the copies with those keys are deleted."""
        if self.does.type != "HcomBroadcast":
            return self.does.written
        return {slot for slot in self.inputs if self.source(slot, deleted)[0].does.is_variable}

    def source(self, slot, skipped):
        """The port that feeds an input, behind the nodes with those keys."""
        producer, out = self.inputs[slot]
        return producer.source(out, skipped) if producer.key in skipped else (producer, out)

    def takes_handle(self, slot):
        """An input that has lost its ReadVariableOp still takes a tensor."""
        producer, out = self.inputs[slot]
        return out in producer.handles and self.does.input_dtypes[slot] == producer.does.dtypes[out]

    def place(self):
        """Finds the loop that it lies in, from its predecessors."""
        forward = [other for other in self.predecessors if other.state == "done"]
        depths = {other.inner_depth for other in forward}
        if len(depths) > 1:
            raise Malformed(f"{self.key} waits for nodes of different loops")
        flow = self.does.flow
        self.depth = depths.pop() if depths else 0
        if flow in ("Exit", "NextIteration") and not self.depth:
            raise Malformed(f"{self.key} lies in no loop")
        if self.does.is_result and self.depth:
            raise Malformed(f"{self.key} lies in a loop")
        self.inner_depth = self.depth + (flow == "Enter") - (flow == "Exit")
        if flow == "Enter":
            self.only_in = None if self.does.is_invariant else FIRST
        elif flow == "NextIteration":
            self.only_in = LATER
        elif self.depth and flow not in ("Merge", "Exit"):
            self.only_in = next((other.only_in for other in self.predecessors if other.only_in), None)

    def settle(self):
        """Finds what it does with each input, from which of them are handles."""
        does, inputs = self.does, self.inputs
        given = [slot for slot, (producer, _) in inputs.items() if producer.handles and self.takes_handle(slot)]
        if does.is_argument and self.owner and does.parent_index in self.owner.inputs:
            self.handles = (0,) if self.owner.takes_handle(does.parent_index) else ()
        elif does.is_handle:
            self.handles = (0,)
        elif does.is_loop:
            self.handles = given
        elif does.type == "IdentityN":
            self.passes = {slot: (slot,) for slot in given}
        elif does.type == "RefSelect":
            self.passes = {0: tuple(slot for slot in inputs if slot)}
        elif does.flow == "Switch" and 0 in inputs:
            self.passes = dict.fromkeys(range(does.outputs), (0,))
        elif does.type in VIEWS and 0 in inputs:
            self.passes = {0: (0,)}
        elif does.flow and inputs and (given or does.type != does.flow):
            self.passes = {0: tuple(inputs)}
        if given and self.passes:
            self.handles = [out for out, slots in self.passes.items() if set(slots) & set(given)]
        self.is_copy = does.type in COPIES and 0 in inputs and not self.passes
        self.is_assign = does.type in ASSIGNS and len(inputs) == 2
        if does.is_loop:
            self.reads = [slot for slot in inputs if slot not in given]
        elif self.subgraphs:
            self.reads = [0] if does.is_branching and 0 in inputs else []
        elif does.type in USE_NO_VALUE or does.is_split or does.is_concat or does.is_result:
            self.reads = []
        elif self.passes:
            self.reads = [slot for slot in inputs if not any(slot in slots for slots in self.passes.values())]
        else:
            self.reads = list(inputs)
        if does.overwrites:
            self.clobbers = self.reads


class Plain:
    def __init__(self, sketch):
        self.sketch, self.root = sketch, sketch.root
        self.graphs = {}  # name: its nodes, each after its predecessors but for back edges
        self.results = {}  # name: its NetOutput
        self.nodes = {}
        self.memo = {}
        self._link(self.root, None)
        self.given_up = {*sketch.donated, *(name for name, _ in sketch.returned)}
        self.has_parts = any(node.does.has_parts for node in self.nodes.values())
        self.copies = {key for key, node in self.nodes.items() if node.is_copy}

    def _link(self, graph, owner):
        named = {op.name: Node(graph, op, owner) for op in self.sketch.graphs[graph]}
        sends = [node for node in named.values() if node.does.type == "Send"]
        for node in named.values():
            self.nodes[node.key] = node
            node.inputs = {slot: (named[port[0]], port[1]) for slot, port in enumerate(node.op.inputs) if port}
            node.controls = [named[name] for name in node.op.controls]
            if node.does.type == "Recv":
                node.controls += [s for s in sends if s.does.number("event_id") == node.does.number("event_id")]
            node.predecessors = [producer for producer, _ in node.inputs.values()] + node.controls
            if node.does.is_result:
                self.results[graph] = node
        self.graphs[graph] = []
        for node in named.values():
            if node.state == "new":
                self._visit(node)

    def _visit(self, node):
        node.state = "open"
        for other in node.predecessors:
            if other.does.flow == "NextIteration":
                other.only_in = LATER
            elif other.state == "open":
                raise Malformed("there is a cycle")
            elif other.state == "new":
                self._visit(other)
        node.place()
        node.settle()
        for graph in node.subgraphs:
            self._link(graph, node)
        if node.subgraphs and not node.does.is_loop:
            result = self.results.get(node.subgraphs[0])
            slots = filter(result.takes_handle, result.inputs) if result else ()
            node.handles = [result.does.result_indexes[slot] for slot in slots]
        node.state = "done"
        self.graphs[node.graph].append(node)

    def takes_result(self, port):
        """It is an input that ends the step with the value of a result. An Assign to it counts as a write-back."""
        node, out = port
        slots = (node.does.ref_pairs[out],) if out in node.does.ref_pairs else node.passes.get(out, ())
        if len(slots) == 1:
            return self.takes_result(node.inputs[slots[0]])
        return node.graph == self.root and any(node.name == name for name, _ in self.sketch.returned)

    def returned(self, graph):
        """{output of the owner: the port that the subgraph returns there}"""
        result = self.results.get(graph)
        return {result.does.result_indexes[slot]: port for slot, port in result.inputs.items()} if result else {}


def read_plain(source):
    """From a Sketch, a ModelDef, its text, or a Graph."""
    return source if isinstance(source, Plain) else Plain(read_sketch(source))
