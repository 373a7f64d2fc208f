import struct
import subprocess
import sys

import pytest
from google.protobuf import text_format
from onnx import parser

from graphlaw import check
from graphlaw.formats import loads
from graphlaw.formats.extras import onnx_schema
from support.damage import mutants, outcomes
from support.graphs import node_names, refusal
from support.ports import ops_by_graph, owner_outputs, owner_slots, tensors


def node(op_type, inputs, outputs, more=""):
    return f'node {{ op_type: "{op_type}" input: {inputs} output: {outputs} {more} }}'


def graph(name, inputs, outputs, *parts):
    interface = [f'input {{ name: "{value}" }}' for value in inputs]
    interface += [f'output {{ name: "{value}" }}' for value in outputs]
    return " ".join([f'name: "{name}"', *interface, *parts])


def body(key, *arguments):
    return f'attribute {{ name: "{key}" type: GRAPH g {{ {graph(*arguments)} }} }}'


def model(inputs, outputs, *parts):
    return f"ir_version: 8 graph {{ {graph('main', inputs, outputs, *parts)} }}"


def binary(text):
    return text_format.Parse(text, onnx_schema("").ModelProto()).SerializeToString()


INNER_IF = node(
    "If",
    ["go"],
    ["picked"],
    body("else_branch", "no", [], ["carried"])
    + body("then_branch", "yes", [], ["sum"], node("Add", ["w", "x"], ["sum"])),
)
NESTED = model(
    ["x", "w"],
    ["last"],
    'initializer { name: "w" data_type: 1 dims: 2 float_data: [1, 2] }',
    node(
        "Loop",
        ["", "", "x"],
        ["last"],
        'name: "loop"' + body("body", "round", ["i", "go", "carried"], ["go", "picked"], INNER_IF),
    ),
)


def test_text_and_binary_give_the_same_graph():
    assert ops_by_graph(loads(NESTED)) == ops_by_graph(loads(binary(NESTED)))
    assert loads(NESTED).origin.counts == (3, 4, 0, 3)


def test_a_captured_value_is_threaded_through_every_owner_on_the_way():
    graphs = ops_by_graph(loads(NESTED))
    assert graphs["main"]["loop"].input == ["", "", "x:0", "w:0", "x:0"]
    assert owner_slots(graphs["round"]) == {"i": 0, "go": 1, "carried": 2, "w": 3, "x": 4}
    assert graphs["round"]["picked"].input == ["go:0", "carried:0", "w:0", "x:0"]
    assert owner_slots(graphs["yes"]) == owner_slots(graphs["no"]) == {"carried": 1, "w": 2, "x": 3}
    assert tensors(graphs["yes"]["w"].output_desc) == [("DT_FLOAT", [2])]


def test_keep_takes_the_name_of_a_value():
    assert node_names(loads(NESTED, keep="last")) == node_names(loads(NESTED, keep="loop"))


def test_an_omitted_input_is_described_as_ge_does():
    loop = ops_by_graph(loads(NESTED))["main"]["loop"]
    assert [found.layout for found in loop.input_desc[:3]] == ["FORMAT_RESERVED", "FORMAT_RESERVED", "ND"]


def test_then_comes_before_else_whatever_the_order_of_attributes():
    assert ops_by_graph(loads(NESTED))["round"]["picked"].subgraph_name == ["yes", "no"]


def test_a_loop_is_a_while_whose_condition_goes_to_an_extra_output():
    graphs = ops_by_graph(loads(NESTED))
    loop = graphs["main"]["loop"]
    assert (loop.type, loop.subgraph_name, len(loop.output_desc)) == ("While", ["", "round"], 2)
    assert owner_outputs(graphs["round"]) == [1, 0]


def test_the_body_of_a_scan_skips_the_leading_sequence_lengths():
    step = body("body", "step", ["state", "item"], ["state"])
    graphs = ops_by_graph(loads(model(["a", "b"], ["c"], node("Scan", ["", "a", "b"], ["c"], step))))
    assert graphs["main"]["c"].type == "While"
    assert (owner_slots(graphs["step"]), owner_outputs(graphs["step"])) == ({"state": 1, "item": 2}, [0])


def test_an_initializer_is_a_constant_even_if_listed_as_an_input():
    weight = ops_by_graph(loads(NESTED))["main"]["w"]
    assert (weight.type, weight.attr["value"].t.data) == ("Const", struct.pack("<2f", 1, 2))


