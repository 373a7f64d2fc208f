"""What the benchmarks run still works, at a size that takes no time. Nothing here looks at a clock."""

import pytest
from benchmarks import conflicts, decode, evaluator, graphs
from benchmarks.workloads import WORKLOADS

import graphlaw


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_workload_means_the_same_to_every_engine(name):
    ours, *peers = (engine(name, 2000).answer for engine in evaluator.ENGINES)
    assert ours[0] > 1000
    assert peers == [ours, ours]


@pytest.mark.parametrize("shape", [*graphs.PLAIN, *graphs.HOSTILE])
def test_safe_repairs_each_shape(shape, tmp_path):
    graphs.write(shape, 10 if "MB" in shape else 60, tmp_path / "graph.air")
    graph = graphlaw.load(tmp_path / "graph.air")
    result = graphlaw.optimize(graph)
    assert result.unrepaired == graphlaw.verify(graph, result.graph) == []


@pytest.mark.parametrize("fault", conflicts.FAULTS)
def test_verify_gives_the_expected_verdict_at_the_size_that_warms_up(fault):
    assert len(conflicts._faulty(fault, [2]).answer) == 1


def test_the_decode_step_has_two_needless_copies_in_a_layer():
    graph = graphlaw.loads(decode.notation(1))
    assert graph.origin.exporter == "torchair"
    assert [action.kind for action in graphlaw.optimize(graph).actions] == ["remove_copy"] * 2
