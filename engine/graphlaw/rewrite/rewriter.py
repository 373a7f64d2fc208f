"""The steps of a rewrite. Each makes a new Graph, so a refusal leaves the caller's as it was."""

from collections.abc import Mapping, Sequence

from graphlaw.graph.cycles import describe_cycle, find_cycle
from graphlaw.graph.model import Graph
from graphlaw.rewrite.edges import Wiring
from graphlaw.rewrite.nodes import Nodes
from graphlaw.rewrite.removal import remove
from graphlaw.rewrite.replacement import rename_nodes, replace_nodes
from graphlaw.rewrite.request import ACTIONS, Conflict, Request, Row


def apply(graph: Graph, actions: Mapping[str, Sequence[Row]]) -> Graph:
    """The graph after these actions, or a Conflict.

    `actions` maps names in ACTIONS to rows as actions.dl declares them, in which a new node is any negative number.
    """
    request = Request(graph, actions)
    nodes = Nodes(request)
    wired = Wiring(request, nodes).graph
    if request.rows["replace_node"]:
        wired = replace_nodes(wired, request, nodes)
    if request.rows["link"] or request.rows["add_control"] or request.rows["replace_node"]:
        _refuse_cycle(wired, request, nodes)
    result = _remove(wired, [node for (node,) in request.rows["remove_node"]])
    return rename_nodes(result, request, nodes) if request.rows["rename_node"] else result


def _remove(graph: Graph, removed: list[int]) -> Graph:
    if not removed:
        return graph
    result = remove(graph, removed)
    if graph.loops_back[removed].any() and (cycle := find_cycle(result)):
        culprits = [("remove_node", (node,)) for node in removed if graph.loops_back[node]]
        raise Conflict(f"removing a loop's back edge would make a cycle: {describe_cycle(result, cycle)}", culprits)
    return result


def _refuse_cycle(wired: Graph, request: Request, nodes: Nodes) -> None:
    """Blames the actions that join two nodes of the cycle."""
    if cycle := find_cycle(wired):
        on_cycle = set(cycle)
        culprits = [
            (action, row)
            for action in ("link", "insert_node", "add_control")
            for row in request.rows[action]
            if all(nodes.number(row[column]) in on_cycle for column in ACTIONS[action])
        ]
        culprits += [("replace_node", row) for row in request.rows["replace_node"] if nodes.number(row[1]) in on_cycle]
        raise Conflict(f"the new edges would make a cycle: {describe_cycle(wired, cycle)}", culprits)
