"""Numbering many values at once gives the numbers that they get one by one."""

import random
from itertools import repeat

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
    tensors = [
        *({"layout": "NZ"}, {"name": "x"}, {"dtype": 1}, {"dtype": 99}, {"size": 8}, {"shape": {"dim": [2]}}),
        *({"reuse_input": True, "reuse_input_index": each} for each in (0, 1)),
        *({"attr": {key: {"i": 2}}} for key in ("k", "format_for_int")),
        {"attr": {"_meta": {"s": b"torch.Size([3])"}}},
    ]
    parts = [
        *({"attr": {key: value}} for key in ("k", "kk") for value in ({"i": 1}, {"s": b"k" * 200}, ONLY_PORT)),
        *({side: [each]} for side in ("input_desc", "output_desc") for each in tensors),
        *({"attr": {"_input_name_key": {"list": {"s": [s]}}, "_input_name_value": ONLY_PORT}} for s in (b"x", b"y")),
        *({"stream_id": 1}, {"output_i": [0]}, {"type": "A"}),
    ]
    encoded = [b"".join(OpDef(**part).SerializeToString() for part in rng.choices(parts, k=3)) for _ in range(200)]
    ops = [*map(OpDef.FromString, encoded)]
    templates, nodes = Templates(known := Symbols()), np.arange(len(ops))
    numbers = templates.numbers([*encoded[:-20], *ops[-20:]])
    assert templates.planned(numbers)[:-20].tolist() == [bool(op.stream_id or op.output_i) for op in ops[:-20]]
    keyed = [(each, frozenset(["k"])) for name, each in OP_RELATIONS.items() if "attr" in name and "digest" not in name]
    for relation, keys in [*zip(OP_RELATIONS.values(), repeat(None)), *keyed]:
        found = zip(*(column.tolist() for column in templates.facts(relation, keys, nodes, numbers)), strict=True)
        rows = ((node, *row) for node, op in enumerate(ops) for row in relation.rows(op, keys))
        assert [*found] == [tuple(known.code(each) if isinstance(each, str) else each for each in row) for row in rows]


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
