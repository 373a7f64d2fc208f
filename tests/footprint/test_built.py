"""`graphlaw memory` on built graphs."""

import pytest

import graphlaw
from support.outputs import graphlaw as run
from support.outputs import graphlaw_json, write_graph
from support.shared import SHARED, needs_shared

HOLE = """
a = Op<output_i=0>()      -> int8[512]
b = Op<output_i=8192>(a)  -> int8[1024]
c = Op<output_i=9216>(b)  -> int8[1024]
"""


def test_the_command_says_why_the_arena_is_larger_than_the_peak(tmp_path):
    lines = [
        " ".join(line.split()) for line in run("memory", write_graph(tmp_path / "g.txt", HOLE)).stdout.splitlines()
    ]
    assert lines[0].startswith("peak: 2.0 KiB at c,")
    assert lines[1:4] == ["arena: 10.0 KiB", "7.5 KiB used by no tensor", "2.0 KiB alive at the peak"]
    assert {"7.5 KiB at 512 a hole above a:0", "512 B at 0 kept for a:0"} <= set(lines)


def test_optimize_gives_no_peak_for_a_plan(tmp_path):
    assert graphlaw_json("optimize", write_graph(tmp_path / "g.txt", HOLE), "--dry-run", "--peak")["peak"] is None


@needs_shared
@pytest.mark.parametrize("name", ["a3c_pong.om", "autoencoder.om"])
def test_the_arena_is_the_size_that_the_model_states(name):
    graph = graphlaw.load(SHARED / "graphs" / name)
    memory = graphlaw.memory(graph)
    [stated] = graphlaw.query(graph, 'model_attr_int("memory_size", bytes)')
    assert memory.arena_bytes == stated["bytes"] == sum(memory.arena_by_use.values())
    assert memory.arena_by_use["live"] == memory.peak_bytes
    assert memory.bytes_by_kind["weight"]


@needs_shared
def test_a_real_arena_of_more_than_twice_its_peak_has_a_hole():
    memory = graphlaw.memory(graphlaw.load(SHARED / "graphs" / "ncf_train_Build.ge_onnx.pbtxt.gz"))
    assert [round(each / 1e9, 1) for each in (memory.arena_bytes, memory.peak_bytes)] == [11.9, 4.9]
    assert (memory.idle[0].use, round(memory.idle[0].bytes / 1e9, 1)) == ("unused", 3.4)
