"""What saving warns of, and the texts that would take all memory or stack."""

import subprocess
import sys

import pytest

from graphlaw import load, loads, save
from support.graphs import refusal
from support.outputs import graphlaw
from support.tensorflow import node

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", ["fixed.pb", "fixed.pbtxt.gz", "fixed.meta", "FIXED.ONNX"])
def test_a_ge_file_under_the_name_of_a_framework_is_not_silent(tmp_path, name):
    graph = loads(node("x", "Placeholder"))
    with pytest.warns(UserWarning, match="is a GE ModelDef in spite of its name"):
        save(graph, tmp_path / name)
    save(graph, tmp_path / "fixed.air")
    save(load(tmp_path / "fixed.air"), tmp_path / "ge.pb")


@pytest.mark.parametrize("command", ["optimize", "convert"])
def test_weights_that_stay_behind_are_not_silent(tmp_path, command):
    (tmp_path / "model.graph").write_text('w = Const() with location="air_weight/w", length=4')
    (tmp_path / "far").mkdir()

    def said(output):
        return graphlaw(command, tmp_path / "model.graph", "-o", tmp_path / output).stderr

    assert "such as 'air_weight/w', were not copied" in said("far/fixed.air")
    assert "not copied" not in said("fixed.air")
    (tmp_path / "far/air_weight").mkdir()
    (tmp_path / "far/air_weight/w").touch()
    assert "not copied" not in said("far/fixed.air")


@pytest.mark.parametrize(
    "line",
    ["a{0} = Split(); b{0} = Neg(a{0}:99999)", "c{0} = PartitionedCall() {{ k = Const(); o = NetOutput(k @99999) }}"],
)
def test_outputs_that_the_notation_only_implies_are_limited(line):
    assert "<string>:3:" in (said := refusal("\n".join(map(line.format, range(100)))))
    assert "200,000 outputs" in said


@pytest.mark.parametrize("depth", [500, 5000])
def test_text_that_is_nested_too_deeply_is_refused_with_its_line(depth):
    opening = 'attr { key: "k" value { func {\n'
    text = 'op { name: "a"\n' + opening * depth + "} } }" * depth + "}"
    assert refusal(text).startswith("<string>:35: messages are nested too deeply")


def test_telling_the_format_imports_no_other_reader():
    script = "import sys, graphlaw.formats as f; f.loads('op { name: \"a\" }'); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in imported if name.endswith(".reader")] == ["graphlaw.formats.ge.reader"]
    assert "lark" not in imported
