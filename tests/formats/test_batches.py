"""Text that is converted a batch of ops at a time is what converting it whole gives."""

import random
from pathlib import Path

import pytest

import graphlaw
from graphlaw.errors import GraphlawError
from graphlaw.formats.build import from_model
from graphlaw.formats.ge import batches
from graphlaw.formats.ge.writer import to_model
from graphlaw.graph.schema import ModelDef


@pytest.fixture(scope="module")
def graph():
    model = to_model(graphlaw.load(Path(__file__).parents[2] / "examples" / "training.graph"))
    model.attr["inner"].g.op.add()
    model.graph[0].attr["note"].s = b"\n  op {\n  }"
    model.graph.insert(1, type(model.graph[0])(name="empty"))
    return from_model(model)


@pytest.mark.parametrize("size", [1, *random.Random(0).sample(range(200, 20_000), 3)])
def test_any_size_of_batch(graph, size, monkeypatch):
    text = graphlaw.dumps(graph)
    monkeypatch.setattr(batches, "TEXT_BYTES", size)
    monkeypatch.setattr(batches, "BINARY_BYTES", size // 4 + 1)
    assert graphlaw.dumps(graph) == text
    pieces = [batches.encode_text(ModelDef, each, "") for each in batches._cut(text.encode())]
    assert len(pieces) > 1
    assert ModelDef.FromString(batches._joined(pieces)) == to_model(graph)


def test_a_cut_that_is_not_between_ops_and_a_fault_leave_the_text_whole(monkeypatch):
    monkeypatch.setattr(batches, "TEXT_BYTES", 1)
    text = b'graph {\n  op { name: "a" attr { key: "k" value { g {\n  op { name: "b" } } } } }\n}'
    [op] = ModelDef.FromString(batches.encode(text, "f")).graph[0].op
    assert op.attr["k"].g.op[0].name == "b"
    with pytest.raises(GraphlawError, match=r"^f:3:"):
        batches.encode(b'graph {\n  op { name: "a" }\n  op { nme: "b" }\n}', "f")
