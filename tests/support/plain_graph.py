"""A graph as plain objects that know what their operators do with memory. It shares no code with the rules."""

from dataclasses import dataclass, field

from google.protobuf import text_format

from graphlaw.formats.ge.writer import to_model
from graphlaw.graph import Graph
from graphlaw.graph.schema import DataType, ModelDef

COPIES = {"Identity", "ReadVariableOp", "TensorMove", "MemcpyAsync"}
CONSTANTS = {"Const", "Constant"}
VARIABLES = {"Variable", "VariableV2", "VarHandleOp"}
VIEWS = {"Reshape", "Bitcast", "Flatten", "FlattenV2", "ExpandDims", "ReFormat"} | {
    stem + version for stem in ("Squeeze", "Unsqueeze") for version in ("", "V2", "V3")
}
SWITCHES = {"Switch", "RefSwitch"}
LOOPS = {"While", "_While", "StatelessWhile"}
BRANCHING = {"If", "_If", "StatelessIf", "Case", "StatelessCase"}
SCOPE_WRITERS = {"HcomAllReduce", "HcomAllGather", "HcomReduceScatter", "HcomReduce"}
# The operators below are those that the tests use, not all that there are.
UPDATES = {"Assign", "AssignAdd", "AssignSub", "ApplyMomentum", "ApplyAdam"}
WRITES_WITHOUT_OUTPUT = {
    "ApplyMomentum": {1},
    "ApplyAdam": {1, 2},
    "AssignVariableOp": {0},
    "AssignAddVariableOp": {0},
    "AssignSubVariableOp": {0},
}


@dataclass(eq=False, repr=False)
class Node:
    graph: str
    op: object
    inputs: dict = field(default_factory=dict)  # slot: (producer, output)
    controls: list = field(default_factory=list)
    owner: object = None

    def __post_init__(self):
        op = self.op
        self.name, self.key = op.name, f"{self.graph}/{op.name}"
        wrapped = op.type == "FrameworkOp" and "original_type" in op.attr
        self.type = op.attr["original_type"].s.decode() if wrapped else op.type
        self.subgraphs = list(dict.fromkeys(op.subgraph_name))
        self.start = self.key, "start"
        self.end = (self.key, "end") if self.subgraphs else self.start
        self.parent_index = _parent_index(op)
        self.is_constant, self.is_variable = self.type in CONSTANTS, self.type in VARIABLES
        self.is_argument = self.type in ("Data", "RefData")
        self.is_loop, self.is_branching = self.type in LOOPS, self.type in BRANCHING
        self.is_handle = any(desc.dtype == DataType.Value("DT_RESOURCE") for desc in op.output_desc)
        self.is_copy = self.type in COPIES and not self.is_handle
        self.ref_pairs = self._ref_pairs()

    def _ref_pairs(self):
        """{output: the input that it updates}"""
        inputs, outputs = _port_names(self.op, "input"), _port_names(self.op, "output")
        if not outputs and self.type in UPDATES:
            return {0: 0}
        return {out: inputs[name] for name, out in outputs.items() if name in inputs}

    def predecessors(self):
        return [producer for producer, _ in self.inputs.values()] + self.controls

    def outline(self):
        """What a rewrite may not change."""
        return "copy" if self.is_copy else (self.type, sorted(self.inputs), self.subgraphs)

    def passes_on(self, out):
        """That output is input 0's buffer, neither read nor written."""
        hands_on = self.type in VIEWS or (self.is_handle and self.type == "Identity")
        return self.type in SWITCHES or (hands_on and out == 0)

    def writes(self, slot):
        if self.type == "HcomBroadcast":
            return self.inputs[slot][0].is_variable
        return slot in self.ref_pairs.values() or slot in WRITES_WITHOUT_OUTPUT.get(self.type, ())

    def clobbers(self, slot):
        mutable = "_input_mutable" in self.op.attr and self.op.attr["_input_mutable"].b
        return not self.writes(slot) and (self.type in SCOPE_WRITERS or self.is_loop or mutable)

    def written_back(self):
        """The (broadcast, output) that this node assigns to a variable, if it does."""
        if self.type == "Assign" and set(self.inputs) == {0, 1} and self.inputs[0][0].is_variable:
            producer, out = self.inputs[1]
            while producer.is_copy and producer.inputs:
                producer, out = producer.inputs[0]
            if producer.type == "HcomBroadcast":
                return producer, out
        return None


class Plain:
    def __init__(self, model):
        self.graphs = {graph.name: [Node(graph.name, op) for op in graph.op] for graph in model.graph}
        self.root = model.graph[0].name
        self.nodes = {node.key: node for nodes in self.graphs.values() for node in nodes}
        for node in self.nodes.values():
            self._link(node)

    def _link(self, node):
        ports = [text.rpartition(":") for text in node.op.input]
        for name, _, out in ports:
            if out == "-1":
                node.controls.append(self.nodes[f"{node.graph}/{name}"])
        for slot, (name, _, out) in enumerate(port for port in ports if port[2] != "-1"):
            if name:
                node.inputs[slot] = self.nodes[f"{node.graph}/{name}"], int(out)
        for graph in node.subgraphs:
            for inner in self.graphs[graph]:
                inner.owner = node

    def steps(self):
        """The graphs that are judged on their own: the root, and the subgraphs of loops."""
        return [self.root] + [graph for node in self.nodes.values() if node.is_loop for graph in node.subgraphs]

    def within(self, graph):
        """The nodes of that graph, and of the branches and calls below it."""
        for node in self.graphs[graph]:
            yield node
            for inner in [] if node.is_loop else node.subgraphs:
                yield from self.within(inner)

    def result(self, graph, out):
        """The (producer, output) that a subgraph returns as that output of its owner, if any."""
        for node in self.graphs[graph]:
            for slot, port in node.inputs.items():
                if node.type == "NetOutput" and _parent_index(node.op.input_desc[slot]) == out:
                    return port
        return None


def read_plain(source):
    """From a ModelDef, its text, or a Graph."""
    if isinstance(source, str):
        return Plain(text_format.Parse(source, ModelDef()))
    if isinstance(source, Graph):
        return Plain(to_model(source))
    return source if isinstance(source, Plain) else Plain(source)


def _parent_index(holder):
    return holder.attr["_parent_node_index"].i if "_parent_node_index" in holder.attr else None


def _port_names(op, side):
    if f"_{side}_name_key" not in op.attr:
        return {}
    return dict(zip(op.attr[f"_{side}_name_key"].list.s, op.attr[f"_{side}_name_value"].list.i, strict=True))
