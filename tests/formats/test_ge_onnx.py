import json

import pytest

from graphlaw.formats import loads
from support.graphs import op_named, refusal
from support.ports import ops_by_graph, owner_outputs, tensors


def attribute(name, value):
    kinds = {int: "INT i", str: "STRING s", list: "INTS ints"}
    kind, field = ("STRINGS strings" if isinstance(value, tuple) else kinds[type(value)]).split()
    return f'attribute {{ name: "{name}" type: {kind} {field}: {json.dumps(value)} }}'


def node(name, op_type, inputs=(), attributes=()):
    listed = " ".join(attribute(*pair) for pair in attributes)
    return f'node {{ name: "{name}" op_type: "ge:{op_type}" input: {list(inputs)} {listed} }}'


def subgraph(name, *nodes):
    graph = f'g {{ name: "{name}" {" ".join(nodes)} }}'
    return f'node {{ name: "{name}" op_type: "subgraph" attribute {{ name: "graph" type: GRAPH {graph} }} }}'


def dump(*nodes):
    return f'ir_version: 6 producer_name: "GE" graph {{ name: "main" {" ".join(nodes)} }}'


def restored(*attributes):
    return op_named(loads(dump(node("n", "Op", attributes=attributes))), "n")


def test_descriptors_get_their_fields_and_attrs_back():
    op = restored(
        ("output_desc_nums", 2),
        ("output_desc_dtype:0", "DT_FLOAT16"),
        ("output_desc_shape:0", [2, 3]),
        ("output_desc_size:0", 64),
        ("output_desc_origin_layout:0", "NHWC"),
        ("output_desc_attr_ref_var_src_var_name:0", "w"),
        ("output_desc_attr_shape_range:0_0", [1, 2]),
        ("output_desc_attr_shape_range:0_1", [3, 3]),
    )
    assert tensors(op.output_desc) == [("DT_FLOAT16", [2, 3]), ("DT_UNDEFINED", [-2])]
    first = op.output_desc[0]
    assert (first.size, first.attr["origin_format"].s, first.attr["ref_var_src_var_name"].s) == (64, b"NHWC", b"w")
    assert [row.list_i for row in first.attr["shape_range"].list_list_int.list_list_i] == [[1, 2], [3, 3]]


def test_a_descriptor_written_as_json_is_read_too():
    fields = {"dtype": "DT_INT32", "shape": [5], "origin_shape": [5], "origin_layout": "ND", "reuse_input": 0}
    op = restored(("input_desc_1", json.dumps(fields | {"_parent_node_index": "i: 7\n"})))
    assert tensors(op.input_desc)[1] == ("DT_INT32", [5])
    assert op.input_desc[1].attr["_parent_node_index"].i == 7


def test_known_booleans_are_booleans_again():
    op = restored(("_input_mutable", 1), ("reference", 0), ("rank_size", 1))
    kinds = {key: attr.WhichOneof("value") for key, attr in op.attr.items()}
    assert kinds == {"_input_mutable": "b", "reference": "b", "rank_size": "i"}
    assert (op.attr["_input_mutable"].b, op.attr["reference"].b) == (True, False)


def test_a_name_that_occurs_twice_is_a_field_and_an_attr():
    op = restored(("stream_id", 3), ("src_name", ("a", "b")), ("is_input_const", [1]), ("is_input_const", [0, 1]))
    assert (op.stream_id, op.src_name, op.is_input_const) == (3, ["a", "b"], [True])
    assert op.attr["is_input_const"].list.b == [False, True]


def test_a_tensor_attr_is_put_together_again():
    op = restored(("value_data", "abcd"), ("value_desc_dtype", "DT_INT8"), ("value_desc_shape", [4]), ("my_data", 1))
    assert (tensors([op.attr["value"].t.desc]), op.attr["value"].t.data) == ([("DT_INT8", [4])], b"abcd")
    assert set(op.attr) == {"value", "my_data"}


def test_without_attributes_the_edges_give_the_ports():
    graph = loads(dump(node("a", "Split"), node("b", "Add", ["a:2", "", "a:-1"])))
    assert (len(op_named(graph, "a").output_desc), len(op_named(graph, "b").input_desc)) == (3, 2)
    assert "DUMP_GE_GRAPH=3" in graph.origin.notes[1]


def test_a_subgraph_goes_to_the_call_named_after_it_and_the_others_still_load():
    def body(name, out):
        result = node("out", "NetOutput", ["c:0"], [("input_desc_attr__parent_node_index:0", out)])
        return subgraph(name, node("c", "Const"), result)

    calls = [node(f"{name}_PartitionedCall_0", "PartitionedCall", (), [("output_desc_nums", 1)]) for name in "ab"]
    graph = loads(dump(*calls, node("pick", "If"), body("a", 0), body("b", 5), body("then", 0)))
    graphs = ops_by_graph(graph)
    assert [op.subgraph_name for op in graphs["main"].values()] == [["a"], [], []]
    assert (graph.origin.counts, owner_outputs(graphs["then"])) == ((9, 3, 0, 3), [0])
    assert "unknown ('b', 'then')" in graph.origin.notes[-1]


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        (("input_desc_shape:0", 3), "wrong kind"),
        (("input_desc_size:0", "big"), "wrong kind"),
        (("input_desc_0", "[1"), "wrong kind"),
        (("input_desc_0", "[1]"), "wrong kind"),
        (("input_desc_0", '{"k": "no such field"}'), "wrong kind"),
        (("id", [1, 2]), "wrong kind"),
        (("output_desc_nums", 10**12), "ports"),
    ],
)
def test_a_senseless_attribute_is_refused(pair, cause):
    message = refusal(dump(node("n", "Op", attributes=[pair])))
    assert "node 'n'" in message
    assert cause in message


def test_a_truncated_dump_is_refused():
    whole = dump(node("a", "Data"))
    assert "truncated" in refusal(whole[:-3])
    assert "truncated" in refusal(whole[: whole.index("graph")])
