import io
import json
import struct
import zipfile

import pytest

from graphlaw import check, load, loads
from graphlaw.formats import wire
from graphlaw.formats.ge.writer import to_bytes
from graphlaw.graph.schema import ModelDef
from support.damage import mutants, outcomes
from support.graphs import node_names, op_named, refusal
from support.shared import SHARED, needs_shared

MODEL = to_bytes(loads("x = Data(); y = Relu(x)"))
widths = pytest.mark.parametrize("wide", [False, True])


def om(*, wide=False, version=2, encrypted=0, model_type=0, models=1, partitions=((1, b"weights"), (0, MODEL))):
    body = struct.pack("<I4x" if wide else "<I", len(partitions))
    offset = 0
    for kind, content in partitions:
        body += struct.pack("<I4xQQ" if wide else "<III", kind, offset, len(content))
        offset += len(content)
    body += b"".join(content for _, content in partitions)
    header = bytearray(256)
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, version << 28)
    struct.pack_into("<IBxB", header, 76, 0 if wide else len(body), encrypted, model_type)
    struct.pack_into("<I", header, 156, models)
    struct.pack_into("<Q", header, 184, len(body) if wide else 0)
    return bytes(header) + body


@widths
@pytest.mark.parametrize("version", [1, 2])
def test_either_header_goes_with_either_table(version, wide):
    graph = loads(om(version=version, wide=wide))
    assert (graph.origin.format, node_names(graph)) == ("om", ["x", "y"])


def test_only_the_second_header_has_a_model_count():
    assert "3 models" in loads(om(models=3)).origin.notes[-1]
    assert "3 models" not in loads(om(models=3, version=1)).origin.notes[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encrypted": 1}, "encrypted"),
        ({"model_type": 5}, "bundle model"),
        ({"partitions": [(1, b"weights")]}, "no partition with a graph"),
        ({"partitions": [(1, b"")] * 2000}, "claims 2000 partitions"),
        ({"partitions": [(0, MODEL[:-3])]}, "truncated or damaged"),
    ],
)
def test_a_refusal_names_its_cause(options, cause):
    assert cause in refusal(om(**options))


@widths
def test_a_file_cut_anywhere_is_refused_as_truncated(wide):
    whole = om(wide=wide)
    for size in range(4, len(whole)):
        assert "truncated" in refusal(whole[:size])


@widths
def test_a_damaged_file_is_loaded_or_refused(wide):
    assert outcomes(mutants(om(wide=wide), 2000)) == {"loaded", "refused"}


def compressed(kernel=1):
    """Keys 0 to 127 are numbers, so that the others take two digits."""
    model = ModelDef.FromString(MODEL)
    model.attr["om_compress_version"].i = 1
    model.attr["attr_name_enum"].list.s[:] = [*(b"k%d" % i for i in range(128)), b"kernel", b"names"]
    model.attr["attrs_use_string_value"].list.b[:] = [False] * 128 + [True] * 2
    model.attr["attr_value_enum"].list.s[:] = [b"a", b"b"]
    op = model.graph[0].op[1]
    op.attr["\0\x03"].i, op.attr["\0\x02\x02"].i, op.attr["plain"].i = 1, kernel, 1
    op.output_desc[0].attr["\0\x03\x02"].list.i[:] = [1, 0]
    return om(partitions=[(0, model.SerializeToString(deterministic=True))])


def test_compressed_attributes_are_expanded():
    graph = loads(compressed())
    op = op_named(graph, "y")
    assert {key: str(value).strip() for key, value in op.attr.items()} == {
        "k2": "i: 1",
        "kernel": 's: "b"',
        "plain": "i: 1",
    }
    assert op.output_desc[0].attr["names"].list.s == [b"b", b"a"]
    assert not graph.model_attrs


def test_a_compressed_attribute_outside_its_table_is_refused():
    assert "node 'y' refers to entry -1 of a table of 2" in refusal(compressed(kernel=-1))


def field(number, content):
    return wire.header(number, len(content)) + content


def flow(*submodels, wide=True):
    return om(wide=wide, model_type=3, partitions=[(0, MODEL), (6, b""), *((7, each) for each in submodels)])


CALLING = to_bytes(loads("c = PartitionedCall() inner { k = Const(); w = Assign(ref=k, value=k) -> ref }"))
FLOW = flow(
    *[field(1, b"twin") + field(3, om(partitions=[(0, CALLING)]))] * 2,
    field(1, b"function") + field(4, ModelDef.FromString(MODEL).graph[0].SerializeToString()),
    field(1, b"far") + field(9, b"far.om"),
)


