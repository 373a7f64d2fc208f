"""Small graphs, and ways to look at them."""

import pytest

from graphlaw.errors import GraphlawError
from graphlaw.formats import loads

BRANCHING = """
flag = Data() -> bool[]
w    = Variable() -> float[64, 64]
pick = If(flag, w) then {
    a   = Data()
    out = NetOutput(a)
} else {
    a   = Data()
    neg = Neg(a)
    out = NetOutput(neg)
}
step = Assign(ref=w, value=pick) -> ref after flag with use_locking=true
out  = NetOutput(step)
"""


def node_names(graph):
    return [graph.names[node] for node in graph.nodes]


def op_named(graph, name):
    return graph.ops[graph.names.index(name)]


def refusal(content, **options):
    """The message with which the content is refused."""
    with pytest.raises(GraphlawError) as caught:
        loads(content, **options)
    return str(caught.value)
