import gc
import re
import weakref

import pytest

from graphlaw.analysis.facts.world import GraphWorld
from graphlaw.formats import loads
from graphlaw.formats.build import from_model
from graphlaw.formats.ge.writer import to_bytes
from graphlaw.graph.schema import ModelDef
from graphlaw.language.cache import load_policy
from graphlaw.rewrite import apply
from support.dags import rows
from support.shared import REPOSITORY

SCHEMA = {
    name: re.findall(r": (\w+)", columns)
    for name, columns in re.findall(r"^\.decl (\w+)\((.*)\)$", (REPOSITORY / "rules/facts.dl").read_text(), re.M)
    if load_policy("facts.dl").program.relations[name].input is not None
}
TESTED_IN_VALUES = {
    name for name in SCHEMA if re.search("^(graph|model)_attr|put_attr_(ints|strs)|float|tensor|^option", name)
} | {"output_attr_str"}
MODEL = """
    w = Variable() -> float16[2, 3] with count=3, on=false, tag=a, sizes=[4, 4], words=[a, b]
    r = Identity(x=w<layout=NCHW, note=n>) -> y<reuse_input=true, depth=2>
    p = If(w, r) after w { r = Data(); out = NetOutput(r) } other { k = Const() }
    n = NextIteration(p)
    return p
    spare { lone = Op() }
"""


def facts(source, relation, keys=None):
    world = source if isinstance(source, GraphWorld) else GraphWorld(source)
    show = {
        "Node": world.label,
        "Graph": lambda number: world.graph.shell.graph[number].name,
        "symbol": world.symbols.texts.__getitem__,
        "number": int,
    }
    found = rows(world.facts(relation, keys))
    return sorted(tuple(show[kind](value) for kind, value in zip(SCHEMA[relation], row, strict=True)) for row in found)


def one_op(**fields):
    return from_model(ModelDef(graph=[{"name": "g", "op": [{"name": "n", "type": "Op", **fields}]}]))


def name_map(prefix, names, ports):
    return {f"{prefix}_key": {"list": {"s": names}}, f"{prefix}_value": {"list": {"i": ports}}}


@pytest.mark.parametrize("relation", SCHEMA)
def test_every_declared_relation_has_distinct_rows(relation):
    found = facts(loads(MODEL), relation)
    assert found or relation in TESTED_IN_VALUES
    assert len(set(found)) == len(found)


@pytest.mark.parametrize(
    ("relation", "keys", "expected"),
    [
        ("root", None, [("main",), ("spare",)]),
        ("subgraph", None, [("p", 0, "p_0"), ("p", 1, "other")]),
        ("named_result", None, [("p", 0)]),
        ("loops_back", None, [("n",)]),
        ("control", None, [("w", "p")]),
        ("input_name", None, [("main::r", 0, "x")]),
        ("output_reuses", None, [("main::r", 0, 0)]),
        ("has_attr", ["on", "absent", "note"], [("w", "on")]),
        ("attr_int", ["count", "on"], [("w", "count", 3)]),
        ("attr_bool", ["count", "on"], [("w", "on", 0)]),
        ("attr_str", None, [("w", "tag", "a")]),
        ("attr_ints", ["sizes"], [("w", "sizes", 0, 4), ("w", "sizes", 1, 4)]),
        ("attr_strs", ["words"], [("w", "words", 0, "a"), ("w", "words", 1, "b")]),
        ("attr_int", [], []),
        ("input_attr_str", ["note"], [("main::r", 0, "note", "n")]),
        ("output_attr_int", ["depth"], [("main::r", 0, "depth", 2)]),
    ],
)
def test_facts_say_what_the_graph_holds(relation, keys, expected):
    assert facts(loads(MODEL), relation, keys) == expected


def test_an_unknown_relation_has_no_facts():
    assert GraphWorld(loads(MODEL)).facts("store", None) is None


def test_position_puts_subgraphs_right_after_their_owner():
    by_place = sorted(facts(loads(MODEL), "position"), key=lambda row: row[1])
    assert [name for name, _ in by_place] == ["w", "main::r", "p", "p_0::r", "out", "k", "n", "lone"]


