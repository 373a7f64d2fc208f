"""The ports that a graph lists as its inputs and results, which it does by the names of their nodes."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from graphlaw.graph.model import Graph

_ROLES = ("input", "output")


class Listed(NamedTuple):
    """Entry `place` in the list `role` of a graph is `node:port`."""

    graph: int
    role: str
    place: int
    node: int
    port: str

    @property
    def is_result(self) -> bool:
        """With a negative port, an entry only says that the node is to run."""
        return self.role == "output" and not self.port.startswith("-")


def listed(graph: Graph) -> list[Listed]:
    """The entries whose nodes exist."""
    entries = [
        (number, role, place, entry.rpartition(":"))
        for number, shell in enumerate(graph.shell.graph)
        for role in _ROLES
        for place, entry in enumerate(getattr(shell, role))
        if ":" in entry
    ]
    wanted, names = {name for *_, (name, _, _) in entries}, graph.names
    named = [node for node in graph.nodes.tolist() if names[node] in wanted] if entries else []
    nodes = {(int(graph.graph_of[node]), names[node]): node for node in named}
    return [
        Listed(number, role, place, nodes[number, name], port)
        for number, role, place, (name, _, port) in entries
        if (number, name) in nodes
    ]


def relisted(before: Graph, after: Graph, move: Callable[[Listed], tuple[int, int | str]]) -> Graph:
    """`after`, listing the node and port that `move` gives for each entry of `before`, if it has that node."""
    if not any(shell.input or shell.output for shell in before.shell.graph):
        return after
    moves = {entry[:3]: move(entry) for entry in listed(before)}
    alive = {node for node, _ in moves.values()}.intersection(after.nodes.data)
    texts = {key: f"{after.names[node]}:{port}" for key, (node, port) in moves.items() if node in alive}
    model = deepcopy(before.shell)
    for number, shell in enumerate(model.graph):
        for role in _ROLES:
            entries = getattr(shell, role)
            moved = [texts.get((number, role, place)) if ":" in old else old for place, old in enumerate(entries)]
            entries[:] = [entry for entry in moved if entry is not None]
    return replace(after, shell=model)
