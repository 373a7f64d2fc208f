"""From a ModelDef to a Graph, refusing what GE could not load or run."""

import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, compress, count, islice, pairwise
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from graphlaw.errors import GraphlawError
from graphlaw.formats import op_runs, wire
from graphlaw.formats.protos import damaged
from graphlaw.formats.reading import Reading, Trace
from graphlaw.graph.cycles import describe_cycle, find_cycle
from graphlaw.graph.hints import name_hint
from graphlaw.graph.model import Controls, Counts, Edges, Graph, Ids, Origin, Subgraphs
from graphlaw.graph.ops import HEAVY_BYTES, NO_KIND, Ops
from graphlaw.graph.schema import GRAPH_FIELD, OP_FIELD, GraphDef, ModelDef, OpDef
from graphlaw.graph.sources import Sources
from graphlaw.graph.views import OUTLINE

# GE's own sort ignores the edges from these types and no others, also in late dumps with lowered loops.
_LOOPING_TYPES = frozenset({"NextIteration", "RefNextIteration"})
_MANY_OPS = 64
_MAX_KINDS = 4096


def from_model(model: ModelDef) -> Graph:
    return build(Reading(model, "ge_proto"), "<model>")


def build(reading: Reading, path: str) -> Graph:
    """The whole graph that was read, checked."""
    model = reading.model
    builder = _Builder(path, reading.lines)
    ops = Ops()
    try:
        ops.held += builder.scan(model if isinstance(model, bytes) else model.SerializeToString(deterministic=True))
    except DecodeError as error:
        raise damaged(path, error) from None
    return builder.finish(ops, reading)


class _Traits(NamedTuple):
    """What follows from an op's outline."""

    type: str
    inputs: int
    outputs: int
    calls: list[tuple[int, str]]
    """The number and the name of each subgraph."""
    loops_back: bool


