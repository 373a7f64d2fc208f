"""The reader of .pt2 archives, which needs no PyTorch. tests/pytorch has files that PyTorch wrote."""

import json
import zipfile
from io import BytesIO

import pytest
from click.testing import CliRunner

import graphlaw
from graphlaw.cli.optimize import command


def tensor(name):
    return {"as_tensor": {"name": name}}


def node(target, name, **arguments):
    given = [{"name": key, "arg": tensor(value)} for key, value in arguments.items()]
    trace = 'File "café.py", line 7, in forward\n  File "/lib/torch/nn/functional.py", line 1, in f'
    return {
        "target": f"torch.ops.{target}",
        "inputs": given,
        "outputs": [tensor(name)],
        "metadata": {"stack_trace": trace},
    }


def program(*nodes, major=8):
    size = {"as_expr": {"expr_str": "Symbol('s0')", "hint": {"as_int": 5}}}
    meta = {"dtype": 7, "sizes": [size], "strides": [{"as_int": 1}], "storage_offset": {"as_int": 0}}
    values = {name: {**meta, "device": {"type": "cpu"}} for name in "xyz"}
    graph = {"inputs": [tensor("x")], "outputs": [tensor("x")], "nodes": nodes, "tensor_values": values}
    return json.dumps({"schema_version": {"major": major}, "graph_module": {"graph": graph}})


def archive(text, member="m/models/model.json", compression=zipfile.ZIP_STORED):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        packed.writestr("m/data/weights/weight_0", b"never read")
        packed.writestr(member, text, compression)
    return buffer.getvalue()


OVERLAP = program(node("aten.alias.default", "y", self="x"), node("aten.addmv_.default", "z", self="x", vec="y"))


def test_views_and_writes_come_from_the_table():
    graph = graphlaw.loads(archive(OVERLAP))
    (finding,) = graphlaw.check(graph)
    assert (finding.rule, finding.framework_names) == ("reads_what_it_writes", {"z": ("café.py:7",)})
    assert graphlaw.query(graph, 'output_bytes("x", 0, bytes)') == [{"bytes": 20}]


@pytest.mark.parametrize(
    "call",
    [
        node("aten.newer_.default", "y", self="x"),
        node("aten.newer.out", "y", out="x"),
        node("aten.neg_.default", "y", renamed="x"),
    ],
)
def test_a_write_that_the_table_lacks_is_not_overlooked(call):
    assert len(graphlaw.check(graphlaw.loads(archive(program(call)))).coverage.may_write) == 1


@pytest.mark.parametrize("separator", "/\\")
def test_an_archive_may_be_packed_anew(separator):
    buffer = BytesIO()
    members = {"m/": "", "m/.DS_Store": "", "m/archive_format": "pt2", "m/models/model.json": "\ufeff" + OVERLAP}
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, text in members.items():
            packed.writestr(name.replace("/", separator), text)
    assert [each.rule for each in graphlaw.check(graphlaw.loads(buffer.getvalue()))] == ["reads_what_it_writes"]


def damaged(compression):
    data = bytearray(archive(OVERLAP, compression=compression))
    data[200:210] = bytes(10)
    return bytes(data)


def test_the_general_verifier_accepts_no_removed_clone():
    before, after = (
        graphlaw.loads(archive(program(*nodes))) for nodes in ([node("aten.clone.default", "y", self="x")], [])
    )
    assert [finding.rule for finding in graphlaw.verify(before, after)] == ["unjudged_torch_rewrite"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (archive(OVERLAP)[:-30], "truncated or damaged"),
        (damaged(zipfile.ZIP_LZMA), "truncated or damaged"),
        (damaged(zipfile.ZIP_BZIP2), "truncated or damaged"),
        (archive(OVERLAP.replace('"as_int": 1', '"as_int": 1e999')), "is damaged"),
        (archive(OVERLAP, "m/data/aotinductor/model.so"), "holds no exported program"),
        (archive(OVERLAP[:40]), r"model\.json:1:\d+"),
        (archive("[]"), "not an exported program"),
        (archive("[" * 100_000), "not an exported program"),
        (archive(program(major=9)), "schema version 9"),
        (archive(program(node("aten.neg.default", "y", self="w"))), "'y' reads the value 'w', which nothing defines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused(data, message):
    with pytest.raises(graphlaw.GraphlawError, match=message):
        graphlaw.loads(data)


def test_the_general_verifier_does_not_pass_programs_that_only_look_alike():
    graph = graphlaw.loads(archive(OVERLAP))
    assert [finding.rule for finding in graphlaw.verify(graph, graph)] == ["unjudged_torch_rewrite"]


def test_the_command_does_not_pretend_to_write_an_archive(tmp_path):
    (tmp_path / "a.pt2").write_bytes(archive(OVERLAP))
    result = CliRunner().invoke(command, [str(tmp_path / "a.pt2"), "-o", str(tmp_path / "b.pt2")])
    assert "use graphlaw.torch.optimize" in result.output
    assert not (tmp_path / "b.pt2").exists()
