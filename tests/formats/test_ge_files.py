import gzip
import json
import subprocess
import sys
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, text_format

from graphlaw.errors import GraphlawError
from graphlaw.formats import dumps, load, loads, save
from graphlaw.formats.build import from_model
from graphlaw.formats.ge.writer import to_bytes, to_model
from graphlaw.graph.attributes import CONSUMER_ORDER
from graphlaw.graph.model import Controls, Counts, Edges
from graphlaw.graph.schema import GraphDef, ModelDef, OpDef
from graphlaw.rewrite import apply
from support.graphs import BRANCHING, node_names
from support.shared import SHARED, cases, needs_shared

REAL_FILES = sorted([*SHARED.glob("graphs/*.ge_proto.txt*"), *SHARED.glob("graphs/*.ge_graphdef.txt")])
CASE_FILES = sorted(path.relative_to(SHARED / "cases").as_posix() for path in SHARED.glob("cases/*/*.jsonl*"))
UNKNOWN_FIELD = b"\xf8\x07\x2a"

ODD_MODEL = f"""
name: "odd" version: 7
graph {{
  name: "root" input: "a:0" output: "b:0" output: "c:0"
  op {{ name: "c" type: "Add" input: "a:-1" input: "b:0" input: "a:-1" input: "" input: "x:y:0" src_name: "gone"
       input_desc {{}} input_desc {{}} input_desc {{}} input_desc {{}} output_desc {{}} subgraph_name: "" }}
  op {{ name: "a" type: "Data" output_desc {{}} attr {{ key: "blob" value {{ s: "\\377\\000" }} }} }}
  op {{ name: "x:y" type: "Const" output_desc {{}} }}
  op {{ name: "b" type: "Relu" input: "a:0" input_desc {{}} output_desc {{}}
       attr {{ key: "{CONSUMER_ORDER}" value {{ list {{ i: 0 }} }} }} }}
  attr {{ key: "session" value {{ f: 0.1 }} }}
}}
graph {{ name: "unowned" op {{ name: "a" type: "Data" }} }}
attr {{ key: "target" value {{ s: "910" }} }}
"""


def odd_model(padding=0):
    model = text_format.Parse(ODD_MODEL, ModelDef())
    model.graph[0].op[2].attr["value"].t.data = bytes(range(256)) * padding
    return model


def encoded_by_protoc(text, kind):
    command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--encode=ge.proto.{kind.__name__}", "ge.proto"]
    done = subprocess.run(command, input=text, capture_output=True, cwd=files("graphlaw.graph"), check=True)
    return kind.FromString(done.stdout)


def test_the_committed_descriptor_is_that_of_the_proto_file(tmp_path):
    folder = files("graphlaw.graph")
    command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--descriptor_set_out={tmp_path / 'd'}", "ge.proto"]
    subprocess.run(command, cwd=folder, check=True)
    parse = descriptor_pb2.FileDescriptorSet.FromString
    assert parse((tmp_path / "d").read_bytes()) == parse((folder / "ge.desc").read_bytes())


def test_the_schema_leaves_the_default_pool_free():
    with pytest.raises(KeyError):
        descriptor_pool.Default().FindMessageTypeByName("ge.proto.ModelDef")


@needs_shared
@pytest.mark.parametrize("path", REAL_FILES, ids=lambda path: path.name)
def test_a_real_dump_has_its_counts_and_is_saved_as_an_equal_message(path):
    graph = load(path)
    assert graph.origin.counts._asdict() == json.loads((path.parent / "expected.json").read_text())[path.name]
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    saved = dumps(graph).encode()
    kind = GraphDef if "graphdef" in path.name else ModelDef
    assert saved == text or encoded_by_protoc(saved, kind) == encoded_by_protoc(text, kind)


@needs_shared
@pytest.mark.parametrize("name", CASE_FILES)
def test_the_reference_cases_load(name):
    for case in cases(name)[:: 25 if name.startswith("seed") else 1]:
        if case["name"] != "control_cycle_is_refused":
            assert len(loads(case["input"]).nodes) == case["input"].count("op {")


def test_entries_become_edges():
    graph = loads(ODD_MODEL)
    assert np.array(graph.edges).T.tolist() == [[3, 0, 0, 0], [2, 0, 0, 2], [1, 0, 3, 0]]
    assert np.array(graph.controls).T.tolist() == [[1, 0]]
    assert graph.graph_of.tolist() == [0, 0, 0, 0, 1]
    assert graph.origin.counts == Counts(nodes=5, data_edges=3, control_edges=2, subgraphs=1)


