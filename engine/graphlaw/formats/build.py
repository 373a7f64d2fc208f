"""From a ModelDef to a Graph, refusing what GE could not load or run."""

import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count

import numpy as np
from google.protobuf.message import DecodeError

from graphlaw.errors import GraphlawError
from graphlaw.formats import wire
from graphlaw.formats.protos import damaged
from graphlaw.formats.reading import Reading, Trace
from graphlaw.graph.cycles import describe_cycle, find_cycle
from graphlaw.graph.hints import name_hint
from graphlaw.graph.model import Controls, Counts, Edges, Graph, Ids, Origin, Subgraphs
from graphlaw.graph.ops import Ops
from graphlaw.graph.schema import GRAPH_FIELD, OP_FIELD, GraphDef, ModelDef, OpDef
from graphlaw.graph.sources import Sources

# GE's own sort ignores the edges from these types and no others, also in late dumps with lowered loops.
_LOOPING_TYPES = frozenset({"NextIteration", "RefNextIteration"})


def from_model(model: ModelDef) -> Graph:
    return build(Reading(model, "ge_proto"), "<model>")


def build(reading: Reading, path: str) -> Graph:
    """The whole graph that was read, checked."""
    model = reading.model
    builder = _Builder(path, reading.lines)
    try:
        ops = Ops(builder.scan(model if isinstance(model, bytes) else model.SerializeToString(deterministic=True)))
    except DecodeError as error:
        raise damaged(path, error) from None
    return builder.finish(ops, reading)


