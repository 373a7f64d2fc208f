import struct

import pytest
from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef

from graphlaw.formats import load, loads
from graphlaw.formats.folders import find_graphs
from graphlaw.formats.tensorflow.saved_model import saved_model_class
from support.damage import mutants, outcomes
from support.graphs import node_names, op_named, refusal
from support.ports import ops_by_graph, owner_outputs, owner_slots, tensors
from support.tensorflow import FLOAT, RESOURCE, binary, func, function, library, node


def outputs(text, name):
    return tensors(op_named(loads(text), name).output_desc)


X = node("x", "Placeholder", dtype=FLOAT, shape="shape { dim { size: -1 } dim { size: 4 } }")
HOROVOD = (
    node("w", "VariableV2", dtype=FLOAT, shape="shape { dim { size: 8 } }")
    + node("w/read", "Identity", "w", T=FLOAT)
    + node("mean", "HorovodAllreduce", "w/read", T=FLOAT, reduce_op="i: 1", ignore_name_scope="b: true")
    + node("train", "AssignSub", "w", "mean:0", "^w/read", T=FLOAT)
    + node("other", "Assign", "w", "mean", T=FLOAT)
)
UPDATE = function(
    "update",
    {"handle": RESOURCE, "value": FLOAT},
    ["norm:batch_variance:0", "parts:output:1"],
    node("parts", "Split", "value", "value", T=FLOAT, num_split="i: 2"),
    node("norm", "FusedBatchNormV3", "value", T=FLOAT, U=FLOAT),
    node("write", "AssignVariableOp", "handle", "parts:output:0", "^value"),
    more='control_ret { key: "effect" value: "write" }',
)
RESULTS = "list { type: [DT_FLOAT, DT_FLOAT] }"
BRANCHING = (
    X
    + node("v", "VarHandleOp", dtype=FLOAT, shared_name='s: "weights"')
    + node("c", "Const", dtype=FLOAT, value="tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: 1 }")
    + node("pick", "If", "c", "v", "x", then_branch=func("update"), else_branch=func("update"), Tout=RESULTS)
    + library(UPDATE)
)


def test_nodes_keep_their_names_types_and_attrs_and_get_no_port_names():
    graph = loads(HOROVOD)
    assert list(graph.types) == ["Variable", "Identity", "HorovodAllreduce", "AssignSub", "Assign"]
    assert op_named(graph, "train").input == ["w:0", "mean:0", "w/read:-1"]
    attrs = op_named(graph, "mean").attr
    assert {key: str(attr).strip() for key, attr in attrs.items()} == {
        "T": "i: 0",
        "reduce_op": "i: 1",
        "ignore_name_scope": "b: true",
    }
    assert tensors(op_named(graph, "mean").input_desc) == [("DT_FLOAT", [8])]
    assert "'HorovodAllreduce'" in graph.origin.notes[-1]


def test_text_and_binary_give_the_same_graph():
    assert ops_by_graph(loads(BRANCHING)) == ops_by_graph(loads(binary(BRANCHING)))
    assert loads(BRANCHING).origin.counts == (7, 8, 1, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (node("n", "Greater", "x", "x", T=FLOAT), [("DT_BOOL", [-2])]),
        (node("n", "Cast", "x", SrcT=FLOAT, DstT="type: DT_HALF"), [("DT_FLOAT16", [-2])]),
        (node("n", "Unique", "x", T=FLOAT), [("DT_FLOAT", [-2]), ("DT_INT32", [-2])]),
        (node("n", "Neg", "x", T="type: DT_INT64_REF", _output_shapes="list { shape {} }"), [("DT_INT64", [])]),
        (node("n", "Switch", "x", "x", T=FLOAT), [("DT_FLOAT", [-1, 4])] * 2),
        (node("n", "HcomBroadcast", "x", "x", T=RESULTS), [("DT_FLOAT", [-2])] * 2),
        (node("n", "Mine") + node("m", "Neg", "n:1"), [("DT_UNDEFINED", [-2])] * 2),
        (node("n", "NoOp"), []),
        (node("n", "Placeholder", dtype=FLOAT, shape="shape {}") + "versions { producer: 21 }", [("DT_FLOAT", [-2])]),
        (node("n", "Placeholder", dtype=FLOAT, shape="shape {}") + "versions { producer: 22 }", [("DT_FLOAT", [])]),
    ],
)
def test_outputs_follow_from_the_op_and_its_attrs(text, expected):
    assert outputs(X + text, "n") == expected


