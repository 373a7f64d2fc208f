"""Reading many ops at once gives the graph, or the refusal, that reading them one by one gives."""

import random

import numpy as np

from graphlaw.analysis.facts.world import GraphWorld
from graphlaw.errors import GraphlawError
from graphlaw.formats import build, op_runs, wire
from graphlaw.formats.reading import Reading
from graphlaw.graph.schema import GRAPH_FIELD, OP_FIELD, GraphDef, OpDef

ODD_INPUTS = ["", "", "n0:-1", "n0:-1", "n0:-2", "n0:00"] * 5 + ["\0", "n0", "0", ":0", "n0:", "n0:x", "none:0", "n0:7"]
ODD_PARTS = [
    *(OpDef(**part).SerializeToString() for part in [{"name": "a:b"}, {"id": -(1 << 63)}, {"src_name": ["x"]}]),
    OpDef(attr={"weights": {"s": b"w" * 20_000}}).SerializeToString(),
    OpDef(type="FrameworkOp", attr={"original_type": {"s": b"NextIteration"}}).SerializeToString(),
    OpDef(subgraph_name=["", "inner"]).SerializeToString(),
    b"\x0a\x00",  # An empty name.
    b"\x0a\x01\xff",  # A name that is no UTF-8.
    b"\x52\x01\x0a",  # An attribute that is cut short.
    b"\xf8\x07\x01",  # An unknown field.
]


def random_graph(rng, name):
    fields = [GraphDef(name=name).SerializeToString()]
    for i in range(rng.randrange(1, 9)):
        inputs = [rng.choice(ODD_INPUTS) if rng.random() < 0.3 else f"n{rng.randrange(i)}:0" for _ in range(min(i, 3))]
        op = OpDef(name=f"n{i}", type=rng.choice("AB"), id=rng.randrange(3), input=inputs, input_desc=[{}] * 3)
        op.output_desc.add(layout=rng.choice(["ND", "NZ" * 70]))
        encoded = op.SerializeToString() + (rng.choice(ODD_PARTS) if rng.random() < 0.1 else b"")
        fields.append(wire.header(OP_FIELD, len(encoded)) + encoded)
    fields.insert(rng.randrange(len(fields)), GraphDef(output=["n0:0"]).SerializeToString())
    body = b"".join(fields)[: -1 if rng.random() < 0.03 else None]
    return wire.header(GRAPH_FIELD, len(body)) + body


def outcome(data):
    try:
        graph = build.build(Reading(data, "air"), "file")
    except GraphlawError as error:
        return str(error)
    world = GraphWorld(graph)
    columns = (graph.ids, graph.graph_of, graph.loops_back, *graph.edges, *graph.controls, *graph.subgraphs)
    facts = (*world.facts("output_format"), *world.facts("has_attr"))
    listed = [np.asarray(column).tolist() for column in (*columns, *facts)]
    return graph.origin, graph.shell, graph.names, graph.types, graph.ops.held, listed


def test_runs_of_ops(monkeypatch):
    rng = random.Random(0)
    models = [random_graph(rng, "root") + random_graph(rng, "inner") for _ in range(300)]
    plain = [*map(outcome, models)]
    monkeypatch.setattr(build, "_MANY_OPS", 1)
    monkeypatch.setattr(build, "_MAX_KINDS", 3)
    monkeypatch.setattr(op_runs, "MAX_OPS", 5)
    assert [*map(outcome, models)] == plain
    assert 50 < sum(isinstance(each, str) for each in plain) < 250
