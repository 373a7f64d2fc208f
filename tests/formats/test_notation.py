import random
import re

import pytest

from graphlaw.errors import GraphlawError
from graphlaw.formats import load, loads, save
from graphlaw.formats.ge.writer import to_model
from graphlaw.formats.notation import to_notation
from graphlaw.graph.schema import DataType, ListValue
from graphlaw.testing.graph_differences import differences
from support.graphs import BRANCHING, node_names, op_named, refusal
from support.shared import REPOSITORY, SHARED, cases, needs_shared

EVERYTHING = r"""
graph "train step"
"after" = Source(_, a=_ as int8[]<scale=1.5>) -> y, mask: DT_BOOL[-1]<layout=NCHW, reuse_input=true>, _
"say \"图\"\n" = Sink("after":mask, "after":2 as float16[2]) -> ()
scope/op.1 = NoOp() with ints=[1, -2], floats=[1, 2.5e-3], words=[a, "b c"], flags=[true], none=[], value=int32[2]
call = Call("after") { p = Data(@_); q = Data(@7); out = NetOutput(p @1, q @_) }
merge = Merge(back); back = NextIteration(merge) -> float16[3]
return call:1
spare { lone = Data() }
"""
DOCUMENTED = re.findall(r"```graph\n(.*?)```", (REPOSITORY / "docs/notation.md").read_text("utf-8"), re.DOTALL)


def types(descriptors):
    return [(DataType.Name(each.dtype), *each.shape.dim) for each in descriptors]


def parent_indices(holders):
    return [each.attr["_parent_node_index"].i if "_parent_node_index" in each.attr else None for each in holders]


def test_inputs_become_entries_in_order():
    graph = loads("n = Op(a, _, b:2, c:high) after b, a\na = Data(); b = Split(); c = Pair() -> low, high")
    assert op_named(graph, "n").input == ["a:0", "", "b:2", "c:1", "b:-1", "a:-1"]


def test_outputs_are_counted_from_use():
    graph = loads("a = Split(); b = Relu(a:2); c = NoOp(); d = NetOutput(b); e = Send() -> ()")
    assert [len(op.output_desc) for op in graph.ops] == [3, 1, 0, 0, 0]


def test_port_names_are_written_only_where_given():
    graph = loads("w = Variable(); plain = Assign(w, w); named = Apply(var=w, accum=w) -> var")
    assert not op_named(graph, "plain").attr
    attrs = op_named(graph, "named").attr
    assert (attrs["_input_name_key"].list.s, attrs["_input_name_value"].list.i) == ([b"accum", b"var"], [1, 0])
    assert (attrs["_output_name_key"].list.s, attrs["_output_name_value"].list.i) == ([b"var"], [0])


def test_types_flow_along_edges_whatever_the_order_of_lines():
    graph = loads("n = Op(_, x=a, ref=b) -> ref, y, int8[]; a = Relu(c); b = Data(); c = Data() -> float16[2, 3]")
    assert types(op_named(graph, "n").output_desc) == [("DT_FLOAT", 256), ("DT_FLOAT16", 2, 3), ("DT_INT8",)]


def test_types_flow_through_subgraphs():
    assert types(op_named(loads(BRANCHING), "pick").output_desc) == [("DT_FLOAT", 64, 64)]


def test_parameters_take_the_last_inputs_and_results_their_own_slots():
    graph = loads("x = Data(); f = If(x, x, x) { a = Data(); b = Data(); out = NetOutput(a, b) }")
    assert parent_indices(graph.ops) == [None, None, 1, 2, None]
    assert parent_indices(op_named(graph, "out").input_desc) == [0, 1]
    assert len(op_named(graph, "f").output_desc) == 2


def test_parent_indices_can_be_wrong_or_missing():
    graph = loads(EVERYTHING)
    assert parent_indices([op_named(graph, "p"), op_named(graph, "q")]) == [None, 7]
    assert parent_indices(op_named(graph, "out").input_desc) == [1, None]


def test_attributes_get_their_kinds():
    graph = loads(EVERYTHING)
    attrs = op_named(graph, "scope/op.1").attr
    assert (attrs["ints"].list.i, attrs["ints"].list.val_type) == ([1, -2], ListValue.VT_LIST_INT)
    assert attrs["floats"].list.f == pytest.approx([1, 0.0025])
    assert (attrs["words"].list.s, attrs["flags"].list.b) == ([b"a", b"b c"], [True])
    assert types([attrs["value"].t.desc]) == [("DT_INT32", 2)]
    source = op_named(graph, "after")
    assert source.input_desc[1].attr["scale"].f == 1.5
    assert (source.output_desc[1].layout, source.output_desc[1].reuse_input) == ("NCHW", True)


