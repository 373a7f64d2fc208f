"""From the notation to a ModelDef: names are resolved, and what the text leaves out is inferred."""

from contextlib import suppress
from dataclasses import dataclass

from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.formats.notation import defaults
from graphlaw.formats.notation.attributes import set_attribute, set_descriptor, set_fields
from graphlaw.formats.notation.repeats import parse_repeats
from graphlaw.formats.notation.syntax import Body, Fault, Name, Node, OwnerPort, Port, Source, TensorType, parse
from graphlaw.formats.protos import utf8
from graphlaw.formats.reading import Reading
from graphlaw.graph.schema import ModelDef, OpDef, TensorDescriptor

MAX_IMPLIED_OUTPUTS = 200_000
"""How many outputs a text may imply by using a later one, besides one for each of its bytes."""


def read(data: bytes, path: str) -> Reading:
    text = utf8(data, path)
    with suppress(Fault):
        return _reading(parse_repeats(text), len(data))
    try:
        return _reading(parse(text), len(data))
    except Fault as fault:
        raise GraphlawError(f"{path}:{fault}") from None


def _reading(root: Body, size: int) -> Reading:
    scopes = _scopes(root)
    model = _Lowering(scopes, MAX_IMPLIED_OUTPUTS + size).model()
    return Reading(model, "notation", lines=[node.name.line for scope in scopes for node in scope.body.nodes])


@dataclass
class _Scope:
    """One graph of the text."""

    name: str
    body: Body
    owner: Node | None

    def __post_init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        for node in self.body.nodes:
            first = self.nodes.setdefault(node.name.text, node)
            if first is not node:
                raise Fault(node.name, f"node {node.name.text!r} is already defined in line {first.name.line}")

    def find(self, name: Name) -> Node:
        if name.text not in self.nodes:
            hint = did_you_mean(name.text, self.nodes)
            if self.owner and not hint:
                hint = "; a subgraph gets outer values through its Data nodes"
            raise Fault(name, f"there is no node {name.text!r} in graph {self.name!r}{hint}")
        return self.nodes[name.text]

    def of_type(self, op_type: str) -> list[Node]:
        return [node for node in self.body.nodes if node.type == op_type]


def _scopes(root: Body) -> list[_Scope]:
    """All graphs, each after the one that holds it."""
    scopes = [_Scope(root.name.text if root.name else defaults.ROOT_NAME, root, None)]
    taken = {scopes[0].name}
    for scope in scopes:
        owned = [(body, node, branch) for node in scope.body.nodes for branch, body in enumerate(node.subgraphs)]
        for body, owner, branch in [*owned, *((body, None, 0) for body in scope.body.spare_graphs)]:
            name = f"{owner.name.text}_{branch}" if owner else ""
            if body.name and body.name.text in taken:
                raise Fault(body.name, f"another graph is already named {body.name.text!r}")
            if body.name:
                name = body.name.text
            elif name in taken:
                name = f"{scope.name}/{name}"
            taken.add(name)
            scopes.append(_Scope(name, body, owner))
    return scopes


