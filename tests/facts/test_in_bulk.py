"""Numbering many values at once gives the numbers that they get one by one."""

import random
from itertools import repeat

import numpy as np
import pytest

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.facts import sorting
from graphlaw.analysis.facts.op_facts import OP_RELATIONS
from graphlaw.analysis.facts.templates import Templates
from graphlaw.datalog import constructed
from graphlaw.datalog.symbols import Symbols
from graphlaw.formats import loads
from graphlaw.formats.ge.writer import to_bytes
from graphlaw.graph.ops import NO_KIND
from graphlaw.graph.schema import OpDef
from graphlaw.graph.side_by_side import side_by_side
from graphlaw.graph.views import OUTLINE
from graphlaw.rewrite import apply
from support.random_graphs import random_graph

ONLY_PORT = {"list": {"i": [0]}}


def test_texts():
    rng, bulk, single = random.Random(0), Symbols(), Symbols()
    for _ in range(200):
        texts = [str(rng.randrange(200)) for _ in range(rng.randrange(8))]
        assert bulk.encode(iter(texts)).tolist() == [*map(single.code, texts)]
    assert bulk.texts == single.texts


@pytest.mark.parametrize("seed", range(30))
def test_constructed_values(monkeypatch, seed):
    monkeypatch.setattr(constructed, "BATCH", 3)
    rng, symbols, plain = random.Random(seed), Symbols(), {}
    usual = [*range(-3, 9), -(1 << 31), (1 << 31) - 1]
    wide = [*usual, 1 << 31, 1 << 32, -(1 << 32), (1 << 32) + 1, -(1 << 63), (1 << 63) - 1]
    for _ in range(60):
        name, width, pool = rng.choice("fg"), rng.randint(1, 3), rng.choice([usual, usual, wide])
        rows = [tuple(rng.choices(pool, k=width)) for _ in range(rng.randrange(40))]
        if rng.random() < 0.3:
            codes = [symbols.construct(name, row) for row in rows]
        else:
            columns = np.array(rows, np.int64 if pool is wide else np.int32).reshape(-1, width).T
            codes = symbols.construct_all(name, [*columns]).tolist()
        assert codes == [plain.setdefault((name, row), ~len(plain)) for row in rows]
    assert [*map(symbols.constructed, plain.values())] == [*plain]
    assert symbols.constructed(symbols.construct("f", ())) == ("f", ())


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


@pytest.mark.parametrize("seed", range(5))
def test_ops_of_one_kind_have_one_outline_after_any_settings(seed):
    rng = random.Random(seed)
    lines = (f"n{i} = {rng.choice('AB')}(x)" for i in range(100))
    graph = loads(to_bytes(loads("\n".join(["x = Data()", *lines]))))
    for turn in range(4):
        old, new = rng.sample(graph.nodes.tolist()[1:], 40), range(-10, 0)
        actions = {
            "add_node": [(node, rng.choice("AB"), f"new{turn}{node}", 0, 0) for node in new],
            "add_input": [(node, 0, rng.choice("xy")) for node in new],
            "set_int": [(node, rng.choice("kl"), rng.randrange(2)) for node in rng.sample([*old, *new], 30)],
            "set_bool": [(node, "b", 1) for node in rng.sample([*old, *new], 10)],
            "set_input_int": [(node, 0, "t", rng.randrange(2)) for node in rng.sample([*old, *new], 10)],
            "clear_tensor_attr": [(node, "t") for node in rng.sample([*old, *new], 10)],
        }
        graph, outline_of = apply(graph, actions), {}
        kinds = graph.ops.kinds.tolist()
        for kind, outline in zip(kinds, OUTLINE.of(graph.ops.held), strict=True):
            assert outline_of.setdefault(kind, outline) == outline
        assert NO_KIND not in kinds and max(kinds) < len(kinds)
        assert turn or len({kinds[node] for node in old}) < len(old)


def test_ops_that_differ_only_in_what_identifies_them_share_a_template():
    ops = [OpDef(name=name, type=kind, input=[f"{name}_source:0"]) for name, kind in zip("abc", "ABA", strict=True)]
    templates, encoded = Templates(Symbols()), [op.SerializeToString() for op in ops]
    assert templates.numbers(encoded).tolist() == [0, 1, 0]
    assert templates.numbers([encoded[1], ops[1]]).tolist() == [1, 2]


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
