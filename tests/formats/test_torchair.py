import json
from pathlib import Path

import pytest

from graphlaw import check, load, loads, query
from graphlaw.graph.schema import TensorDescriptor
from graphlaw.graph.tensors import set_shape, sizes_of
from support.graphs import op_named, refusal
from support.shared import SHARED, needs_shared

REAL = SHARED / "graphs/torchair"


def meta(text):
    return f'attr {{ key: "_meta" value {{ s: "{text}" }} }}'


def node(name, op, inputs, *attrs):
    listed = "".join(f'  attr {{ key: "{key}" value {{ s: {value!r} }} }}\n' for key, value in attrs)
    return f'node {{\n  name: "{name}"\n  op: "{op}"\n  input: {json.dumps(inputs)}\n{listed}}}\n'


CACHE = "dtype: DT_FLOAT " + meta("Tensor(dtype=torch.float32, shape=torch.Size([8, 64])")
DUMP = (
    node("x", "Data", [], ("index", "i: 0\n"), ("[o]y", f'name: "y" {CACHE}'))
    + node("split", "Split", ["x:0"], ("[i]", CACHE), ("[o]", "dtype: DT_INT8"), ("[o]", "dtype: DT_BOOL"))
    + node("write", "Mine", ["x:0", "", "split:1", "^split"], *((f"[i]{each}", f'name: "{each}"') for each in "zba"))
    + node("copy", "TensorMove", ["x:0"], ("[i]x", f'name: "x" {CACHE}'), ("[o]y", 'name: "y" dtype: DT_FLOAT'))
)


def test_a_dump_keeps_its_attributes_its_gaps_and_the_order_of_its_ports():
    graph = loads(DUMP)
    write = op_named(graph, "write")
    assert (graph.origin.format, op_named(graph, "x").attr["index"].WhichOneof("value")) == ("torchair_pbtxt", "i")
    assert (write.input, [each.name for each in write.input_desc]) == (["x:0", "", "split:1", "split:-1"], [*"zba"])
    assert len(op_named(graph, "split").output_desc) == 2
    assert graph.source(1).line == 9


def test_rules_know_the_exporter_and_the_sizes():
    assert query(loads(DUMP), 'exported_by(tool), output_bytes("copy", 0, bytes)') == [
        {"tool": "torchair", "bytes": 2048}
    ]


def test_a_graph_without_its_options_gets_a_note():
    assert "without GE's options" in loads(DUMP).origin.notes[0]
    assert loads(DUMP, options={"ge.deterministic": "0"}).origin.notes == ()


@pytest.mark.parametrize(
    ("described", "sizes"),
    [
        ("Tensor(dtype=torch.float32, shape=torch.Size([])", []),
        ("Tensor(dtype=torch.float32, shape=torch.Size([1, s25, 2*s3, Max(1, s0)])", [1, -1, -1, -1]),
        ("<class 'torch.SymInt'>(s25)", []),
        ("<class 'list'>([1, s25, 8])", [3]),
        ("something new", [-2]),
    ],
)
def test_a_shape_comes_from_what_pytorch_said_until_a_rule_sets_one(described, sizes):
    tensor = TensorDescriptor(name="y", attr={"_meta": {"s": described.encode()}})
    assert list(sizes_of(tensor)) == sizes
    set_shape(tensor, [])
    assert list(sizes_of(tensor)) == []


def test_an_attribute_that_is_not_ge_text_is_named():
    assert "node 'x': 'index' does not hold GE's text" in refusal(DUMP.replace("i: 0", "i: zero"))
    assert "truncated" in refusal(DUMP[:-30])


def without_port_tables(op):
    """An export dumps its frozen constants before it gives them these."""
    for key in [key for key in op.attr if key.endswith(("put_name_key", "put_name_value"))]:
        del op.attr[key]
    return op


@needs_shared
@pytest.mark.parametrize("air", sorted(REAL.glob("*.air")), ids=lambda path: path.stem)
def test_a_real_dump_has_the_ops_and_findings_of_its_air(air: Path):
    dumped, exported = load(air.with_suffix(".pbtxt.gz")), load(air)
    assert list(map(without_port_tables, dumped.ops)) == list(map(without_port_tables, exported.ops))
    assert dumped.origin.exporter == exported.origin.exporter == "torchair"
    assert check(dumped) == check(exported)


@needs_shared
def test_real_graphs_are_recognised_sized_and_judged():
    assert load(REAL / "swap.original.txt.gz").origin.exporter == "torchair"
    assert load(SHARED / "graphs/autofuse.ge_graphdef.txt").origin.exporter == ""
    assert query(load(REAL / "llama_decode.air"), 'output_bytes("Identity", 0, bytes)') == [{"bytes": 2048}]
    lost = {name: [each.rule for each in check(load(REAL / f"export_{name}.air"))] for name in ("kv", "buffer")}
    assert ("frozen_state" in lost["kv"], "frozen_state" in lost["buffer"]) == (False, True)
