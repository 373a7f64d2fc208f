import gzip

import pytest
from onnx import TensorProto, helper

from graphlaw import dumps, loads, optimize, query
from graphlaw.graph.sources import Source
from support.graphs import BRANCHING
from support.tensorflow import FLOAT, func, function, library, node


def sources(graph):
    return [graph.source(number) for number in graph.nodes.tolist()]


def test_the_notation_has_lines_in_subgraphs_too():
    graph = loads(BRANCHING.replace("\n", "\r\n"))
    assert [(each.function, each.line) for each in sources(graph) if each.name == "a"] == [("then", 5), ("else", 8)]


def test_each_node_of_a_dump_has_the_line_of_its_name():
    text = dumps(loads(BRANCHING + '"图 \\"x\\"" = NoOp()'))
    found = sources(loads(text))
    named = [number for number, line in enumerate(text.splitlines(), 1) if line.startswith("    name: ")]
    assert [each.line for each in found] == named
    assert [each.function for each in found if each.name == "out"] == ["", "then", "else"]
    assert not any(each.line for each in sources(loads(gzip.compress(text.encode()))))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('# op { name: "a" }\nop { name: "a" }\nop <\ntype: "NoOp" # why\n name: \'b\' >', [2, 5]),
        ('op { name: "a#" } op { name: "b" }', [1, 1]),
        ('op { name: "a" attr { key: "k" value { g { op { name: "b" } } } } }\nop { name: "b" }', [1, 0]),
        ('op { input_desc {} name: "a" }\nop { name: "b" }', [0, 2]),
    ],
)
def test_a_line_is_right_or_unknown(text, lines):
    assert [each.line for each in sources(loads(text))] == lines


CALLS = (
    node("x", "Placeholder", dtype=FLOAT)
    + node("first", "f", "x")
    + node("again", "PartitionedCall", "x", f=func("f"))
    + library(function("f", {"x": FLOAT}, ["first:y:0"], node("first", "Neg", "x")))
)


def test_each_use_of_a_function_leads_back_to_the_function():
    body = [Source("x", "f", 0, True), Source("first", "f", 4, False), Source("", "f", 0, True)]
    assert sources(loads(CALLS))[1:] == [Source("first", "", 2, False), Source("again", "", 3, False), *body, *body]
    assert sources(loads(CALLS, keep="again"))[2:] == body


def test_rules_can_ask():
    graph = loads(CALLS)
    rows = query(graph, 'source_function(n, "f"), source_name(n, name), source_line(n, line)')
    assert rows == [{"n": f"{each}::first", "name": "first", "line": 4} for each in ("f", "f_1")]
    assert len(query(graph, "made_by_reader(n)")) == 4
    assert query(graph, "exported_by(tool)") == []


def test_an_onnx_node_keeps_the_name_that_it_has_in_the_file():
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    nodes = [helper.make_node("Neg", [a], [b], name) for a, b, name in ("xan", "abn", ("b", "c", ""), "cym")]
    text = str(helper.make_model(helper.make_graph(nodes, "g", [x], [y])))
    graph = loads(text)
    line = [each.strip() for each in text.splitlines()].index('name: "m"') + 1
    assert list(graph.names[1:5]) == ["n", "n_1", "c", "m"]
    assert [(each.name, each.line) for each in sources(graph)[1:5]] == [("n", 0), ("n", 0), ("", 0), ("m", line)]


def test_a_rewrite_keeps_the_map_and_its_new_nodes_are_not_on_it():
    graph = optimize(loads("c = Const()\nwrite = Assign(ref=c, value=c) -> ref")).graph
    lines = {graph.names[number]: (graph.source(number) or Source("", "", None, False)).line for number in graph.nodes}
    assert (lines.pop("c"), lines.pop("write"), set(lines.values())) == (1, 2, {None})
