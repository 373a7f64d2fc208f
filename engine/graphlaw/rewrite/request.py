"""The actions that the rewriter is given, and how it refuses them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from graphlaw.errors import GraphlawError
from graphlaw.graph.model import Graph
from graphlaw.rewrite.settings import SETTERS

Row = tuple[Any, ...]
Culprit = tuple[str, Row]

ACTIONS: Mapping[str, tuple[int, ...]] = {
    "add_node": (0, 3),
    "add_input": (0,),
    "add_output": (0,),
    "link": (0, 2),
    "insert_node": (0, 1),
    "drop_control": (0, 1),
    "add_control": (0, 1),
    **dict.fromkeys(SETTERS, (0,)),
    "clear_tensor_attr": (0,),
    "replace_node": (0, 1),
    "remove_node": (0,),
    "rename_node": (0,),
}
"""The actions in their order of effect, each with those of its columns that hold nodes."""


class Conflict(GraphlawError):
    """Actions that cannot be applied. `culprits` holds each as its name and row."""

    def __init__(self, message: str, culprits: Iterable[Culprit] = ()) -> None:
        super().__init__(message)
        self.culprits = list(culprits)


class Request:
    """Distinct rows for every action, which refer only to nodes that exist (by number) or are added (below 0)."""

    def __init__(self, graph: Graph, actions: Mapping[str, Sequence[Row]]) -> None:
        self.graph = graph
        self.rows = {action: list(dict.fromkeys(actions.get(action, ()))) for action in ACTIONS}
        self.added: dict[int, Row] = {}
        for row in self.rows["add_node"]:
            if row[0] >= 0:
                raise Conflict(f"{self.name(row[0])} is added, but is not a new node", [("add_node", row)])
            if (other := self.added.setdefault(row[0], row)) != row:
                raise Conflict(f"{self.name(row[0])} is added in two ways", [("add_node", other), ("add_node", row)])
        self._check_references()

    def name(self, node: int) -> str:
        if node in self.added:
            return f"the new node {self.added[node][2]!r}"
        return repr(self.graph.names[node]) if 0 <= node < len(self.graph.names) else f"node {node}"

    def touching(self, nodes: Collection[int], actions: Iterable[str]) -> list[Culprit]:
        """The rows of these actions that mention any of these nodes."""
        return [
            (action, row)
            for action in actions
            for row in self.rows[action]
            if any(row[column] in nodes for column in ACTIONS[action])
        ]

    def _check_references(self) -> None:
        mentioned = {row[column] for action, rows in self.rows.items() for column in ACTIONS[action] for row in rows}
        if missing := mentioned.difference(self.added, self.graph.nodes.data):
            node = min(missing)
            what = "a new node that no add_node makes" if node < 0 else f"{self.name(node)}, which is not in the graph"
            raise Conflict(f"an action refers to {what}", self.touching({node}, ACTIONS))
        for action, done in (("remove_node", "removed"), ("replace_node", "replaced")):
            self._check_leaving({row[0]: (action, row) for row in self.rows[action]}, done)

    def _check_leaving(self, leaving: Mapping[int, Culprit], done: str) -> None:
        if owners := leaving.keys() & self.graph.subgraphs.owner.tolist():
            owner = min(owners)
            raise Conflict(f"{self.name(owner)} cannot be {done}, because it owns subgraphs", [leaving[owner]])
        wasted = {"add_node": "added", **dict.fromkeys((*SETTERS, "clear_tensor_attr", "rename_node"), "changed")}
        for action, also in (wasted | {"replace_node": "replaced"}).items():
            if also != done and (row := next((row for row in self.rows[action] if row[0] in leaving), None)):
                raise Conflict(f"{self.name(row[0])} is both {done} and {also}", [(action, row), leaving[row[0]]])
