"""Converting a TensorFlow GraphDef, and each use of a library function, to GE graphs."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from graphlaw.formats.assembly import Assembly, Draft, Port
from graphlaw.formats.tensorflow.calls import GE_OP, LOOPS, argument_slots, callees
from graphlaw.formats.tensorflow.outputs import ASSUMED_OUTPUT, Definitions, output_shapes
from graphlaw.formats.tensorflow.values import Values, dims_of, dtype_of
from graphlaw.formats.tensors import UNKNOWN_DTYPE, UNKNOWN_RANK, Tensor
from graphlaw.graph.schema import OpDef

if TYPE_CHECKING:
    from tensorboard.compat.proto.function_pb2 import FunctionDef
    from tensorboard.compat.proto.graph_pb2 import GraphDef
    from tensorboard.compat.proto.node_def_pb2 import NodeDef
    from tensorboard.compat.proto.op_def_pb2 import OpDef as OpDefinition

_GE_TYPES = {
    **dict.fromkeys(("Placeholder", "PlaceholderV2", "_Arg", "_DeviceArg"), "Data"),
    "VariableV2": "Variable",
    "For": "While",
}
# How many outputs of these ops, and of their Ref forms, are their first input again.
_PASSED_ON = {"Identity": 1, "Enter": 1, "Exit": 1, "NextIteration": 1, "Merge": 1, "Switch": 2}
# Up to this version of GraphDef, a Placeholder's empty shape meant an unknown one.
_LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS = 21

_GRAPH_TENSOR = re.compile(r"(.*):(\d{1,9})", re.DOTALL)
_FUNCTION_TENSOR = re.compile(r"([^:]*):([^:]+)(?::(\d{1,9}))?")


class _Use(NamedTuple):
    """A function that is yet to become a subgraph of `owner`."""

    function: FunctionDef
    owner: OpDef
    arguments: list[tuple[int, Tensor]]


class Converter:
    """Converts one file. Functions wait in a queue, so their nesting needs no recursion."""

    def __init__(self, source: GraphDef, defined: Iterable[OpDefinition], path: str) -> None:
        self.source = source
        self.library = {function.signature.name: function for function in source.library.function}
        self.definitions = Definitions([*defined, *(function.signature for function in self.library.values())])
        self.assembly = Assembly(path)
        self.values = Values()
        self.undefined: set[str] = set()
        self.uses: deque[_Use] = deque()

    def convert(self, fetched: Iterable[str]) -> None:
        """Fills `assembly.model`, and names as its results those of the fetched tensors that exist."""
        root = _Body(self, "graph", self.source.node)
        root.add_nodes()
        root.finish()
        outputs = {op.name: len(op.output_desc) for op in root.draft.graph.op}
        ports = dict.fromkeys(map(root.port, fetched))
        root.draft.graph.output.extend(str(port) for port in ports if port.out < outputs.get(port.node, 0))
        while self.uses:
            use = self.uses.popleft()
            _FunctionBody(self, use.function).convert(use)


class _Body:
    """The nodes of a graph, where an input is `node`, `node:index` or `^node`."""

    def __init__(self, converter: Converter, name: str, nodes: Sequence[NodeDef]) -> None:
        self.converter = converter
        self.nodes = nodes
        self.node_names = {node.name for node in nodes}
        self.draft: Draft = converter.assembly.add_graph(name, self.node_names)
        self.owners: list[tuple[NodeDef, OpDef, list[Port]]] = []

    def port(self, entry: str) -> Port:
        found = None if entry in self.node_names else _GRAPH_TENSOR.fullmatch(entry)
        return Port(found[1], int(found[2])) if found else Port(entry, 0)

    def awaited(self, name: str) -> str:
        return name

    def add_nodes(self) -> None:
        for node in self.nodes:
            inputs = [self.port(entry) for entry in node.input if not entry.startswith("^")]
            after = [self.awaited(entry[1:]) for entry in node.input if entry.startswith("^")]
            called = callees(node, self.converter.library)
            is_call = node.op in self.converter.library or (node.op == GE_OP and called)
            op_type = "PartitionedCall" if is_call else _GE_TYPES.get(node.op, node.op)
            outputs = self._outputs(node)
            op = self.draft.add(node.name, op_type, inputs, outputs, after)
            self._copy_attrs(node, op)
            kind = node.op.removeprefix("Ref")
            for out in range(min(_PASSED_ON.get(kind, 0), len(outputs)) if inputs else 0):
                self.draft.inherit(Port(node.name, out), inputs[0], shape=kind != "Merge")
            if called:
                self.owners.append((node, op, inputs))

    def finish(self) -> None:
        self.draft.finish()
        for node, op, inputs in self.owners:
            self.converter.uses += self._uses(node, op, inputs)

    def _outputs(self, node: NodeDef) -> list[Tensor]:
        outputs = self.converter.definitions.outputs(node.op)
        if outputs is None:
            self.converter.undefined.add(node.op)
            outputs = [ASSUMED_OUTPUT]
        self.draft.assembly.ports.spend(node.name, sum(output.width(node) for output in outputs))
        dtypes = [dtype for output in outputs for dtype in output.dtypes(node)]
        version = self.converter.source.versions.producer
        shapes = output_shapes(node, shape_attr_is_exact=version > _LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS)
        return [
            Tensor(dtype or UNKNOWN_DTYPE, UNKNOWN_RANK if dims is None else dims)
            for dtype, dims in zip_longest(dtypes, shapes)
        ]

    def _copy_attrs(self, node: NodeDef, op: OpDef) -> None:
        # Sorted, as a map's order varies from run to run.
        for key in sorted(node.attr):
            if key != "_output_shapes" and (attr := self.converter.values.convert(node.attr[key])) is not None:
                op.attr[key].CopyFrom(attr)
        if node.device:
            op.attr["_tensorflow_device"].s = node.device.encode()
        if op.type != node.op:
            op.attr["original_type"].s = node.op.encode()

    def _uses(self, node: NodeDef, op: OpDef, inputs: list[Port]) -> Iterator[_Use]:
        slots = argument_slots(node, len(inputs))
        if node.op == "For":
            # The first subgraph of a While is its condition, and a For has none.
            op.subgraph_name.append("")
        for name in callees(node, self.converter.library):
            function = self.converter.library[name]
            taken = len(function.signature.input_arg)
            if taken != len(slots) or (slots and not inputs):
                raise self.draft.refusal(node.name, f"passes {len(slots)} arguments to {name!r}, which takes {taken}")
            tensors = [self.draft.tensor(inputs[slot]) for slot in slots]
            if node.op in LOOPS:
                # A shape can change from round to round.
                tensors = [Tensor(tensor.dtype) for tensor in tensors]
            yield _Use(function, op, list(zip(slots, tensors, strict=True)))


class _FunctionBody(_Body):
    """The nodes of a function, where an input is `argument`, `node:output_name:index` or `^node`."""

    def __init__(self, converter: Converter, function: FunctionDef) -> None:
        super().__init__(converter, function.signature.name, function.node_def)
        self.function = function
        self.arguments: dict[str, Port] = {}
        self.first_ports = dict(self._first_ports())

    def convert(self, use: _Use) -> None:
        signature = self.function.signature
        for index, (slot, passed) in enumerate(use.arguments):
            name = signature.input_arg[index].name
            self.arguments[name] = self.draft.add_input(name, self._argument(index).completed_by(passed), slot)
        self.add_nodes()
        results = [self._result(arg.name) for arg in signature.output_arg]
        after = [self.awaited(name) for name in sorted(self.function.control_ret.values())]
        self.draft.add_results(results, range(len(results)), after)
        self.finish()
        use.owner.subgraph_name.append(self.draft.graph.name)

    def port(self, entry: str) -> Port:
        if entry in self.arguments:
            return self.arguments[entry]
        found = _FUNCTION_TENSOR.fullmatch(entry)
        if not found or found[2].isdecimal():
            return super().port(entry)
        node, output, index = found.groups()
        if node in self.node_names and (node, output) not in self.first_ports:
            raise self.draft.refusal(node, f"has no output named {output!r}")
        return Port(node, self.first_ports.get((node, output), 0) + int(index or 0))

    def awaited(self, name: str) -> str:
        return self.arguments[name].node if name in self.arguments and name not in self.node_names else name

    def _argument(self, index: int) -> Tensor:
        attrs = self.function.arg_attr[index].attr if index in self.function.arg_attr else {}
        shapes = attrs["_output_shapes"].list.shape if "_output_shapes" in attrs else ()
        dtype = dtype_of(self.function.signature.input_arg[index].type)
        return Tensor(dtype, dims_of(shapes[0]) if shapes else UNKNOWN_RANK)

    def _result(self, name: str) -> Port:
        if name not in self.function.ret:
            raise self.draft.refusal("Node_Output", f"has no tensor for the result {name!r}")
        return self.port(self.function.ret[name])

    def _first_ports(self) -> Iterator[tuple[tuple[str, str], int]]:
        """The port at which each named output of each node starts. Those of an undefined op go by their names."""
        read: defaultdict[str, Counter[str]] = defaultdict(Counter)
        entries = [*(entry for node in self.nodes for entry in node.input), *self.function.ret.values()]
        for found in filter(None, map(_FUNCTION_TENSOR.fullmatch, entries)):
            read[found[1]][found[2]] = max(read[found[1]][found[2]], int(found[3] or 0) + 1)
        for node in self.nodes:
            outputs = self.converter.definitions.outputs(node.op)
            if outputs is None:
                widths = sorted(read[node.name].items())
            else:
                widths = [(output.name, output.width(node)) for output in outputs]
            start = 0
            for name, width in widths:
                yield (node.name, name), start
                start += width
