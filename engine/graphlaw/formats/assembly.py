"""Putting a ModelDef together from a format that does not describe every port."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

from graphlaw.errors import GraphlawError
from graphlaw.formats.reading import Trace
from graphlaw.formats.tensors import Tensor, descriptor
from graphlaw.graph.attributes import PARENT_INDEX
from graphlaw.graph.hints import name_hint
from graphlaw.graph.names import Names
from graphlaw.graph.schema import GraphDef, ModelDef, OpDef, TensorDescriptor

MAX_FURTHER_PORTS = 2_000_000

# How GE describes an optional input that is left out.
_OMITTED = TensorDescriptor(layout="FORMAT_RESERVED")


class Port(NamedTuple):
    node: str
    out: int

    def __str__(self) -> str:
        return f"{self.node}:{self.out}"


class PortBudget:
    """A few bytes of a file can claim any number of ports. All but the first of each node are counted here."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._spent = 0

    def spend(self, node: str, ports: int) -> None:
        self._spent += max(ports - 1, 0)
        if self._spent > MAX_FURTHER_PORTS:
            raise GraphlawError(f"{self._path}: node {node!r} takes the file past {MAX_FURTHER_PORTS:,} ports")


class Assembly:
    """A model under construction."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.model = ModelDef()
        self.ports = PortBudget(path)
        self.ids = count()
        self._graph_names = Names()
        self._drafts: list[tuple[str, list[str], list[bool]]] = []

    def add_graph(self, name: str, node_names: Iterable[str]) -> "Draft":
        """A graph whose added nodes keep clear of the file's own node names."""
        draft = Draft(self, self.model.graph.add(name=self._graph_names.fresh(name)), Names(node_names))
        self._drafts.append((name if self._drafts else "", draft.source_names, draft.made_up))
        return draft

    def trace(self) -> Trace:
        functions, names, made_up = zip(*self._drafts, strict=True)
        return Trace([*chain(*names)], [*chain(*made_up)], functions)


class Draft:
    """A graph under construction. Nodes come in any order, and `finish` describes their ports."""

    def __init__(self, assembly: Assembly, graph: GraphDef, names: Names) -> None:
        self.assembly = assembly
        self.graph = graph
        self.names = names
        self.source_names: list[str] = []
        self.made_up: list[bool] = []
        self._outputs: dict[str, list[Tensor]] = {}
        self._inputs: list[tuple[OpDef, Sequence[Port | None]]] = []
        self._inherited: dict[Port, tuple[Port, bool]] = {}
        self._results: list[tuple[OpDef, Sequence[int]]] = []

    def add(
        self,
        name: str,
        op_type: str,
        inputs: Sequence[Port | None] = (),
        outputs: Iterable[Tensor] = (),
        after: Iterable[str] = (),
        *,
        source_name: str | None = None,
        made_up: bool = False,
    ) -> OpDef:
        if name in self._outputs:
            raise self.refusal(name, "has the same name as an earlier node")
        entries = [str(port) if port else "" for port in inputs] + [f"{node}:-1" for node in after]
        op = self.graph.op.add(name=name, type=op_type, input=entries, id=next(self.assembly.ids), has_out_attr=True)
        self.source_names.append(name if source_name is None else source_name)
        self.made_up.append(made_up)
        self._outputs[name] = list(outputs)
        self._inputs.append((op, inputs))
        return op

    def add_input(self, name: str, tensor: Tensor, owner_slot: int | None) -> Port:
        """A Data node, which in a subgraph receives that input of the owner."""
        op = self.add(self.names.fresh(name), "Data", outputs=[tensor], source_name=name, made_up=True)
        op.attr["index"].i = len(self.graph.input)
        if owner_slot is not None:
            op.attr[PARENT_INDEX].i = owner_slot
        port = Port(op.name, 0)
        self.graph.input.append(str(port))
        return port

    def add_results(self, ports: Sequence[Port], owner_outputs: Sequence[int], after: Iterable[str] = ()) -> None:
        """The NetOutput node, which in a subgraph hands the ports to those outputs of the owner."""
        op = self.add(self.names.fresh("Node_Output"), "NetOutput", ports, after=after, source_name="", made_up=True)
        self._results.append((op, owner_outputs))

    def inherit(self, port: Port, source: Port, *, shape: bool = True) -> None:
        """What the file leaves unknown of a port is as at the source."""
        self._inherited[port] = source, shape

    def tensor(self, port: Port) -> Tensor:
        """What is known of a port, once its node and those that it inherits from are added."""
        chain = []
        while port in self._inherited:
            chain.append((port, self._inherited.pop(port)))
            port = chain[-1][1][0]
        known = self._declared(port)
        for heir, (_, with_shape) in reversed(chain):
            known = self._declared(heir).completed_by(known if with_shape else Tensor(known.dtype))
            self._outputs[heir.node][heir.out] = known
        return known

    def finish(self) -> None:
        for op, inputs in self._inputs:
            for port in filter(None, inputs):
                self._provide(port, op.name)
        for op, inputs in self._inputs:
            outputs = (self.tensor(Port(op.name, out)) for out in range(len(self._outputs[op.name])))
            op.output_desc.extend(map(descriptor, outputs))
            op.input_desc.extend(descriptor(self.tensor(port)) if port else _OMITTED for port in inputs)
        for op, owner_outputs in self._results:
            for result, out in zip(op.input_desc, owner_outputs, strict=False):
                result.attr[PARENT_INDEX].i = out

    def refusal(self, node: str, fault: str) -> GraphlawError:
        place = "" if self.graph.name == self.assembly.model.graph[0].name else f" of graph {self.graph.name!r}"
        return GraphlawError(f"{self.assembly.path}: node {node!r}{place} {fault}")

    def _declared(self, port: Port) -> Tensor:
        outputs = self._outputs.get(port.node, ())
        return outputs[port.out] if port.out < len(outputs) else Tensor()

    def _provide(self, port: Port, reader: str) -> None:
        """An op whose outputs are not known has as many as are read."""
        if port.node not in self._outputs:
            hint = name_hint(port.node, self._outputs) or "; is the file truncated?"
            raise self.refusal(reader, f"has an input from {port.node!r}, which is not a node of that graph{hint}")
        outputs = self._outputs[port.node]
        if port.out >= len(outputs):
            self.assembly.ports.spend(port.node, port.out + 1 - len(outputs))
            outputs += [Tensor()] * (port.out + 1 - len(outputs))
