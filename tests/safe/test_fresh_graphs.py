"""The driver of the big runs, and its parts. ge2020 stands in as a policy with known faults."""

import pytest

import graphlaw
from safe import fresh_graphs
from support.batches import Batch, renumbered
from support.mutations import ALL_EDITS, edited
from support.oracle import faults, races, violations
from support.plain_graph import read_plain
from support.rich_graphs import FEATURES, rich_graph
from support.shrinking import shrunk
from support.sketch import read_sketch

SIGNS = {
    "subgraphs": {"If", "Case", "PartitionedCall"},
    "carries": {"While"},
    "loops": {"Enter", "RefEnter", "NextIteration", "Exit"},
    "merges": {"Switch", "RefSwitch", "Merge"},
    "handles": {"VarHandleOp", "ReadVariableOp", "IdentityN", "AssignVariableOp"},
    "references": {"RefSelect", "TransData"},
    "parts": {"PhonySplit", "PhonyConcat", "StridedSliceAssignD"},
    "reuse": {"ConvSum"},
    "non_accesses": {"Shape", "Cmo"},
}


def types(sketches):
    return {op.does.type for sketch in sketches for ops in sketch.graphs.values() for op in ops}


def wiring(sketch):
    return {
        name: {(op.name, op.does.type, op.inputs, op.controls) for op in ops} for name, ops in sketch.graphs.items()
    }


@pytest.mark.parametrize("feature", SIGNS)
def test_a_feature_brings_its_operators(feature):
    assert SIGNS[feature] <= types(rich_graph(seed, (), always=[feature]) for seed in range(60))
    assert not SIGNS[feature] & types(rich_graph(seed, ()) for seed in range(20))


def test_races_come_only_when_asked_for():
    assert not any(races(rich_graph(seed, always=FEATURES)) for seed in range(40))
    assert sum(bool(races(rich_graph(seed, races=1))) for seed in range(40)) >= 10


def test_a_batch_gives_back_its_graphs_with_their_options():
    sketches = [rich_graph(seed, always=["donation", "round_trips"]) for seed in range(30)]
    batch = Batch(sketches)
    assert list(map(wiring, batch.parts(batch.graph))) == list(map(wiring, sketches))
    whole = read_sketch(batch.graph)
    assert whole.donated == tuple(name for sketch in sketches for name in sketch.donated) != ()
    returned = [(name, whole.graphs["main"][-1].inputs[slot]) for name, slot in whole.returned]
    assert (
        returned == [(n, each.graphs["main"][-1].inputs[slot]) for each in sketches for n, slot in each.returned] != []
    )


def test_a_graph_keeps_its_faults_under_another_number():
    for seed in range(30):
        sketch = rich_graph(seed, always=["references"])
        assert faults(renumbered(sketch, 77)) == [line.replace(f"g{seed}_", "g77_") for line in faults(sketch)]


@pytest.fixture(scope="module")
def sound_graphs():
    graphs = (rich_graph(seed, always=["merges", "round_trips"], size=4) for seed in range(150))
    return [each for each in graphs if not faults(each)]


@pytest.mark.parametrize("edit", dict.fromkeys(ALL_EDITS))
def test_each_edit_makes_unsound_graphs_that_load(edit, sound_graphs):
    mutants = [edited(each, 0, kinds=[edit]) for each in sound_graphs]
    assert Batch(mutants).graph
    assert any(map(violations, sound_graphs, mutants))


def test_shrinking_leaves_little_but_the_fault():
    sketch = next(each for seed in range(99) if (each := rich_graph(seed)).size() > 15 and faults(each))
    small = shrunk(sketch, lambda sketches: list(filter(faults, sketches)))
    assert faults(small)
    assert small.size() <= sketch.size() // 2


def test_the_driver_writes_graphs_that_show_what_it_found(tmp_path, capsys):
    words = f"--count 20 --seed 5 --policy ge2020 --passes rw --only sound,run --keep 1 --out {tmp_path}".split()
    assert fresh_graphs.main(words) == 1
    assert "seeds 5 to 24" in capsys.readouterr().out
    before, after = (read_plain(graphlaw.load(tmp_path / f"unsound_0{end}")) for end in (".graph", ".after.graph"))
    assert violations(before, after)
