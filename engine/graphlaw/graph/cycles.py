"""Finding a cycle of data and control edges."""

from collections.abc import Callable

import numpy as np

from graphlaw.algorithms.cycles import one_cycle
from graphlaw.graph.model import Graph, Ids

_NAMES_SHOWN = 12


def find_cycle(graph: Graph) -> list[int]:
    """The nodes along one cycle, from its lowest number on, or none. A loop's back edges do not count."""
    src, dst = forward_dependencies(graph)
    position = np.zeros(len(graph.ops), np.int32)
    position[graph.nodes] = np.arange(len(graph.nodes))
    return [] if np.all(position[src] < position[dst]) else one_cycle(len(graph.ops), src, dst)


def describe_cycle(graph: Graph, cycle: list[int]) -> str:
    return spell_cycle(cycle, graph.names.__getitem__)


def spell_cycle(cycle: list[int], name: Callable[[int], str]) -> str:
    names = [repr(name(node)) for node in cycle[:_NAMES_SHOWN]]
    if len(cycle) > _NAMES_SHOWN:
        names.append(f"({len(cycle) - _NAMES_SHOWN} more)")
    return " -> ".join([*names, names[0]])


def forward_dependencies(graph: Graph) -> tuple[Ids, Ids]:
    """The dependencies that are no back edges of a loop."""
    src, dst = dependencies(graph)
    forward = ~graph.loops_back[src]
    return src[forward], dst[forward]


def dependencies(graph: Graph) -> tuple[Ids, Ids]:
    """The sources and the targets of all data and control edges."""
    return np.concatenate([graph.edges.src, graph.controls.src]), np.concatenate([graph.edges.dst, graph.controls.dst])
