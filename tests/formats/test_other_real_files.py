"""The public .om, ge_onnx, TensorFlow and ONNX files."""

import json

import pytest

from graphlaw.formats import load, loads
from graphlaw.formats.ge.writer import to_bytes
from support.ports import ops_by_graph, tensors
from support.shared import SHARED, needs_shared

pytestmark = needs_shared

GRAPHS = SHARED / "graphs"
EXPECTED = json.loads((GRAPHS / "expected.json").read_text()) if GRAPHS.is_dir() else {}


@pytest.mark.parametrize("name", [name for name in EXPECTED if ".txt" not in name])
def test_a_file_gives_its_counts_and_a_model_that_loads(name):
    graph = load(GRAPHS / name)
    assert graph.origin.counts._asdict() == EXPECTED[name]
    assert len(loads(to_bytes(graph)).nodes) == len(graph.nodes)


def test_the_two_dumps_of_one_graph_agree():
    def outline(name):
        return {
            (graph, op.name): (op.type, op.input, op.subgraph_name, op.id, tensors([*op.input_desc, *op.output_desc]))
            for graph, ops in ops_by_graph(load(GRAPHS / name)).items()
            for op in ops.values()
        }

    assert outline("asys_graph11_Build.ge_onnx.pbtxt") == outline("asys_1_Build.ge_proto.txt")


def test_every_variable_op_of_a_training_graph_is_fed_a_handle():
    ops = ops_by_graph(load(GRAPHS / "voxelmorph_train.meta", keep="all"))["graph"].values()
    users = [op for op in ops if op.type in ("ReadVariableOp", "AssignVariableOp", "ResourceApplyAdam")]
    assert [tensors(op.input_desc)[0][0] for op in users] == ["DT_RESOURCE"] * 324