class _Lowering:
    def __init__(self, scopes: list[_Scope], allowance: int) -> None:
        self.scopes = scopes
        self.allowance = allowance
        self.graph_names = {scope.body: scope.name for scope in scopes}
        self.outputs = {node: _initial_outputs(node) for scope in scopes for node in scope.body.nodes}
        self.entries: dict[Port, str] = {}
        # A port without a type of its own has the type of this other port.
        self.typed_like: dict[Port, Port] = {}
        self.described: dict[object, bytes] = {}

    def model(self) -> ModelDef:
        for scope in self.scopes:
            self._connect(scope)
            if scope.owner:
                self._bind_parameters(scope, scope.owner)
                self._bind_results(scope, scope.owner)
        results = [[self._resolve(scope, source)[0] for source in scope.body.results] for scope in self.scopes]
        for node in self.outputs:
            self._type_outputs(node)
        model = ModelDef(name=self.scopes[0].name)
        for scope, output in zip(self.scopes, results, strict=True):
            graph = model.graph.add(name=scope.name, output=output)
            for position, node in enumerate(scope.body.nodes):
                self._write(node, scope, graph.op.add(id=position, has_out_attr=True))
        return model

    def _connect(self, scope: _Scope) -> None:
        for node in scope.body.nodes:
            for port in node.inputs:
                if port.source:
                    self.entries[port], self.typed_like[port] = self._resolve(scope, port.source)

    def _resolve(self, scope: _Scope, source: Source) -> tuple[str, Port]:
        """The source as GE writes it, and its port."""
        node, index = scope.find(source.node), source.output
        if isinstance(index, Name):
            names = [port.name for port in node.outputs or ()]
            if index.text not in names:
                raise Fault(index, f"{node.name.text!r} has no output {index.text!r}{did_you_mean(index.text, names)}")
            index = names.index(index.text)
        port = self._output(node, index, source.node)
        if port is None:
            raise Fault(source.node, f"{node.name.text!r} lists its outputs, and has no output {index}")
        return f"{node.name.text}:{index}", port

    def _output(self, node: Node, index: int, use: Name) -> Port | None:
        """That output. A node that does not list its outputs gets as many as are asked for."""
        outputs = self.outputs[node]
        if node.outputs is None and index >= len(outputs):
            self.allowance -= index + 1 - len(outputs)
            if self.allowance < 0:
                raise Fault(
                    use,
                    f"output {index} of {node.name.text!r} takes the text past {MAX_IMPLIED_OUTPUTS:,} outputs "
                    "that are neither listed nor used",
                )
            outputs += [Port() for _ in range(len(outputs), index + 1)]
        return outputs[index] if index < len(outputs) else None

    def _bind_parameters(self, scope: _Scope, owner: Node) -> None:
        """By default the Data nodes take the owner's last inputs, since a selector such as a condition comes first."""
        parameters = scope.of_type(defaults.PARAMETER)
        for slot, node in enumerate(parameters, max(0, len(owner.inputs) - len(parameters))):
            node.owner_port = node.owner_port or OwnerPort(slot)
            index = node.owner_port.number
            if index is not None and index < len(owner.inputs) and self.outputs[node]:
                self.typed_like[self.outputs[node][0]] = owner.inputs[index]

    def _bind_results(self, scope: _Scope, owner: Node) -> None:
        for node in scope.of_type(defaults.RESULT):
            for slot, port in enumerate(node.inputs):
                port.owner_port = port.owner_port or OwnerPort(slot)
                index = port.owner_port.number
                # The last subgraph wins: a While returns what its body does, not its condition.
                if index is not None and (output := self._output(owner, index, node.name)):
                    self.typed_like[output] = port

    def _type_outputs(self, node: Node) -> None:
        names = [port.name for port in node.inputs]
        connected = {slot for slot, port in enumerate(node.inputs) if port.source}
        for output in self.outputs[node]:
            if (slot := defaults.typing_slot(output.name, names, connected)) is not None:
                self.typed_like.setdefault(output, node.inputs[slot])

    def _type(self, port: Port) -> TensorType:
        """Follows `typed_like` to a type, and gives that to every port on the way. A loop may lead nowhere."""
        trail = {port}
        while port.type is None and port in self.typed_like and self.typed_like[port] not in trail:
            port = self.typed_like[port]
            trail.add(port)
        found = port.type or defaults.TYPE
        for each in trail:
            each.type = found
        return found

    def _write(self, node: Node, scope: _Scope, op: OpDef) -> None:
        op.name = node.name.text
        set_fields(op, node.fields)
        awaited = [f"{scope.find(name).name.text}:-1" for name in node.awaited]
        op.input.extend([self.entries.get(port, "") for port in node.inputs] + awaited)
        if not node.model:
            self._describe(node, op)
            return
        ports = [(port.type or self._type(port), port.owner_port) for port in (*node.inputs, *self.outputs[node])]
        if (key := (node.model, node.owner_port, *ports)) not in self.described:
            self._describe(node, described := OpDef())
            self.described[key] = described.SerializeToString()
        op.MergeFromString(self.described[key])

    def _describe(self, node: Node, op: OpDef) -> None:
        op.type = node.type
        op.subgraph_name.extend(self.graph_names[body] for body in node.subgraphs)
        for side, ports, descriptors in (
            ("input", node.inputs, op.input_desc),
            ("output", self.outputs[node], op.output_desc),
        ):
            _write_port_names(op, side, ports, node)
            for port in ports:
                descriptor = descriptors.add()
                set_descriptor(descriptor, self._type(port), port.attributes)
                _write_owner_port(descriptor, port.owner_port)
        _write_owner_port(op, node.owner_port)
        for attribute in node.attributes:
            set_attribute(op.attr[attribute.key.text], attribute)


def _initial_outputs(node: Node) -> list[Port]:
    return [Port() for _ in range(defaults.output_count(node.type))] if node.outputs is None else node.outputs


def _write_owner_port(holder: OpDef | TensorDescriptor, port: OwnerPort | None) -> None:
    if port is not None and port.number is not None:
        holder.attr[defaults.PARENT_INDEX].i = port.number


def _write_port_names(op: OpDef, side: str, ports: list[Port], node: Node) -> None:
    named = sorted((port.name, index) for index, port in enumerate(ports) if port.name)
    if len(dict(named)) < len(named):
        raise Fault(node.name, f"two {side}s of {op.name!r} have the same name")
    if named:
        keys, values = op.attr[f"_{side}_name_key"].list, op.attr[f"_{side}_name_value"].list
        keys.val_type, values.val_type = keys.VT_LIST_STRING, values.VT_LIST_INT
        keys.s.extend(name.encode() for name, _ in named)
        values.i.extend(index for _, index in named)
