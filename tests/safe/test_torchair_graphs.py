"""The policies and `verify` on the graphs that TorchAir emitted."""

import json
import shutil
from functools import cache

import pytest
from benchmarks import torchair

import graphlaw
from support.shared import REPOSITORY, SHARED, needs_shared

FOLDER = SHARED / "graphs" / "torchair"
NAMES = sorted(path.stem for path in FOLDER.glob("*.air"))
COMPILED = [name for name in NAMES if (FOLDER / f"{name}.original.txt.gz").exists()]

# Under `safe` and `lean`. The other graphs are left with none.
MOVES_LEFT = {"kv_scatter_hard": (1, 0), "multi_stream": (1, 0), "index_add_moe": (1, 1), "batchnorm_train": (2, 2)}
MOVES_LEFT["batchnorm_stats"] = (2, 2)  # without them, two outputs of one node would lie in one input

# What no copy mends. `result_overwrites_input` is left aside, since it is inferred.
FAULTS = {"export_buffer": {"frozen_state"}, "views_inplace": {"race"}}

# TorchAir's passes drop the copies before an allreduce, and leave it to GE to make new ones.
UNPROTECTED = {"allreduce_clone", "allreduce_shared"}


@cache
def loaded(name, suffix=".air"):
    return graphlaw.load(FOLDER / f"{name}{suffix}", options=torchair.options_of(FOLDER / f"{name}.air"))


@needs_shared
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("column", "policy"), list(enumerate(["safe", "lean"])))
def test_a_policy_leaves_only_the_needed_moves_and_is_sound(name, column, policy):
    result = graphlaw.optimize(loaded(name), policy)
    moves = [node for node in result.graph.nodes if result.graph.types[node] == "TensorMove"]
    assert len(moves) == MOVES_LEFT.get(name, (0, 0))[column]
    assert graphlaw.verify(loaded(name), result.graph) == []
    assert {each.rule for each in result.unrepaired} - {"result_overwrites_input"} == FAULTS.get(name, set())


@needs_shared
@pytest.mark.parametrize("name", COMPILED)
def test_verify_accepts_torchairs_passes_where_they_were_right(name):
    found = {each.rule for each in graphlaw.verify(loaded(name, ".original.txt.gz"), loaded(name, ".txt.gz"))}
    assert found == ({"garbage_value"} if name in UNPROTECTED else set())


def test_the_table_counts_copies_under_the_options_beside_a_graph(tmp_path):
    graphlaw.save(graphlaw.load(REPOSITORY / "examples" / "kv_cache.graph"), tmp_path / "cache.air")
    shutil.copy(REPOSITORY / "examples" / "kv_cache.json", tmp_path / "cache.options.json")
    graphlaw.save(graphlaw.loads("x = Data() with index=0; m = TensorMove(x); y = Neg(m)"), tmp_path / "given.air")
    (tmp_path / "given.options.json").write_text(json.dumps({"ge.exec.inputReuseMemIndexes": "0"}))
    assert torchair.table(tmp_path)[2:] == [
        "| `cache` | 1 (8,388,608 B) | 1 (8,388,608 B) | 1 (8,388,608 B) | 0 |",
        "| `given` | 1 (1,024 B) | 0 | 0 | 0 |",
    ]