@pytest.mark.parametrize("padding", [0, 200], ids=["small", "with weights"])
@pytest.mark.parametrize("name", ["g.txt", "g.air", "g.pb", "g.txt.gz", "G.AIR.GZ"])
def test_save_then_load_loses_nothing(tmp_path, name, padding):
    save(from_model(odd_model(padding)), tmp_path / name)
    graph = load(tmp_path / name)
    assert to_model(graph) == odd_model(padding)
    assert graph.origin.format == ("ge_proto" if "txt" in name else "air")
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.lower().endswith(".gz")


def test_saved_bytes_depend_on_the_graph_alone(tmp_path):
    save(loads(BRANCHING), tmp_path / "one.air.gz")
    script = "import sys; from graphlaw import loads, save; save(loads(sys.argv[1]), sys.argv[2])"
    subprocess.run([sys.executable, "-c", script, BRANCHING, tmp_path / "two.air.gz"], check=True)
    packed = (tmp_path / "one.air.gz").read_bytes()
    assert packed == (tmp_path / "two.air.gz").read_bytes()
    assert packed[4:8] == bytes(4), "gzip's time stamp"


@pytest.mark.parametrize("padding", [0, 200])
def test_unknown_fields_stay_in_binary_and_stop_a_save_as_text(padding):
    model = odd_model(padding)
    for message in (model, model.graph[0], model.graph[0].op[3], model.graph[0].op[0].input_desc[0]):
        message.MergeFromString(UNKNOWN_FIELD)
    graph = loads(model.SerializeToString())
    assert to_model(graph) == model
    assert to_bytes(graph).count(UNKNOWN_FIELD) == 4
    with pytest.raises(GraphlawError, match=r"field number 127 .* \.air"):
        dumps(graph)


def test_a_bare_graph_stays_bare_unless_a_model_is_asked_for():
    bare = odd_model().graph[0]
    graph = loads(text_format.MessageToString(bare))
    assert text_format.Parse(dumps(graph), GraphDef()) == bare
    assert text_format.Parse(dumps(graph, as_model=True), ModelDef()) == ModelDef(graph=[bare])


def test_a_rewrite_regenerates_only_what_it_made_stale():
    graph = from_model(odd_model())
    no_nodes = np.zeros(0, np.int32)
    rewritten = replace(
        graph,
        edges=Edges(*np.array([[1, 0, 0, 1], [1, 0, 3, 0]], np.int32).T),
        controls=Controls(no_nodes, no_nodes),
        rewired=np.array([True, False, False, False, False]),
    )
    expected = odd_model()
    expected.graph[0].op[0].input[:] = ["", "a:0", "", ""]
    expected.graph[0].op[3].ClearField("attr")
    assert to_model(rewritten) == expected
    assert to_model(graph) == odd_model()


def test_a_graph_lists_no_output_of_a_node_that_is_gone():
    root = to_model(loads(ODD_MODEL, keep=["b"])).graph[0]
    assert (list(root.input), list(root.output)) == (["a:0"], ["b:0"])


def test_an_op_with_weights_is_not_copied_on_access():
    ops = from_model(odd_model(padding=200)).ops
    assert ops[2] is ops[2]
    assert ops.editable(2) is not ops[2]


def test_updating_ops_leaves_the_old_ones_as_they_were():
    ops = loads("a = Data(); b = Data()").ops
    updated = ops.updated({2: OpDef(name="new"), 0: OpDef(name="changed")})
    assert [op.name for op in updated] == ["changed", "b", "new"]
    assert [op.name for op in ops] == ["a", "b"]


def test_a_long_chain_in_reverse_order_needs_no_recursion():
    length = 30_000
    ops = [OpDef(name=f"n{i}", type="NoOp", input=[f"n{i + 1}:-1"]) for i in range(length)]
    model = ModelDef(graph=[GraphDef(op=[*ops, OpDef(name=f"n{length}", type="NoOp")])])
    assert len(node_names(loads(model.SerializeToString(), keep="n1"))) == length


@pytest.mark.parametrize("weights", [10, 100_000])
def test_a_rewrite_drops_the_recorded_order_of_consumers_even_behind_weights(weights):
    attr = {"_before": {"t": {"data": bytes(weights)}}, CONSUMER_ORDER: {"list": {"i": [0]}}}
    attr["after"] = attr["_before"]
    graph = from_model(ModelDef(graph=[{"op": [{"name": name, "type": "Op", "attr": attr} for name in "abc"]}]))
    assert all(CONSUMER_ORDER in op.attr for op in to_model(graph).graph[0].op)
    rewritten = to_model(apply(graph, {"add_control": [(0, 1)]}))
    assert [sorted(op.attr) for op in rewritten.graph[0].op] == [["_before", "after"]] * 3