class _Builder:
    """Gathers the columns of a Graph. Only one op is parsed at a time."""

    def __init__(self, path: str, lines: Sequence[int]) -> None:
        self.path = path
        self.lines = lines
        self.shell = ModelDef()
        self.names: list[str] = []
        self.types: list[str] = []
        self.ids = array("q")
        self.graph_of = array("i")
        self.input_counts = array("i")
        self.output_counts = array("i")
        self.looping: list[int] = []
        self.calls: list[tuple[int, int, str]] = []
        self.edges = array("i")
        self.controls = array("i")
        self.control_entries = 0

    def scan(self, data: bytes) -> Iterator[bytes]:
        """Yields each encoded op, and puts everything else into the shell."""
        # Listed first, so that a file cut short is refused before any of it is judged.
        for field in list(wire.fields(data, 0, len(data))):
            if (field.number, field.kind) == (GRAPH_FIELD, wire.BYTES):
                yield from self._scan_graph(data, field, self.shell.graph.add())
            else:
                self.shell.MergeFromString(data[field.start : field.end])

    def finish(self, ops: Ops, reading: Reading) -> Graph:
        if not self.shell.graph:
            raise GraphlawError(f"{self.path}: the file holds no graph; is it truncated?")
        edges = Edges(*_columns(self.edges, 4))
        self._check_ports(edges)
        counts = Counts(len(ops), len(edges.src), self.control_entries, len(self.shell.graph) - 1)
        loops_back = np.zeros(len(ops), np.bool_)
        loops_back[self.looping] = True
        graph_of = np.array(self.graph_of, np.int32)
        graph = Graph(
            origin=Origin(self.path, reading.format, reading.counts or counts, reading.notes),
            shell=self.shell,
            ops=ops,
            names=self.names,
            types=self.types,
            ids=np.array(self.ids, np.int64),
            graph_of=graph_of,
            rewired=np.zeros(len(ops), np.bool_),
            loops_back=loops_back,
            nodes=np.arange(len(ops), dtype=np.int32),
            edges=edges,
            controls=Controls(*_columns(self.controls, 2)),
            subgraphs=self._subgraphs(),
            sources=self._sources(reading, graph_of),
        )
        if cycle := find_cycle(graph):
            raise self._refusal(cycle[0], f"lies on a cycle: {describe_cycle(graph, cycle)}")
        return graph

    def _sources(self, reading: Reading, graph_of: Ids) -> Sources:
        own = ["", *(graph.name for graph in self.shell.graph[1:])]
        names, made_up, functions = reading.trace or Trace(self.names, (), own)
        sources = Sources(
            self.names if names == self.names else names,
            graph_of,
            functions,
            np.array(made_up, np.bool_) if made_up else np.zeros(len(names), np.bool_),
            np.array(self.lines, np.int32) if self.lines else np.zeros(len(names), np.int32),
        )
        return replace(sources, lines=np.array(reading.locate(sources), np.int32)) if reading.locate else sources

    def _scan_graph(self, data: bytes, within: wire.Field, graph: GraphDef) -> Iterator[bytes]:
        first = len(self.names)
        inputs: list[list[str]] = []
        for number, kind, start, body, end in wire.fields(data, within.body, within.end):
            if number == OP_FIELD and kind == wire.BYTES:
                encoded = data[body:end]
                op = OpDef.FromString(encoded)
                self._add_node(op)
                inputs.append(op.input[:])
                yield encoded
            else:
                graph.MergeFromString(data[start:end])
        numbers = self._numbers(first)
        for node, entries in enumerate(inputs, first):
            self._link(node, entries, numbers)
        self._check_interface(graph, numbers)

    def _add_node(self, op: OpDef) -> None:
        node, op_type = len(self.names), sys.intern(op.type)
        self.names.append(op.name)
        self.types.append(op_type)
        self.ids.append(op.id)
        self.graph_of.append(len(self.shell.graph) - 1)
        self.input_counts.append(len(op.input_desc))
        self.output_counts.append(len(op.output_desc))
        if op.subgraph_name:
            self.calls += [(node, branch, name) for branch, name in enumerate(op.subgraph_name) if name]
        if op_type == "FrameworkOp" and "original_type" in op.attr:
            op_type = op.attr["original_type"].s.decode(errors="replace")
        if op_type in _LOOPING_TYPES:
            self.looping.append(node)

    def _numbers(self, first: int) -> dict[str, int]:
        numbers = dict(zip(self.names[first:], count(first), strict=False))
        if len(numbers) == len(self.names) - first:
            return numbers
        numbers.clear()
        for node, name in enumerate(self.names[first:], first):
            if numbers.setdefault(name, node) != node:
                raise self._refusal(node, "has the same name as an earlier node")
        return numbers

    def _link(self, node: int, entries: list[str], numbers: dict[str, int]) -> None:
        slot = 0
        awaited: dict[int, None] = {}
        for entry in entries:
            if not entry:
                slot += 1
                continue
            name, colon, port = entry.rpartition(":")
            if not colon or (out := _port_number(port)) is None:
                raise self._refusal(node, f"has the input {entry!r}, which is not of the form 'node:output'")
            if (source := numbers.get(name)) is None:
                raise self._refusal(node, f"has an input from {name!r}, {_absent(name, numbers)}")
            if out < 0:
                awaited[source] = None
                self.control_entries += 1
            else:
                self.edges.fromlist([source, out, node, slot])
                slot += 1
        for source in awaited:
            self.controls.extend((source, node))

    def _check_interface(self, graph: GraphDef, numbers: dict[str, int]) -> None:
        for role, entries in (("input", graph.input), ("output", graph.output)):
            for entry in entries:
                name, colon, _ = entry.rpartition(":")
                if colon and name not in numbers:
                    raise GraphlawError(
                        f"{self.path}: graph {graph.name!r} lists the {role} {name!r}, {_absent(name, numbers)}"
                    )

    def _check_ports(self, edges: Edges) -> None:
        outputs, inputs = np.array(self.output_counts)[edges.src], np.array(self.input_counts)[edges.dst]
        wrong = np.flatnonzero((edges.out >= outputs) | (edges.slot >= inputs))
        if not len(wrong):
            return
        src, out, dst, slot = (int(column[wrong[0]]) for column in edges)
        if slot >= self.input_counts[dst]:
            raise self._refusal(dst, f"has an edge into input {slot}, but only {self.input_counts[dst]} input_desc")
        raise self._refusal(
            dst, f"reads output {out} of {self.names[src]!r}, whose number of outputs is {self.output_counts[src]}"
        )

    def _subgraphs(self) -> Subgraphs:
        numbers: dict[str, int] = {}
        for number, graph in enumerate(self.shell.graph):
            if numbers.setdefault(graph.name, number) != number:
                raise GraphlawError(f"{self.path}: two graphs are named {graph.name!r}")
        owners: dict[int, int] = {}
        rows = array("i")
        for node, branch, name in self.calls:
            if name not in numbers:
                hint = name_hint(name, numbers) or "; is the file truncated?"
                raise self._refusal(node, f"names the subgraph {name!r}, which is missing{hint}")
            if numbers[name] in (0, self.graph_of[node]):
                raise self._refusal(node, f"makes the graph {name!r} contain itself")
            if owners.get(numbers[name]) == node:  # GE's serializer of 2020 repeats the names of a loaded graph.
                continue
            if numbers[name] in owners:
                other = self._label(owners[numbers[name]])
                raise self._refusal(node, f"names the subgraph {name!r}, which already belongs to {other}")
            owners[numbers[name]] = node
            rows.extend((node, branch, numbers[name]))
        self._check_nesting(owners)
        return Subgraphs(*_columns(rows, 3))

    def _check_nesting(self, owners: dict[int, int]) -> None:
        """Climbs from each subgraph, as far as a graph that an earlier climb has passed."""
        climb_of: dict[int, int] = {}
        for start in owners:
            graph = start
            while graph in owners and graph not in climb_of:
                climb_of[graph] = start
                graph = self.graph_of[owners[graph]]
            if climb_of.get(graph) == start:
                raise self._refusal(owners[graph], f"makes the graph {self.shell.graph[graph].name!r} contain itself")

    def _label(self, node: int) -> str:
        graph = self.graph_of[node]
        return f"node {self.names[node]!r}" + (f" of graph {self.shell.graph[graph].name!r}" if graph else "")

    def _refusal(self, node: int, fault: str) -> GraphlawError:
        place = f"{self.path}:{self.lines[node]}" if self.lines else self.path
        return GraphlawError(f"{place}: {self._label(node)} {fault}")


@lru_cache(maxsize=256)
def _port_number(text: str) -> int | None:
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 10 else None


def _absent(name: str, numbers: dict[str, int]) -> str:
    return f"which is not a node of that graph{name_hint(name, numbers)}"


def _columns(rows: Sequence[int], width: int) -> list[Ids]:
    table = np.array(rows, np.int32).reshape(-1, width)
    return [table[:, column].copy() for column in range(width)]
