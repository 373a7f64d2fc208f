"""Which nodes run before which, across subgraph borders."""

from collections import deque
from itertools import groupby

import numpy as np

from graphlaw.analysis.order.dag import Dag, places, walk
from graphlaw.analysis.order.reach import Reach
from graphlaw.datalog.keys import starts_of_runs
from graphlaw.datalog.symbols import Column
from graphlaw.graph.cycles import dependencies
from graphlaw.graph.model import Graph, Mask


class Order:
    """The strict partial order that data and control edges put on a graph's nodes. Back edges order nothing.

    It is held as one DAG in which a node has a `start` and a `finish` vertex. These differ only for an owner, whose
    subgraphs lie between the two. So an owner and a node inside it are unordered, as are its different subgraphs.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        nodes = np.arange(len(graph.ops), dtype=np.int32)
        owners = np.sort(graph.subgraphs.owner)
        owners = owners[starts_of_runs(owners)]
        finish = nodes.copy()
        finish[owners] = len(nodes) + np.arange(len(owners))
        size = len(nodes) + len(owners)
        src, dst = _edges(graph, owners, finish)
        vertices, ends = walk(size, src, dst)
        number = places(vertices)
        self.dag = Dag(size, number[src], number[dst])
        self.start: Column = number[nodes]
        self.finish: Column = number[finish]
        self.node_at: Column = np.concatenate([nodes, owners])[vertices]
        self._reach = Reach(self.dag, ends)

    def covers(self, nodes: Column) -> Mask:
        """Which of these values are node numbers. One that stands for a node yet to be added is not."""
        return (nodes >= 0) & (nodes < len(self.start))

    def precedes(self, a: Column, b: Column) -> Mask:
        holds: Mask = (a != b) & self.covers(a) & self.covers(b)
        holds[holds] = self._reach.test(self.finish[a[holds]], self.start[b[holds]])
        return holds

    def path(self, a: int, b: int) -> list[int]:
        """A shortest path from a to b, with each owner whose border it crosses. Empty unless a precedes b."""
        if not self.precedes(np.array([a]), np.array([b]))[0]:
            return []
        source, target = int(self.finish[a]), int(self.start[b])
        came_from = {source: source}
        queue = deque([source])
        while target not in came_from:
            vertex = queue.popleft()
            for successor in self.dag.successors(vertex):
                if successor <= target and successor not in came_from:
                    came_from[successor] = vertex
                    queue.append(successor)
        vertices = [target]
        while vertices[-1] != source:
            vertices.append(came_from[vertices[-1]])
        return [node for node, _ in groupby(self.node_at[vertices[::-1]].tolist())]


def _edges(graph: Graph, owners: Column, finish: Column) -> tuple[Column, Column]:
    """The graph's own edges, and those from each owner's start through its subgraphs to its finish."""
    src, dst = dependencies(graph)
    forward = ~graph.loops_back[src]
    src, dst = src[forward], dst[forward]
    owner_of_graph = np.full(graph.graph_count, -1, np.int32)
    owner_of_graph[graph.subgraphs.graph] = graph.subgraphs.owner
    owner_of = owner_of_graph[graph.graph_of]
    inner = graph.nodes[owner_of[graph.nodes] >= 0]
    first = inner[np.bincount(dst, minlength=len(finish))[inner] == 0]
    last = inner[np.bincount(src, minlength=len(finish))[inner] == 0]
    return (
        np.concatenate([finish[src], owners, owner_of[first], finish[last]]),
        np.concatenate([dst, finish[owners], first, finish[owner_of[last]]]),
    )
