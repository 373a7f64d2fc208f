import pytest

import graphlaw
from graphlaw.formats.ge.writer import to_model
from support.random_graphs import random_graph


@pytest.fixture
def rewritten():
    """A random graph, and the ModelDef that `safe` makes of it."""

    def make(seed, races):
        graph = graphlaw.loads(random_graph(seed, races, size=7))
        return graph, to_model(graphlaw.optimize(graph).graph)

    return make
