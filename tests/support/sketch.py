"""A model as tuples and names, which are cheap to make and to edit, and its way to and from graphlaw."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

from google.protobuf import text_format

import graphlaw
from graphlaw.formats.ge.writer import to_model
from graphlaw.graph.schema import ModelDef
from support.operators import Operator, operator_of

DONATED, RETURNED = "ge.exec.inputReuseMemIndexes", "ge.exec.outputReuseInputMemIndexes"
_WIRING = ("name", "input", "id", "subgraph_name", "src_name", "src_index", "dst_name", "dst_index", "input_name")


class Op(NamedTuple):
    name: str
    does: Operator
    inputs: tuple = ()
    """For each slot (producer, output), or None."""
    controls: tuple = ()
    subgraphs: tuple = ()

    def awaited(self):
        return list(dict.fromkeys([port[0] for port in self.inputs if port] + list(self.controls)))

    def waiting(self, names):
        awaited = self.awaited()
        return self._replace(controls=(*self.controls, *(n for n in dict.fromkeys(names) if n not in awaited)))

    def reading(self, slot, port):
        return self._replace(inputs=(*self.inputs[:slot], port, *self.inputs[slot + 1 :]))


@dataclass(frozen=True)
class Sketch:
    graphs: dict
    """{name: [Op]}, the root first."""
    donated: tuple = ()
    """Names of root inputs."""
    returned: tuple = ()
    """(name of a root input, the result that lies in it)"""
    named_results: tuple = ()
    """Ports of the root, such as "loss:0"."""

    @property
    def root(self):
        return next(iter(self.graphs))

    def size(self):
        return sum(map(len, self.graphs.values()))

    def having(self, graph, ops):
        return replace(self, graphs=self.graphs | {graph: ops})

    def indexes(self):
        return {op.name: i for i, op in enumerate(op for op in self.graphs[self.root] if op.does.is_argument)}

    def options(self):
        index = self.indexes()
        options = {
            DONATED: ",".join(str(index[name]) for name in self.donated),
            RETURNED: "|".join(f"{index[name]},{slot}" for name, slot in self.returned),
        }
        return {key: value for key, value in options.items() if value}

    def model(self):
        model = ModelDef()
        for name, ops in self.graphs.items():
            index = {} if model.graph else self.indexes()
            add = model.graph.add(name=name).op.add
            for number, op in enumerate(ops):
                proto = add()
                proto.CopyFrom(op.does.op)
                proto.name, proto.id = op.name, number
                entries = [f"{port[0]}:{port[1]}" if port else "" for port in op.inputs]
                proto.input.extend(entries + [f"{other}:-1" for other in op.controls])
                if op.subgraphs:
                    proto.subgraph_name.extend(op.subgraphs)
                if op.name in index:
                    proto.attr["index"].i = index[op.name]
        model.graph[0].output.extend(self.named_results)
        return model

    def graph(self):
        return graphlaw.loads(self.model().SerializeToString(), options=self.options())

    def save(self, path, comments=()):
        """In the notation, with the options as a case has them."""
        graphlaw.save(self.graph(), path)
        comments = [*comments, *(f"option: {key}={value}" for key, value in self.options().items())]
        path.write_text("".join(f"// {line}\n" for line in comments) + path.read_text())


def read_sketch(source):
    """From a ModelDef, its text, or a Graph with its options."""
    if isinstance(source, Sketch):
        return source
    options = {}
    if isinstance(source, graphlaw.Graph):
        model, options = to_model(source), dict(source.options)
    else:
        model = text_format.Parse(source, ModelDef()) if isinstance(source, str) else deepcopy(source)
    graphs = {graph.name: [_take_apart(op) for op in graph.op] for graph in model.graph}
    inputs = {str(op.does.number("index")): op.name for op in graphs[model.graph[0].name] if op.does.is_argument}
    pairs = [pair.split(",") for pair in options.get(RETURNED, "").split("|") if pair]
    return Sketch(
        graphs,
        tuple(inputs[index] for index in options.get(DONATED, "").split(",") if index),
        tuple((inputs[index], int(slot)) for index, slot in pairs),
        tuple(model.graph[0].output),
    )


def _take_apart(op):
    name, subgraphs, inputs, controls = op.name, tuple(dict.fromkeys(op.subgraph_name)), [], []
    for entry in op.input:
        producer, _, out = entry.rpartition(":")
        if out == "-1":
            controls.append(producer)
        else:
            inputs.append((producer, int(out)) if producer else None)
    for field in _WIRING:
        op.ClearField(field)
    return Op(name, operator_of(op.SerializeToString(deterministic=True)), tuple(inputs), tuple(controls), subgraphs)


def bypassed(ops, gone, slot=0, keep_order=True):
    """The ops without one of them, whose consumers get its inputs from that slot on."""
    result = []
    for op in ops:
        if gone.name in op.controls or any(port and port[0] == gone.name for port in op.inputs):
            inputs = tuple(gone.inputs[slot + port[1]] if port and port[0] == gone.name else port for port in op.inputs)
            op = op._replace(inputs=inputs, controls=tuple(name for name in op.controls if name != gone.name))
            result.append(op.waiting(gone.awaited()) if keep_order else op)
        elif op.name != gone.name:
            result.append(op)
    return result