@pytest.mark.parametrize("attrs", [{"T": RESOURCE}, {}])
def test_a_handle_stays_a_handle_around_a_v1_loop(attrs):
    graph = loads(
        node("read", "ReadVariableOp", "exit", dtype=FLOAT)
        + node("exit", "Exit", "switch", **attrs)
        + node("next", "NextIteration", "same", **attrs)
        + node("same", "Identity", "switch:1", **attrs)
        + node("switch", "Switch", "merge", "x", **attrs)
        + node("merge", "Merge", "enter", "next", **attrs)
        + node("enter", "Enter", "v", **attrs)
        + node("v", "VarHandleOp", dtype=FLOAT)
        + X
    )
    assert [tensors(op.output_desc)[0][0] for op in graph.ops] == ["DT_FLOAT", *["DT_RESOURCE"] * 7, "DT_FLOAT"]


@pytest.mark.parametrize(
    ("tensor", "data"),
    [
        ("dtype: DT_FLOAT float_val: [1, 2]", struct.pack("<3f", 1, 2, 2)),
        ("dtype: DT_INT64", bytes(24)),
        ("dtype: DT_HALF half_val: 15360", struct.pack("<3e", 1, 1, 1)),
        ("dtype: DT_COMPLEX64 scomplex_val: [1, 2]", struct.pack("<2f", 1, 2) * 3),
        ('dtype: DT_INT8 tensor_content: "abc"', b"abc"),
    ],
)
def test_a_constant_keeps_its_value(tensor, data):
    graph = loads(node("c", "Const", value=f"tensor {{ {tensor} tensor_shape {{ dim {{ size: 3 }} }} }}"))
    assert op_named(graph, "c").attr["value"].t.data == data


def test_a_vast_repeated_constant_is_left_empty():
    graph = loads(node("c", "Const", value="tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } } }"))
    assert op_named(graph, "c").attr["value"].t.data == b""
    assert "too large" in graph.origin.notes[-1]


def test_each_use_of_a_function_is_a_subgraph():
    graphs = ops_by_graph(loads(BRANCHING))
    assert graphs["graph"]["pick"].subgraph_name == ["update", "update_1"]
    for ops in (graphs["update"], graphs["update_1"]):
        assert (owner_slots(ops), owner_outputs(ops)) == ({"handle": 1, "value": 2}, [0, 1])
        assert ops["Node_Output"].input == ["norm:2", "parts:1", "write:-1"]
        assert tensors(ops["write"].input_desc)[0][0] == "DT_RESOURCE"
        assert tensors(ops["value"].output_desc) == [("DT_FLOAT", [-1, 4])]


@pytest.mark.parametrize(
    ("owner", "op_type", "subgraphs", "slots"),
    [
        (node("n", "StatelessWhile", "x", "x", body=func("g"), cond=func("f")), "StatelessWhile", ["f", "g"], [0, 1]),
        (node("n", "Case", *"xxx", branches=f"list {{ {func('g')} {func('f')} }}"), "Case", ["g", "f"], [1, 2]),
        (node("n", "StatefulPartitionedCall", "x", "x", f=func("f")), "StatefulPartitionedCall", ["f"], [0, 1]),
        (node("n", "f", "x", "x"), "PartitionedCall", ["f"], [0, 1]),
        (node("n", "For", *"xxxx", body=func("f")), "While", ["", "f"], [0, 3]),
    ],
)
def test_owners_follow_the_conventions_of_ge(owner, op_type, subgraphs, slots):
    functions = [function(name, {"a": FLOAT, "b": FLOAT}, ["b"]) for name in "fg"]
    graphs = ops_by_graph(loads(X + owner + library(*functions)))
    assert (graphs["graph"]["n"].type, graphs["graph"]["n"].subgraph_name) == (op_type, subgraphs)
    assert list(owner_slots(graphs["f"]).values()) == slots


def chain_of_calls(depth, fan_out):
    def calls(level):
        return [node(f"call{index}", f"f{level + 1}") for index in range(fan_out)] if level < depth else []

    return node("n", "f0") + library(*(function(f"f{level}", {}, [], *calls(level)) for level in range(depth + 1)))


