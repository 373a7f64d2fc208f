"""Two lines of rules teach any policy a new scope writer."""

import pytest

import graphlaw
from graphlaw.testing.graph_differences import differences

# The call is there for ge2020, which protects nothing in a graph without subgraphs.
BEFORE = """
w    = Variable()
fuse = MyFusedAllReduce(w)
call = PartitionedCall(fuse) { a = Data(); neg = Neg(a); out = NetOutput(neg) }
out  = NetOutput(call, w)
"""
AFTER = BEFORE.replace("MyFusedAllReduce(w)", "MyFusedAllReduce(copy); copy = Identity(w)")


@pytest.mark.parametrize("base", ["ge2020", "ge2026", "safe"])
def test_a_new_scope_writer_gets_a_copy(base, tmp_path):
    policy = tmp_path / "mine.dl"
    policy.write_text(f'.import "{base}.dl"\nscope_writer("MyFusedAllReduce").\n')
    graph = graphlaw.loads(BEFORE)

    assert graphlaw.optimize(graph, base).actions == []
    assert differences(graphlaw.loads(AFTER), graphlaw.optimize(graph, policy).graph, graph) == []
