"""Numbering many values at once gives the numbers that they get one by one."""

import random

import numpy as np

from graphlaw.analysis.facts import sorting
from graphlaw.analysis.facts.templates import Templates
from graphlaw.datalog import symbols
from graphlaw.datalog.symbols import Symbols
from graphlaw.formats import loads
from graphlaw.graph.schema import OpDef
from graphlaw.graph.side_by_side import side_by_side
from support.random_graphs import random_graph


def test_texts_and_constructed_values(monkeypatch):
    monkeypatch.setattr(symbols, "BATCH", 3)
    rng, bulk, single = random.Random(0), Symbols(), Symbols()
    for _ in range(200):
        rows = [(rng.randrange(30), rng.randrange(-3, 3)) for _ in range(rng.randrange(8))]
        texts, constructor = [*map(str, rows)], rng.choice("fg")
        assert bulk.encode(iter(texts)).tolist() == [*map(single.code, texts)]
        codes = bulk.construct_all(constructor, list(np.array(rows, np.int32).reshape(-1, 2).T))
        assert codes.tolist() == [single.construct(constructor, row) for row in rows]
        assert [*map(bulk.constructed, codes.tolist())] == [(constructor, row) for row in rows]
    assert bulk.texts == single.texts


def test_ops():
    rng = random.Random(0)
    parts = [
        *({"type": each} for each in ("A", "B")),
        *({"attr": {"k": {"i": each}}} for each in (1, 2)),
        *({side: [{"layout": each}]} for side in ("input_desc", "output_desc") for each in ("ND", "NZ")),
        *({"stream_id": each, "output_i": [each]} for each in (0, 1)),
        {"subgraph_name": ["g"]},
        {"is_input_const": [True]},
        {"input": ["a:0"]},
    ]
    ops = [
        b"".join(OpDef(name=f"n{i}", id=i, **part).SerializeToString() for part in rng.choices(parts, k=2))
        for i in range(1000)
    ]
    numbers = Templates(Symbols()).numbers(ops).tolist()
    assert numbers == [*map(Templates(Symbols()).number, ops)]
    assert 30 < max(numbers) < 200


def test_file_order():
    def inside(graph, number):
        for node in graph.nodes[graph.graph_of[graph.nodes] == number]:
            yield node
            for _, inner in sorted(row[1:] for row in zip(*graph.subgraphs, strict=True) if row[0] == node):
                yield from inside(graph, inner)

    graphs = [loads(random_graph(seed, size=20)) for seed in range(10)]
    assert max(graph.graph_count for graph in graphs) > 4
    for graph in map(side_by_side, graphs, graphs[1:]):
        roots = sorting.roots(graph.graph)
        assert sorting.listed(graph.graph).tolist() == [node for root in roots for node in inside(graph.graph, root)]