def test_the_graphs_in_a_flow_model_are_read_and_checked():
    graph = loads(FLOW)
    assert graph.graph_names == ["main", "main_1", "inner", "main_2", "inner_1", "main_3"]
    assert [each.nodes[0] for each in check(graph) if each.rule == "constant_overwritten"] == ["inner::w", "inner_1::w"]
    assert "'far' lie in other files" in graph.origin.notes[-1]


def test_a_flow_model_has_a_wide_table_whatever_its_header_says_but_a_harmony_model_has_not():
    old = bytearray(flow())
    old[76:80], old[184:192] = old[184:188], bytes(8)
    assert node_names(loads(old)) == node_names(loads(om(model_type=3, partitions=[(0, MODEL)]))) == ["x", "y"]


def test_a_flow_model_within_another_is_refused():
    assert "submodel 'deep': a flow model within" in refusal(flow(field(1, b"deep") + field(3, FLOW)))


VISUAL_ATTRS = {
    "text": ("sum", 's: "sum"'),
    "number": (3, "i: 3"),
    "real": (0.5, "f: 0.5"),
    "flag": (True, "b: true"),
    "unset": (None, ""),
    "untyped": ({}, "list { }"),
    "rows": ([[1], []], "list_list_int { list_list_i { list_i: 1 } list_list_i { } }"),
    "names": ({"type": "list_string", "value": ["a"]}, 'list { s: "a" val_type: VT_LIST_STRING }'),
    "types": ({"type": "list_data_type", "value": [1]}, "list { dt: 1 val_type: VT_LIST_DATA_TYPE }"),
    "value": ({"type": "tensor", "value": {"desc": {"dtype": "DT_INT8"}}}, "t { desc { dtype: DT_INT8 } }"),
    "more": ({"type": "func", "value": {"attr": {"k": 1}}}, 'func { attr { key: "k" value { i: 1 } } }'),
}


def om2(version=1, member="debug/ge_visual_00000000_graph_0.json", **more):
    tensor = {"dtype": "DT_FLOAT", "shape": {"dim": [2]}, "attr_groups": {}}
    attrs = {key: visual for key, (visual, _) in VISUAL_ATTRS.items()}
    ops = [
        {"name": "x", "type": "Data", "output_desc": [tensor], "attr": attrs, "newer": 1},
        {"name": "y", "type": "Relu", "input": ["x:0"], "input_desc": [tensor], **more},
    ]
    visual = {"format": "ge_visual_json", "format_version": version, "model": {"graph": [{"name": "g", "op": ops}]}}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("m/manifest.json"), "{}")
        archive.writestr(zipfile.ZipInfo(f"m/data/model_0/{member}"), json.dumps(visual))
    return packed.getvalue()


def test_an_om2_gives_the_graph_that_it_records_for_viewers():
    graph = loads(om2())
    assert (node_names(graph), graph.origin.counts.data_edges) == (["x", "y"], 1)
    attrs = {key: " ".join(str(value).split()) for key, value in op_named(graph, "x").attr.items()}
    assert attrs == {key: text for key, (_, text) in VISUAL_ATTRS.items()}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (om2(version=2), "knows only"),
        (om2(member="model_meta.json"), "has 0 graphs"),
        (om2(id="seven"), "graph_0.json is damaged"),
        (om2()[:-30], "truncated or damaged"),
    ],
    ids=range(4),
)
def test_the_refusal_of_an_om2_names_its_cause(content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize("whole", [compressed(), FLOW, om2()], ids=["compressed", "flow", "om2"])
def test_a_damaged_model_of_any_kind_is_loaded_or_refused(whole):
    assert outcomes(mutants(whole, 400)) == {"loaded", "refused"}


@needs_shared
@pytest.mark.parametrize(("name", "nodes"), [("compressed", 14), ("SobelCustom", 3), ("flow_model", 9)])
def test_a_real_model_is_read_and_has_no_error(name, nodes):
    graph = load(SHARED / f"graphs/more/{name}.om")
    assert len(graph.nodes) == nodes
    assert not [key for op in graph.ops for key in op.attr if key.startswith("\0")]
    assert not [each for each in check(graph) if each.severity == "error"]
