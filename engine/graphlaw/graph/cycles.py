"""Finding a cycle of data and control edges, in linear time and without recursion."""

import numpy as np

from graphlaw.graph.model import Graph, Ids

_NAMES_SHOWN = 12


def find_cycle(graph: Graph) -> list[int]:
    """The nodes along one cycle, from its lowest number on, or none. A loop's back edges do not count."""
    src, dst = dependencies(graph)
    forward = ~graph.loops_back[src]
    src, dst = src[forward], dst[forward]
    position = np.zeros(len(graph.ops), np.int32)
    position[graph.nodes] = np.arange(len(graph.nodes))
    if np.all(position[src] < position[dst]):
        return []
    blocked = np.array(_waiting(src, dst, len(graph.ops)))[src] > 0
    return _walk_back(dict(zip(dst[blocked].tolist(), src[blocked].tolist(), strict=True)))


def describe_cycle(graph: Graph, cycle: list[int]) -> str:
    names = [repr(graph.names[node]) for node in cycle[:_NAMES_SHOWN]]
    if len(cycle) > _NAMES_SHOWN:
        names.append(f"({len(cycle) - _NAMES_SHOWN} more)")
    return " -> ".join([*names, names[0]])


def dependencies(graph: Graph) -> tuple[Ids, Ids]:
    """The sources and the targets of all data and control edges."""
    return np.concatenate([graph.edges.src, graph.controls.src]), np.concatenate([graph.edges.dst, graph.controls.dst])


def adjacency(src: Ids, dst: Ids, size: int) -> tuple[list[int], list[int]]:
    """Lists such that the targets of node n are `targets[starts[n] : starts[n + 1]]`."""
    starts = [0, *np.cumsum(np.bincount(src, minlength=size)).tolist()]
    return starts, dst[np.argsort(src, kind="stable")].tolist()


def _waiting(src: Ids, dst: Ids, size: int) -> list[int]:
    """How many edges each node still waits for once all that can run has run."""
    starts, targets = adjacency(src, dst, size)
    waiting: list[int] = np.bincount(dst, minlength=size).tolist()
    ready = [node for node, count in enumerate(waiting) if not count]
    for node in ready:
        for target in targets[starts[node] : starts[node + 1]]:
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    return waiting


def _walk_back(blocker: dict[int, int]) -> list[int]:
    """Each blocked node waits for another blocked one, so following them must come round."""
    if not blocker:
        return []
    steps: dict[int, int] = {}
    node = min(blocker)
    while node not in steps:
        steps[node] = len(steps)
        node = blocker[node]
    cycle = list(steps)[steps[node] :][::-1]
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]
