"""Numbering many values at once gives the numbers that they get one by one."""

import random
from dataclasses import replace

import numpy as np

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.facts import sorting
from graphlaw.analysis.facts.op_facts import OP_RELATIONS
from graphlaw.analysis.facts.templates import Templates
from graphlaw.datalog import symbols
from graphlaw.datalog.symbols import Symbols
from graphlaw.formats import loads
from graphlaw.graph.schema import OpDef
from graphlaw.graph.side_by_side import side_by_side
from graphlaw.rewrite import apply
from support.random_graphs import random_graph

ONLY_PORT = {"list": {"i": [0]}}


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
        *({"attr": {"_input_name_key": {"list": {"s": [s]}}, "_input_name_value": ONLY_PORT}} for s in (b"x", b"y")),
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
    assert 30 < max(numbers) < 250

    templates, nodes = Templates(Symbols()), np.arange(len(ops))
    numbers = templates.numbers(ops)
    for relation in (each for each in OP_RELATIONS.values() if each.of_ports):
        shared, each = (templates.facts(r, None, nodes, numbers) for r in (relation, replace(relation, of_ports=False)))
        assert np.array_equal(shared, each)


def test_an_order_outlasts_only_a_rewrite_that_sets_attributes():
    analysis = Analysis(loads("a = Data(); b = Data(); c = Add(a, b)"))
    order = analysis.database.order("runs_before")
    for actions, kept in (({"set_int": [(0, "k", 1)]}, True), ({"rename_node": [(0, "z")]}, False)):
        assert (analysis.of(apply(analysis.graph, actions)).database.order("runs_before") is order) == kept
    assert analysis.of(apply(analysis.graph, {"add_control": [(1, 0)]})).database.order("runs_before") is not order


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
