"""What a release pickled still loads, and works.

pickles.bin is `pickle.dumps((graph, check(graph), check_files("total.graph")))` from version 0.1.0, where total.graph
holds support.outputs.CONFLICT.
"""

import pickle
from pathlib import Path

import graphlaw
from support.outputs import CONFLICT

GRAPH, FINDINGS, FILES = pickle.loads(Path(__file__).with_name("pickles.bin").read_bytes())


def test_a_graph_loads_and_can_be_rewritten():
    assert graphlaw.dumps(GRAPH) == graphlaw.dumps(graphlaw.loads(CONFLICT))
    assert "total.graph" in repr(GRAPH)
    assert [finding.nodes[0] for finding in graphlaw.check(GRAPH)] == ["total"]
    assert graphlaw.verify(GRAPH, graphlaw.optimize(GRAPH).graph) == []


def test_findings_and_file_results_load():
    [finding], [file] = FINDINGS, FILES
    assert (type(finding), finding.severity, finding.nodes[0]) == (graphlaw.Finding, "error", "total")
    assert file == graphlaw.FileResult("total.graph", FINDINGS, graph_name=GRAPH.graph_names[0])
    assert finding.message in repr(file)