@pytest.mark.parametrize(
    ("attr", "expected"),
    [
        (name_map("_input_name", [b"a", b"b"], [1, 0]), [(0, "b"), (1, "a")]),
        (name_map("_input_name_idx", [b"old"], [1]), [(1, "old")]),
        (name_map("_input_name", [b"a", b"b"], [0]), []),
        (name_map("_input_name", [b"__input0", b"a", b"beyond"], [0, 1, 2]), [(1, "a")]),
        (name_map("_output_name", [b"y"], [0]), []),
        ({}, [(0, "described")]),
    ],
)
def test_port_names_come_from_whole_maps_or_else_from_descriptors(attr, expected):
    graph = one_op(attr=attr, input_desc=[{"name": "described"}, {}])
    assert [row[1:] for row in facts(graph, "input_name")] == expected


@pytest.mark.parametrize(
    ("dtype", "dims", "expected"),
    [
        ("DT_FLOAT", [], [4]),
        ("DT_INT4", [3], [2]),
        ("DT_BF16", [0, 5], [0]),
        ("DT_DOUBLE", [1 << 20, 1 << 20], [1 << 43]),
        ("DT_DOUBLE", [1 << 40, 1 << 40], []),
        ("DT_FLOAT", [-1, -1], []),
        ("DT_FLOAT", [-2], []),
        ("DT_STRING", [3], []),
        (99, [3], []),
    ],
)
def test_bytes_are_given_only_where_known(dtype, dims, expected):
    graph = one_op(output_desc=[{"dtype": dtype, "shape": {"dim": dims}}])
    assert [size for *_, size in facts(graph, "output_bytes")] == expected


def test_format_for_int_wins_over_layout():
    tensors = [{"layout": "ND", "attr": {"format_for_int": {"i": number}}} for number in (29, 0x200004, 200)]
    assert [name for *_, name in facts(one_op(output_desc=tensors), "output_format")] == [
        "FRACTAL_NZ",
        "FRACTAL_Z",
        "ND",
    ]


def test_bytes_that_are_not_utf8_read_as_escapes():
    assert facts(one_op(attr={"k": {"s": b"\xc3\xa9\xff"}}), "attr_str") == [("n", "k", "é\\xff")]


def test_reading_an_op_with_weights_leaves_it_unchanged():
    graph = one_op(attr={"value": {"t": {"data": bytes(100_000)}}, "k": {"i": 1}}, output_desc=[{}])
    before, world = to_bytes(graph), GraphWorld(graph)
    for relation in SCHEMA:
        world.facts(relation, ["k", "absent"])
    assert facts(world, "attr_int") == [("n", "k", 1)]
    assert to_bytes(graph) == before


def test_consumers_keep_their_recorded_order_and_new_edges_come_last():
    key = "_src_out_peer_index_for_ge_txt_load"
    graph = loads(f"x = Op(); y = Op(); a = Op(y) with {key}=[0]; b = Op(x) with {key}=[1]; c = Op(x) with {key}=[0]")
    assert facts(graph, "consumer_order") == [("a", 0, 0), ("b", 0, 1), ("c", 0, 0)]
    assert facts(apply(graph, {"link": [(0, 0, 2, 0)]}), "consumer_order") == [("a", 0, 2), ("b", 0, 1), ("c", 0, 0)]


def test_facts_carried_through_rewrites_equal_fresh_ones():
    first = GraphWorld(loads(MODEL))
    before = {relation: facts(first, relation) for relation in SCHEMA}
    for name in ("left", "right"):
        actions = {
            "add_node": [(-1, name, name, 0, 0)],
            "add_output": [(-1, 0, name)],
            "set_str": [(0, "tag", name)],
            "remove_node": [(1,)],
        }
        graph = apply(first.graph, actions)
        carried = GraphWorld(graph, previous=first)
        for relation in SCHEMA:
            assert facts(carried, relation) == facts(graph, relation), relation
    assert {relation: facts(first, relation) for relation in SCHEMA} == before


def test_a_world_does_not_keep_the_previous_one_alive():
    first = GraphWorld(loads(MODEL))
    first.facts("input", None)
    second, old_graph = (
        GraphWorld(apply(first.graph, {"remove_node": [(1,)]}), previous=first),
        weakref.ref(first.graph),
    )
    del first
    gc.collect()
    assert old_graph() is None
    assert facts(second, "input_name") == []