def test_functions_can_nest_deeper_than_python_recurses():
    assert len(loads(chain_of_calls(1500, 1)).shell.graph) == 1502


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (chain_of_calls(60, 2), "take over 2,000,000 nodes"),
        (node("n", "f") + library(function("f", {}, [], node("again", "f"))), "calls itself"),
        (node("n", "PartitionedCall", f=func("gone")), "'gone', which is not in the file's library"),
        (node("n", "update") + library(UPDATE), "passes 0 arguments to 'update', which takes 2"),
        (BRANCHING.replace("batch_variance", "variance"), "has no output named 'variance'"),
        (X + node("n", "Neg", "y"), "node 'n' has an input from 'y', which is not a node"),
        (X + X, "same name"),
        (X + node("n", "Neg", "x:999999999"), "ports"),
        (node("n", "Split", num_split="i: 999999999999"), "ports"),
        (HOROVOD[:-9], "truncated"),
    ],
    ids=range(10),
)
def test_a_refusal_names_its_cause(text, cause):
    assert cause in refusal(text)


def test_results_are_what_is_returned_kept_or_named_by_an_unused_identity():
    text = HOROVOD + node("loss", "Identity", "mean") + node("back", "_Retval", "train")
    assert loads(text + node("x/read", "Identity", "w")).shell.graph[0].output == ["loss:0", "train:0"]
    assert loads(HOROVOD, keep=["w/read:0"]).shell.graph[0].output == ["w/read:0"]


META = f"""
meta_info_def {{ stripped_op_list {{ op {{ name: "HorovodAllreduce" output_arg {{ name: "sum" type: DT_HALF }} }} }} }}
graph_def {{ {HOROVOD} }}
collection_def {{ key: "train_op" value {{ node_list {{ value: ["train", "other"] }} }} }}
"""


@pytest.mark.parametrize("content", [META, binary(META, MetaGraphDef)], ids=["text", "binary"])
def test_a_meta_graph_has_the_steps_that_it_lists(content):
    graph = loads(content)
    assert (graph.origin.format, graph.origin.counts.nodes) == ("tf_metagraph", 5)
    assert graph.steps.names == ("train", "other")
    assert "'train', 'other'" in graph.origin.notes[0]
    whole = loads(content, keep="all")
    assert (whole.steps, whole.origin.notes) == (None, graph.origin.notes[2:])


SAVED = f"saved_model_schema_version: 1 meta_graphs {{ {META} }}"


@pytest.mark.parametrize("name", ["saved_model.pb", "saved_model.pbtxt"])
def test_a_saved_model_is_read_as_a_file_as_a_folder_and_within_a_folder(tmp_path, name):
    folder = tmp_path / "export"
    (folder / "assets").mkdir(parents=True)
    (folder / name).write_bytes(SAVED.encode() if name.endswith("txt") else binary(SAVED, saved_model_class("")))
    for part in ("fingerprint.pb", "keras_metadata.pb", "assets/vocabulary.txt"):
        (folder / part).write_text("no graph")
    for graph in (load(folder), load(folder / name)):
        assert (graph.origin.format, graph.origin.path) == ("tf_savedmodel", str(folder / name))
        assert node_names(graph) == node_names(loads(META))
    assert find_graphs(tmp_path).paths == [str(folder / name)]


def test_of_several_meta_graphs_the_one_for_training_is_read_and_the_others_are_named():
    serving = f'meta_graphs {{ meta_info_def {{ tags: "serve" }} graph_def {{ {X} }} }}'
    graph = loads(serving + SAVED.replace("meta_info_def {", 'meta_info_def { tags: "train"'))
    assert "train" in node_names(graph)
    assert any("not those with the tags 'serve'" in note for note in graph.origin.notes)
    assert graph.origin.counts.nodes == loads(SAVED).origin.counts.nodes + 1


def test_the_function_of_a_ge_op_is_its_subgraph():
    wrapper = X + node("v", "VarHandleOp") + node("n", "GeOp", "v", "x", function=func("update"), Tout=RESULTS)
    op = op_named(loads(wrapper + library(UPDATE)), "n")
    assert (op.type, op.subgraph_name, len(op.output_desc)) == ("PartitionedCall", ["update"], 2)
    assert "What goes to GE in 'n' is not analysed" in loads(wrapper).origin.notes[1]


def test_the_definitions_in_a_meta_graph_are_used():
    assert outputs(META, "mean") == [("DT_FLOAT16", [-2])]


@pytest.mark.parametrize(
    "whole",
    [binary(BRANCHING), binary(META, MetaGraphDef), binary(SAVED, saved_model_class(""))],
    ids=["graph", "meta", "saved"],
)
def test_a_cut_or_damaged_file_is_loaded_or_refused(whole):
    assert "truncated" in refusal(whole[:-5])
    assert outcomes(mutants(whole, 400)) == {"loaded", "refused"}