class _Builder:
    """Gathers the columns of a Graph. Only a few ops are parsed at a time."""

    def __init__(self, path: str, lines: Sequence[int]) -> None:
        self.path = path
        self.lines = lines
        self.shell = ModelDef()
        self.names: list[str] = []
        self.types: list[str] = []
        self.ids = array("q")
        self.kinds = array("i")
        self.kind_of: dict[bytes, int] = {}
        self.traits: dict[int, _Traits] = {}
        self.entries: list[str] = []
        """The `input` of each op of the current graph, one after the other."""
        self.entry_counts = array("i")
        self.graph_of = array("i")
        self.input_counts = array("i")
        self.output_counts = array("i")
        self.looping: list[int] = []
        self.calls: list[tuple[int, int, str]] = []
        self.edges = array("i")
        self.controls = array("i")
        self.control_entries = 0

    def scan(self, data: bytes) -> Iterator[OpDef | bytes]:
        """Yields each op as `Ops` holds it, and puts everything else into the shell."""
        # Listed first, so that a file cut short is refused before any of it is judged.
        for field in list(wire.fields(data, 0, len(data))):
            if (field.number, field.kind) == (GRAPH_FIELD, wire.BYTES):
                yield from self._scan_graph(data, field, self.shell.graph.add())
            else:
                self.shell.MergeFromString(data[field.start : field.end])

    def finish(self, ops: Ops, reading: Reading) -> Graph:
        if not self.shell.graph:
            raise GraphlawError(f"{self.path}: the file holds no graph; is it truncated?")
        ops.kinds = np.array(self.kinds, np.int32)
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

    def _scan_graph(self, data: bytes, within: wire.Field, graph: GraphDef) -> Iterator[OpDef | bytes]:
        first, start = len(self.names), within.body
        self.entries, self.entry_counts = [], array("i")
        while start < within.end:
            ops, end = op_runs.run_at(data, start, within.end)
            if not ops:
                number, kind, _, body, end = field = next(fields := wire.fields(data, start, within.end))
                if number == OP_FIELD and kind == wire.BYTES:
                    ops = [data[body:end]]
                else:
                    graph.MergeFromString(data[field.start : end])
            if len(ops) >= _MANY_OPS and self._add_run(ops, data[start:end]):
                yield from ops
            else:
                for encoded in ops:
                    self._add_node(op := OpDef.FromString(encoded))
                    yield encoded if len(encoded) < HEAVY_BYTES else op
            if end > within.end:
                next(fields)  # Says by how much.
            start = end
        numbers = self._numbers(first)
        self._link_all(first, numbers)
        self._check_interface(graph, numbers)

    def _add_node(self, op: OpDef) -> None:
        node, traits = len(self.names), _traits(op)
        self.names.append(op.name)
        self.types.append(traits.type)
        self.ids.append(op.id)
        self.kinds.append(NO_KIND)
        self.graph_of.append(len(self.shell.graph) - 1)
        self.input_counts.append(traits.inputs)
        self.output_counts.append(traits.outputs)
        self.entries += op.input[:]
        self.entry_counts.append(len(op.input))
        self._add_role(node, traits)

    def _add_role(self, node: int, traits: _Traits) -> None:
        self.calls += [(node, branch, name) for branch, name in traits.calls]
        if traits.loops_back:
            self.looping.append(node)

    def _add_run(self, ops: list[bytes], encoded: bytes) -> bool:
        """Like `_add_node` for each, but parses only one op of each outline. If it says no, it has added nothing."""
        if len(self.kind_of) > _MAX_KINDS:
            self.kind_of, self.traits = {}, {}
        first = len(self.names)
        try:
            shapes = OUTLINE.of_graph(encoded)
            if (identities := op_runs.identities(ops)) is None:
                return False
            examples = dict(zip(reversed(shapes), reversed(range(len(ops))), strict=True))
            new = {shape: _traits(OpDef.FromString(ops[examples[shape]])) for shape in examples.keys() - self.kind_of}
        except DecodeError:
            return False
        for shape, each in new.items():
            self.kind_of[shape] = kind = first + examples[shape]
            self.traits[kind] = each
        kinds = [*map(self.kind_of.__getitem__, shapes)]
        traits = [*map(self.traits.__getitem__, kinds)]
        types, inputs, outputs, calls, looping = zip(*traits, strict=True)
        self.names += identities.names
        self.types += types
        self.ids.frombytes(identities.ids.tobytes())
        self.kinds.fromlist(kinds)
        self.graph_of += array("i", [len(self.shell.graph) - 1]) * len(ops)
        self.input_counts.fromlist([*inputs])
        self.output_counts.fromlist([*outputs])
        self.entries += identities.inputs
        self.entry_counts.fromlist(identities.input_counts.tolist())
        for place in sorted({*compress(count(), calls), *compress(count(), looping)}):
            self._add_role(first + place, traits[place])
        return True

    def _link_all(self, first: int, numbers: dict[str, int]) -> None:
        """A run of nodes at a time, since an entry takes several objects while it is read."""
        waiting = iter(self.entries)
        for place in range(0, len(self.entry_counts), op_runs.MAX_OPS):
            counts = self.entry_counts[place : place + op_runs.MAX_OPS]
            entries = [*islice(waiting, sum(counts))]
            if len(counts) >= _MANY_OPS and (links := op_runs.links(first + place, counts, entries, numbers)):
                self.edges.frombytes(links.edges.tobytes())
                self.controls.frombytes(links.controls.tobytes())
                self.control_entries += links.control_entries
            else:
                for node, (start, end) in enumerate(pairwise(accumulate(counts, initial=0)), first + place):
                    self._link(node, entries[start:end], numbers)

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
            if not colon or (out := op_runs.port_number(port)) is None:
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


def _traits(op: OpDef) -> _Traits:
    acts_as = op.type
    if acts_as == "FrameworkOp" and "original_type" in op.attr:
        acts_as = op.attr["original_type"].s.decode(errors="replace")
    calls = [(branch, name) for branch, name in enumerate(op.subgraph_name[:]) if name]
    return _Traits(sys.intern(op.type), len(op.input_desc), len(op.output_desc), calls, acts_as in _LOOPING_TYPES)


def _absent(name: str, numbers: dict[str, int]) -> str:
    return f"which is not a node of that graph{name_hint(name, numbers)}"


def _columns(rows: Sequence[int], width: int) -> list[Ids]:
    table = np.array(rows, np.int32).reshape(-1, width)
    return [table[:, column].copy() for column in range(width)]
