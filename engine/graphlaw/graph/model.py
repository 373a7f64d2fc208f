"""A GE model in memory: its nodes by number, and its edges as columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from graphlaw.graph.ops import Ops
    from graphlaw.graph.schema import AttrDef, ModelDef
    from graphlaw.graph.sources import Source, Sources
    from graphlaw.graph.steps import Steps

Ids = NDArray[np.int32]
Mask = NDArray[np.bool_]


class Edges(NamedTuple):
    """Data edges: output `out` of node `src` feeds input `slot` of node `dst`."""

    src: Ids
    out: Ids
    dst: Ids
    slot: Ids


class Controls(NamedTuple):
    """Control edges, each once."""

    src: Ids
    dst: Ids


class Subgraphs(NamedTuple):
    """Graph number `graph` is subgraph number `branch` of node `owner`."""

    owner: Ids
    branch: Ids
    graph: Ids


class Counts(NamedTuple):
    nodes: int
    data_edges: int
    control_edges: int
    subgraphs: int


@dataclass(frozen=True)
class Origin:
    """The file that a graph came from."""

    path: str
    format: str
    counts: Counts
    """Of the file as it is, before any conversion or restriction."""
    notes: tuple[str, ...] = ()
    """What the reader chose, and what the format leaves unknown."""
    exporter: str = ""
    """`torchair` if TorchAir made the graph."""


class Memo(dict[object, Any]):
    def __reduce__(self) -> tuple[type[Memo], tuple[()]]:
        """A copy starts empty."""
        return Memo, ()


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A root graph and all its subgraphs. Immutable: a rewrite makes a new Graph that shares the untouched ops.

    A node's number is its index in `ops`, and is the same in every Graph rewritten from this one. A removed node
    keeps its number and leaves `nodes`; a new node gets the next number. A graph's number is its index in
    `shell.graph`, where the root is 0. A graph that no node names has no row in `subgraphs`, and is otherwise like
    the rest.
    """

    origin: Origin
    shell: ModelDef
    """The model with every `op` list empty."""
    ops: Ops
    """Never changed in place. Where `rewired` is set, an op's `input` is stale: trust `edges` and `controls`."""
    names: Sequence[str]
    types: Sequence[str]
    ids: NDArray[np.int64]
    """The `id` field of each op, which need not be unique."""
    graph_of: Ids
    rewired: Mask
    loops_back: Mask
    """Set for a node whose outgoing edges are the back edges of a loop. Without those edges there is no cycle."""
    nodes: Ids
    """The nodes that exist, in the order in which they are written."""
    edges: Edges
    controls: Controls
    subgraphs: Subgraphs
    options: tuple[tuple[str, str], ...] = ()
    """The GE options that it was loaded with, each as key and value."""
    sources: Sources | None = None
    steps: Steps | None = None
    """The parts that run apart from each other, in a framework's file. None if the graph runs as a whole."""

    def source(self, node: int) -> Source | None:
        """Where the node of that number is in the file. None for a node that a rewrite added."""
        return self.sources.of(node) if self.sources else None

    @property
    def model_attrs(self) -> Mapping[str, AttrDef]:
        return self.shell.attr

    def graph_attrs(self, graph: int) -> Mapping[str, AttrDef]:
        return self.shell.graph[graph].attr

    def __repr__(self) -> str:
        counts = len(self.nodes), len(self.edges.src), len(self.controls.src), len(self.subgraphs.graph)
        fields = ", ".join(f"{name}={count}" for name, count in zip(Counts._fields, counts, strict=True))
        return f"<Graph {self.graph_names[0]!r} from {self.origin.path!r} ({self.origin.format}): {fields}>"

    def results(self, graph: int) -> Sequence[str]:
        """The outputs that a graph lists as its results, each as `node:out`."""
        return self.shell.graph[graph].output

    @property
    def graph_count(self) -> int:
        return len(self.shell.graph)

    @cached_property
    def graph_names(self) -> Sequence[str]:
        """By graph number."""
        return [graph.name for graph in self.shell.graph]

    @cached_property
    def memo(self) -> Memo:
        """For other layers to keep what they have worked out, for as long as the graph lives."""
        return Memo()


def members(graph: Graph) -> list[list[int]]:
    """The nodes of each graph, in the order in which they are written."""
    numbers = graph.graph_of[graph.nodes]
    nodes = graph.nodes[np.argsort(numbers, kind="stable")].tolist()
    ends = np.cumsum(np.bincount(numbers, minlength=graph.graph_count)).tolist()
    return [nodes[start:end] for start, end in pairwise([0, *ends])]
