"""The total orders on a graph's nodes and edges: the file's, and GE's own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from graphlaw.algorithms.columns import Column, starts_of_runs
from graphlaw.algorithms.topological import breadth_first, walk
from graphlaw.graph.attributes import CONSUMER_ORDER
from graphlaw.graph.cycles import dependencies
from graphlaw.graph.model import Graph, Mask

_CONTROL = -1


def roots(graph: Graph) -> Column:
    return np.flatnonzero(np.bincount(graph.subgraphs.graph, minlength=graph.graph_count) == 0).astype(np.int32)


def listed(graph: Graph) -> Column:
    """The nodes in file order, with each owner followed at once by the nodes of its subgraphs."""
    by_graph = graph.nodes[np.argsort(graph.graph_of[graph.nodes], kind="stable")]
    bounds = graph.graph_of[by_graph].searchsorted(np.arange(graph.graph_count + 1)).tolist()
    place = np.full(len(graph.ops), -1)
    place[by_graph] = np.arange(len(by_graph))
    # For each graph, from last to first: the place after an owner, and a subgraph that goes there.
    calls: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    owners, branches, inner = graph.subgraphs
    rows = zip(*(each.tolist() for each in (place[owners] + 1, branches, inner, graph.graph_of[owners])), strict=True)
    for after, _, subgraph, outer in sorted(rows, reverse=True):
        if after:
            calls[outer].append((after, subgraph))
    pieces = [by_graph[:0]]
    stack = [(root, bounds[root]) for root in reversed(roots(graph).tolist())]
    while stack:
        number, start = stack.pop()
        if calls[number]:
            end, subgraph = calls[number].pop()
            stack += [(number, end), (subgraph, bounds[subgraph])]
        else:
            end = bounds[number + 1]
        pieces.append(by_graph[start:end])
    return np.concatenate(pieces)


class Links:
    """A graph's edges as GE holds them: by source, then by output with control edges last, then by age.

    A dump records the ages, which go on holding for the edges that no rewrite has moved. Other edges are younger, and
    keep the order of `Graph.edges`: that of the file, with each rewrite's new edges at the end.
    """

    def __init__(self, graph: Graph, recording: Iterable[int]) -> None:
        """`recording` are the nodes that have the attribute CONSUMER_ORDER."""
        self._graph = graph
        src, dst = dependencies(graph)
        controls = np.full(len(graph.controls.src), _CONTROL, np.int32)
        out, slot = np.concatenate([graph.edges.out, controls]), np.concatenate([graph.edges.slot, controls])
        age = np.zeros(len(src))
        if recorded := dict(_recorded_ages(graph, recording)):
            rows = zip(src.tolist(), out.tolist(), dst.tolist(), slot.tolist(), strict=True)
            age[:] = [recorded.get((f"{graph.names[s]}:{o}", d, i), np.inf) for s, o, d, i in rows]
        by_age = np.lexsort((age, out, out == _CONTROL, src))
        self._src, self._out, self._dst, self._slot = (column[by_age] for column in (src, out, dst, slot))

    def consumer_order(self) -> list[Column]:
        """Rows (dst, slot, i): that input is the i-th consumer of the output that feeds it."""
        place = _place_in_run(starts_of_runs(self._src) | starts_of_runs(self._out))
        data = self._out != _CONTROL
        return [self._dst[data], self._slot[data], place[data]]

    def depth_first(self, first: Sequence[Column]) -> list[Column]:
        """Rows (n, i) of GE's default sort of each graph: of the ready consumers, the one linked last goes next."""
        src, dst, sources = self._forward(first)
        return self._numbered(walk(len(self._graph.ops), src, dst, sources[::-1]).vertices)

    def breadth_first(self, first: Sequence[Column]) -> list[Column]:
        """Rows (n, i) of GE's sort for training: consumers queue up by name, and a source waits for an empty queue."""
        src, dst, sources = self._forward(first)
        return self._numbered(breadth_first(len(self._graph.ops), src, dst, sources, self._graph.names.__getitem__))

    def _forward(self, first: Sequence[Column]) -> tuple[Column, Column, Column]:
        """The edges that order nodes, and the sources: graph by graph, those in `first` ahead, then in file order."""
        graph = self._graph
        forward = ~graph.loops_back[self._src]
        src, dst = self._src[forward], self._dst[forward]
        sources = graph.nodes[np.bincount(dst, minlength=len(graph.ops))[graph.nodes] == 0]
        return src, dst, sources[np.lexsort((~np.isin(sources, first[0]), graph.graph_of[sources]))]

    def _numbered(self, nodes: Column) -> list[Column]:
        return [nodes, _place_in_run(starts_of_runs(self._graph.graph_of[nodes]))]


def _recorded_ages(graph: Graph, nodes: Iterable[int]) -> Iterator[tuple[tuple[str, int, int], int]]:
    """For each entry of these nodes' inputs as the file had them: (entry, node, slot), and the age."""
    for node in nodes:
        op = graph.ops[node]
        ages = op.attr[CONSUMER_ORDER].list.i
        if len(ages) == len(op.input):
            slot = 0
            for entry, age in zip(op.input, ages, strict=True):
                is_control = entry.endswith(f":{_CONTROL}")
                yield (entry, node, _CONTROL if is_control else slot), age
                slot += not is_control


def _place_in_run(starts: Mask) -> Column:
    index = np.arange(len(starts), dtype=np.int32)
    return index - np.maximum.accumulate(index * starts)
