"""Naming and numbering new nodes, in a way that depends neither on the file's order nor on their stand-in numbers."""

from collections import Counter, defaultdict
from itertools import chain

from graphlaw.graph.names import Names
from graphlaw.rewrite.request import ACTIONS, Request, Row

# New nodes that want one name are told apart by what lies within this many actions of them.
_RADIUS = 3


def new_names(request: Request) -> dict[int, str]:
    """A name for each new node that no node of the model has or had, in the order in which they are to be written."""
    if not request.added:
        return {}
    names = Names(chain(request.graph.names, (name for _, name in request.rows["rename_node"])))
    return {node: names.fresh(request.added[node][2]) for node in _ordered(request)}


def _ordered(request: Request) -> list[int]:
    """By the name wanted, then by the actions on each, refining ties as in colour refinement."""
    keys: dict[int, Row] = {node: (row[2],) for node, row in request.added.items()}
    for _ in range(_RADIUS):
        uses = Counter(keys.values())
        tied = {node for node, key in keys.items() if uses[key] > 1}
        if not tied:
            break
        colour = {key: number for number, key in enumerate(sorted(uses))}
        colours = {node: colour[key] for node, key in keys.items()}
        described = _descriptions(request, tied, colours)
        keys = {node: (colours[node], *sorted(described.get(node, ()))) for node in keys}
    return sorted(keys, key=keys.__getitem__)


def _descriptions(request: Request, nodes: set[int], colours: dict[int, int]) -> dict[int, list[Row]]:
    """The actions on each of these nodes, with an old node written as its name and a new one as its colour."""
    graph = request.graph
    graph_names = graph.graph_names
    described = defaultdict(list)
    for action, row in request.touching(nodes, ACTIONS):
        written = list(row)
        for column in ACTIONS[action]:
            node = row[column]
            written[column] = (
                (colours[node],) if node < 0 else (-1, graph.names[node], graph_names[int(graph.graph_of[node])])
            )
        for column in ACTIONS[action]:
            if row[column] in nodes:
                described[row[column]].append((action, column, *written))
    return described