def test_a_statement_goes_on_in_brackets_and_after_a_comma():
    spread = "a = Data()\nb = Op(  # why\n  a,\n\n  a\n) with i=[\n1],\n  j=2\n"
    assert to_model(loads(spread)) == to_model(loads("a=Data();b=Op(a,a)with i=[1],j=2"))


def test_the_root_can_be_named():
    assert loads("graph step; x = Data()").shell.graph[0].name == "step"


def test_keywords_can_name_nodes():
    assert node_names(loads("after = Data(); with = Relu(after) after after")) == ["after", "with"]


def test_unnamed_subgraphs_get_distinct_names():
    graph = loads("f = Call() { f = Call() { x = Data() } }")
    assert [each.name for each in graph.shell.graph] == ["main", "f_0", "f_0/f_0"]


def test_deep_nesting_needs_no_recursion():
    text = "".join(f"f{level} = Call() {{\n" for level in range(1100)) + "}\n" * 1100
    assert to_notation(loads(text)).count("}") == 1100


@pytest.mark.parametrize("text", [BRANCHING, EVERYTHING, *DOCUMENTED], ids=lambda text: text.split()[0])
def test_what_is_printed_reads_back_as_the_same_model(text, tmp_path):
    save(loads(text), tmp_path / "g.graph")
    assert to_model(load(tmp_path / "g.graph")) == to_model(loads(text))


def test_the_printer_leaves_out_what_is_inferred():
    text = "w = Variable() -> int8[4]\nread = Relu(w)\nstep = Assign(ref=w, value=read) -> ref after read with n=1\n"
    assert to_notation(loads(text)) == text


@needs_shared
def test_reference_graphs_keep_their_structure_and_types():
    graphs = [load(SHARED / "graphs/asys_1_Build.ge_proto.txt")]
    for graph in graphs + [loads(case["input"]) for case in cases("seed/rw.jsonl.gz")[::40]]:
        again = loads(to_notation(graph))
        assert differences(graph, again) == []
        before, after = (
            sorted((op.name, types(op.input_desc), types(op.output_desc)) for op in each.ops) for each in (graph, again)
        )
        assert before == after


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grad = Data()\nb = Relu(grda)", ":2:10: there is no node 'grda' in graph 'main'; did you mean 'grad'?"),
        ("a = NoOp() after b", ":1:18: there is no node 'b'"),
        ("w = Data()\nf = Call() { r = Relu(w) }", "gets outer values through its Data nodes"),
        ("a = Data()\na = Data()", ":2:1: node 'a' is already defined in line 1"),
        ("a = Data() -> y\nb = Relu(a:1)", ":2:10: 'a' lists its outputs, and has no output 1"),
        ("a = Data() -> mask\nb = Relu(a:msk)", "no output 'msk'; did you mean 'mask'?"),
        ("a = Data()\nb = Relu(a:-1)", ":2:12: expected a port number"),
        ("a = Data() -> flaot[2]", ":1:15: there is no dtype 'flaot'; did you mean 'float'?"),
        ("a = Op(x=_, x=_)", "two inputs of 'a' have the same name"),
        ("a = Op() with k=1, k=2", ":1:20: the attribute 'k' is given twice"),
        ("a = Op() with k=[1, x]", "not all of one kind"),
        ("a = Op() with k=9223372036854775808", "does not fit in 64 bits"),
        ("a = Op() -> y<size=big>", "size must be an integer"),
        (r'a = Op() with k="\ud800"', "invalid escape"),
        ('a = Op() with k="x', ":1:17: this string is not closed"),
        ("a = Op() s {} s {}", "another graph is already named 's'"),
        ("a = Data()\nb = Relu\n", ":2:9: expected '(' or '<', found the end of the line"),
        ("a = Data()\nb = Relu(a) afer a\n", ":2:13: unexpected 'afer'; did you mean 'after'?"),
        ("a = Data()\nb = Relu(a\nc = Relu(b)\n", ":2:9: this '(' is not closed"),
        ("a = Call() {\nb = Data()\n", ":1:12: this '{' is not closed"),
        ("x = Data()\na = Relu(b)\nb = Relu(a)", ":2: node 'a' lies on a cycle"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    assert message in refusal(text)


def test_shuffled_text_either_loads_or_is_refused():
    rng, refused = random.Random(3), 0
    tokens = re.findall(r"\w+|\s+|.", EVERYTHING)
    for _ in range(300):
        changed = list(tokens)
        changed[rng.randrange(14, len(tokens))] = rng.choice(tokens)
        try:
            loads(to_notation(loads("".join(changed))))
        except GraphlawError:
            refused += 1
    assert 0 < refused < 300
