"""Runs a declared algorithm on rows of codes, following the graph's own edges."""

import numpy as np

from graphlaw.algorithms.inheritance import LatestInheritance
from graphlaw.analysis.algorithms import ALGORITHMS, Call
from graphlaw.analysis.facts.world import GraphWorld
from graphlaw.analysis.order import NodeOrder
from graphlaw.language.algorithms import algorithms


def columns(rows, width=2):
    return list(np.array(sorted(rows), np.int32).reshape(-1, width).T)


def computed(name, graph, *operands, latest=None):
    """The sorted rows of the result."""
    latest = latest or LatestInheritance()
    call = Call(name, graph, lambda: NodeOrder.of_edges(graph), lambda: GraphWorld(graph).links, int, latest)
    given = (columns(rows, len(each.columns)) for rows, each in zip(operands, algorithms()[name].inputs, strict=False))
    return sorted(zip(*(column.tolist() for column in ALGORITHMS[name](call, *given)), strict=True))