def test_a_constant_node_keeps_its_value():
    text = model([], ["c"], node("Constant", [], ["c"], 'attribute { name: "value_ints" type: INTS ints: [3, -4] }'))
    constant = ops_by_graph(loads(text))["main"]["c"]
    assert tensors(constant.output_desc) == [("DT_INT64", [2])]
    assert constant.attr["value"].t.data == struct.pack("<2q", 3, -4)


def test_a_name_that_the_file_gives_a_node_wins_over_made_up_ones():
    nodes = [node("Neg", ["x"], ["a"]), node("Neg", ["a"], ["b"], 'name: "x"'), node("Neg", ["b"], ["c"], 'name: "x"')]
    loaded = loads(model(["x"], ["c"], *nodes))
    assert node_names(loaded) == ["x_1", "a", "x", "x_2", "Node_Output"]
    assert loaded.shell.graph[0].output == ["x_2:0"]


def test_nodes_need_not_be_sorted_and_a_value_can_be_redefined():
    nodes = [node("Neg", ["a"], ["b"]), node("Neg", ["x"], ["a"]), node("Abs", ["b"], ["b"], 'name: "again"')]
    ops = ops_by_graph(loads(model(["x"], ["b"], *nodes)))["main"]
    assert [ops[name].input for name in ("b", "again", "Node_Output")] == [["a:0"], ["b:0"], ["again:0"]]


def test_only_declared_shapes_are_known():
    declared = (
        'input { name: "x" type { tensor_type { elem_type: 10 shape { dim { dim_param: "n" } dim {dim_value: 3} }}}}'
    )
    ops = ops_by_graph(loads(model([], ["y"], declared, node("Neg", ["x"], ["y"]))))["main"]
    assert tensors([*ops["y"].input_desc, *ops["y"].output_desc]) == [("DT_FLOAT16", [-1, 3]), ("DT_UNDEFINED", [-2])]


def test_scatter_is_not_taken_for_the_op_of_ge_that_writes_its_input():
    assert "Scatter" not in loads(model(["x"], ["y"], node("Scatter", ["x", "x", "x"], ["y"]))).types


def test_an_undefined_value_is_refused_with_a_hint():
    message = refusal(model(["image"], ["y"], node("Neg", ["imag"], ["y"])))
    assert "node 'y' reads the value 'imag', which nothing defines; did you mean 'image'?" in message


def test_subgraphs_nest_thirty_deep_but_not_forty():
    def nested(depth):
        inner = node("Neg", ["x"], ["y"])
        for _ in range(depth):
            inner = node("If", ["x"], ["y"], body("then_branch", "branch", [], ["y"], inner))
        return model(["x"], ["y"], inner)

    assert loads(nested(30)).origin.counts.subgraphs == 30
    assert "nested too deeply" in refusal(nested(40))


def test_names_need_not_be_ascii_or_even_utf8():
    text = model(["图像"], ["y"], node("Neg", ["图像"], ["y"], 'name: "ab"'))
    assert node_names(loads(binary(text).replace(b"ab", b"a\xff")))[:2] == ["图像", r"a\xff"]


def test_a_file_cut_anywhere_is_refused():
    whole = binary(NESTED)
    assert outcomes(whole[:size] for size in range(len(whole))) == {"refused"}


def test_a_damaged_file_is_loaded_or_refused():
    assert outcomes(mutants(binary(NESTED), 1000)) == {"loaded", "refused"}


@pytest.mark.parametrize(
    ("package", "content", "extra"),
    [
        ("onnx", NESTED, "graphlaw[onnx]"),
        ("onnx", 'ir_version: 6 producer_name: "GE"', "graphlaw[onnx]"),
        ("tensorboard", 'node { name: "a" op: "NoOp" }', "graphlaw[tensorflow]"),
    ],
)
def test_a_missing_package_is_named_by_its_extra(monkeypatch, package, content, extra):
    monkeypatch.setitem(sys.modules, package, None)
    assert extra in refusal(content)


def test_the_onnx_package_is_not_imported_but_still_can_be():
    program = (
        "import sys; from graphlaw import loads; loads(sys.argv[1]); assert 'onnx' not in sys.modules; "
        "import onnx; onnx.helper.make_model(onnx.GraphProto()); loads(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", program, NESTED], check=True)


def test_a_loop_over_constants_and_shared_values_has_no_finding():
    model = parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[2] x) => (float[2] a, float[2] b, float[2] c)
        <int64 trips = {3}, bool go = {1}, float[2] zero = {0, 0}> {
            a, b = Loop(trips, go, zero, x) <body = swap (int64 i, bool on, float[2] p, float[2] q)
                => (bool on, float[2] q, float[2] r) {
                r = Add(p, x)
            }>
            c = Neg(x)
        }
    """)
    assert check(loads(model.SerializeToString())) == []
