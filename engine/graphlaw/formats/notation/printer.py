"""A Graph in the notation. Weights and binary attributes are left out."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from graphlaw.formats.ge.writer import listed_ports
from graphlaw.formats.notation import defaults
from graphlaw.formats.notation.attributes import fields_of, type_of, values_of
from graphlaw.formats.notation.syntax import DTYPES, TensorType, Value
from graphlaw.graph.attributes import CONSUMER_ORDER
from graphlaw.graph.model import Graph, members
from graphlaw.graph.schema import OpDef, TensorDescriptor
from graphlaw.graph.tensors import DESCRIPTOR_FIELDS

_WORD = re.compile(r"[^\W\d](?:[\w.]|/(?!/))*")
_KEYWORDS = frozenset({"_", "after", "as", "graph", "return", "with"})
_DTYPE_NAMES = {number: name for name, number in DTYPES.items()}
_INDENT = "    "


def to_notation(graph: Graph) -> str:
    return "".join(f"{line}\n" for line in _Printer(graph).lines())


def spell_name(name: str) -> str:
    return name if _WORD.fullmatch(name) and name not in _KEYWORDS else _quoted(name)


def spell_value(value: Value) -> str:
    if isinstance(value, TensorType):
        return f"{_DTYPE_NAMES.get(value.dtype, 'undefined')}[{', '.join(map(str, value.dims))}]"
    if isinstance(value, list):
        return f"[{', '.join(map(spell_value, value))}]"
    return _quoted(value) if isinstance(value, str) else json.dumps(value)


def split_attributes(op: OpDef) -> tuple[dict[int, str], dict[int, str], dict[str, Value]]:
    """The names of the inputs, those of the outputs, and the other attributes."""
    attributes = values_of(op.attr)
    attributes.pop(CONSUMER_ORDER, None)
    inputs = _take_names(attributes, "_input_name_idx") | _take_names(attributes, "_input_name")
    return inputs, _take_names(attributes, "_output_name"), attributes


class _Printer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.members = members(graph)
        self.sources: defaultdict[int, dict[int, tuple[int, int]]] = defaultdict(dict)
        self.outputs_used: defaultdict[int, int] = defaultdict(int)
        self.awaited: defaultdict[int, list[int]] = defaultdict(list)
        self.subgraphs: defaultdict[int, list[int]] = defaultdict(list)
        for src, out, dst, slot in zip(*(column.tolist() for column in graph.edges), strict=True):
            self.sources[dst][slot] = src, out
            self.outputs_used[src] = max(self.outputs_used[src], out + 1)
        for src, dst in zip(*(column.tolist() for column in graph.controls), strict=True):
            self.awaited[dst].append(src)
        for owner, _, number in sorted(zip(*(column.tolist() for column in graph.subgraphs), strict=True)):
            self.subgraphs[owner].append(number)
        self.owned = set(graph.subgraphs.graph.tolist())
        self.output_types = {
            node: [type_of(descriptor) for descriptor in graph.ops[node].output_desc] for node in graph.nodes.tolist()
        }

    def lines(self) -> Iterator[str]:
        """Nesting is followed with a stack, as it has no limit."""
        stack = [self._file()]
        while stack:
            item = next(stack[-1], None)
            if item is None:
                stack.pop()
            elif isinstance(item, int):
                stack.append(self._body(item))
            else:
                yield _INDENT * (len(stack) - 1) + item

    def _file(self) -> Iterator[str | int]:
        if self.graph.shell.graph[0].name != defaults.ROOT_NAME or not self.members[0]:
            yield f"graph {self._graph_name(0)}"
        yield from self._body(0)
        for number in range(1, len(self.members)):
            if number not in self.owned:
                yield from (f"{self._graph_name(number)} {{", number, "}")

    def _body(self, number: int) -> Iterator[str | int]:
        """Lines, and the number of each subgraph at the place where its lines go."""
        for node in self.members[number]:
            line = self._node(node, number in self.owned)
            for subgraph in self.subgraphs[node]:
                yield from (f"{line} {self._graph_name(subgraph)} {{", subgraph)
                line = "}"
            yield line
        listed = listed_ports(self.graph.shell.graph[number].output, self.graph, self.members[number])
        if results := [found for entry in listed if (found := re.fullmatch(r"(.+):([0-9]{1,5})", entry))]:
            yield "return " + ", ".join(_source(found[1], int(found[2])) for found in results)

    def _graph_name(self, number: int) -> str:
        return spell_name(self.graph.shell.graph[number].name)

    def _node(self, node: int, in_subgraph: bool) -> str:
        op = self.graph.ops[node]
        input_names, output_names, attributes = split_attributes(op)
        is_parameter = in_subgraph and op.type == defaults.PARAMETER
        arguments = [_take_owner_port(attributes)] if is_parameter else []
        is_result = in_subgraph and op.type == defaults.RESULT
        for slot, descriptor in enumerate(op.input_desc):
            label = f"{spell_name(input_names[slot])}=" if slot in input_names else ""
            arguments.append(label + self._input(node, slot, descriptor, is_result))
        line = f"{spell_name(op.name)} = {spell_name(op.type)}{_angled(fields_of(op))}({', '.join(arguments)})"
        # The types of these outputs are inferred from afar, so they are always stated.
        state_types = is_parameter or bool(self.subgraphs[node] or self.graph.loops_back[node])
        outputs = self._outputs(node, op, input_names, output_names, state_types)
        inferred_count = max(defaults.output_count(op.type), self.outputs_used[node])
        if outputs != ["_"] * inferred_count:
            line += f" -> {', '.join(outputs) or '()'}"
        if self.awaited[node]:
            line += f" after {', '.join(spell_name(self.graph.names[src]) for src in self.awaited[node])}"
        return f"{line} with {_assignments(attributes)}" if attributes else line

    def _input(self, node: int, slot: int, descriptor: TensorDescriptor, is_result: bool) -> str:
        text, inferred = "_", defaults.TYPE
        if slot in self.sources[node]:
            src, out = self.sources[node][slot]
            text, inferred = _source(self.graph.names[src], out), self.output_types[src][out]
        if type_of(descriptor) != inferred:
            text += f" as {spell_value(type_of(descriptor))}"
        attributes = _descriptor_values(descriptor)
        owner_port = _take_owner_port(attributes) if is_result else f"@{slot}"
        return text + _angled(attributes) + ("" if owner_port == f"@{slot}" else f" {owner_port}")

    def _outputs(
        self, node: int, op: OpDef, input_names: Mapping[int, str], names: Mapping[int, str], state_types: bool
    ) -> list[str]:
        by_slot = [input_names.get(slot, "") for slot in range(len(op.input_desc))]
        outputs = []
        for index, descriptor in enumerate(op.output_desc):
            slot = defaults.typing_slot(names.get(index, ""), by_slot, self.sources[node])
            inferred = defaults.TYPE if slot is None else type_of(op.input_desc[slot])
            parts = [spell_name(names[index])] if index in names else []
            if state_types or type_of(descriptor) != inferred:
                parts.append(spell_value(type_of(descriptor)))
            outputs.append((": ".join(parts) or "_") + _angled(_descriptor_values(descriptor)))
        return outputs


def _take_names(attributes: dict[str, Value], prefix: str) -> dict[int, str]:
    names, ports = attributes.pop(f"{prefix}_key", None), attributes.pop(f"{prefix}_value", None)
    if not (isinstance(names, list) and isinstance(ports, list) and len(names) == len(ports)):
        return {}
    return {port: str(name) for name, port in dict(zip(names, ports, strict=True)).items() if isinstance(port, int)}


def _take_owner_port(attributes: dict[str, Value]) -> str:
    index = attributes.get(defaults.PARENT_INDEX)
    if type(index) is not int or not 0 <= index < 100_000:
        return "@_"
    del attributes[defaults.PARENT_INDEX]
    return f"@{index}"


def _descriptor_values(descriptor: TensorDescriptor) -> dict[str, Value]:
    """An attribute named like a field overrides it, as in GE."""
    fields: Iterable[tuple[str, Value]] = ((key, getattr(descriptor, key)) for key in DESCRIPTOR_FIELDS)
    return {key: value for key, value in fields if value and value != defaults.LAYOUT} | values_of(descriptor.attr)


def _source(name: str, out: int) -> str:
    return spell_name(name) + (f":{out}" if out else "")


def _angled(attributes: Mapping[str, Value]) -> str:
    return f"<{_assignments(attributes)}>" if attributes else ""


def _assignments(attributes: Mapping[str, Value]) -> str:
    return ", ".join(f"{spell_name(key)}={spell_value(value)}" for key, value in attributes.items())


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())
