import random
from dataclasses import replace

import numpy as np
import pytest

from graphlaw.analysis.order import NodeOrder
from graphlaw.formats import loads
from graphlaw.formats.ge.writer import to_bytes, to_model
from graphlaw.rewrite import Conflict, apply, removal
from support.dags import random_dag, rows


def wiring(graph):
    """Each node's inputs, as they are after saving and loading."""
    return {op.name: " ".join(op.input) for body in to_model(loads(to_bytes(graph))).graph for op in body.op}


def copies(*insertions, name="copy"):
    """The actions that put each new node n, like node 0, before that input."""
    return {
        "add_node": [(n, "Identity", name, 0, 0) for n, *_ in insertions],
        "add_input": [(n, 0, "x") for n, *_ in insertions],
        "add_output": [(n, 0, "y") for n, *_ in insertions],
        "insert_node": list(insertions),
    }


def test_a_new_node_is_complete_for_ge():
    graph = loads("a = Op() -> int8[3]<_parent_node_index=1, reuse_input=true, note=n>; b = Op(a)")
    actions = copies((-1, 1, 0)) | {
        "add_input": [(-1, 0, "x"), (-1, 1, "axis")],
        "clear_tensor_attr": [(-1, "reuse_input"), (0, "note")],
        "set_bool": [(-1, "flag", 0)],
    }
    a, b, new = to_model(apply(graph, actions)).graph[0].op
    assert (new.input, b.input) == (["a:0", ""], ["copy:0"])
    assert new.has_out_attr
    assert new.id not in (a.id, b.id)
    keys, values = new.attr["_input_name_key"].list, new.attr["_input_name_value"].list
    assert (keys.s, keys.val_type, values.i, values.val_type) == ([b"axis", b"x"], 1, [1, 0], 2)
    assert new.attr["flag"].WhichOneof("value") == "b"
    for tensor in (*new.input_desc, *new.output_desc):
        assert (tensor.shape.dim, list(tensor.attr), tensor.reuse_input) == ([3], ["note"], False)
    assert list(a.output_desc[0].attr) == ["_parent_node_index"]


def test_ids_stay_unused_when_the_largest_is_taken():
    graph = replace(loads("a = Op(); b = Op(a)"), ids=np.array([0, 2**63 - 1]))
    assert apply(graph, copies((-1, 1, 0))).ids.tolist() == [0, 2**63 - 1, 1]


def test_insertions_follow_links_and_may_nest():
    graph = loads("a = Op(); b = Op(); c = Op(a)")
    result = wiring(apply(graph, copies((-1, -2, 0), (-2, -3, 0), (-3, 2, 0)) | {"link": [(1, 0, 2, 0)]}))
    path = ["c"]
    while result[path[-1]]:
        path.append(result[path[-1]].removesuffix(":0"))
    assert (sorted(path[1:-1]), path[-1]) == (["copy", "copy_1", "copy_2"], "b")


def test_a_link_from_a_removed_node_follows_through():
    graph = loads("a = Op(); gate = Op(); b = Op(a) after gate; c = Op(_)")
    assert wiring(apply(graph, {"link": [(2, 0, 3, 0)], "remove_node": [(2,)]}))["c"] == "a:0 gate:-1"


def test_a_control_edge_is_added_once_and_dropped_if_present():
    graph = loads("a = Op(); b = Op(); c = Op() after a, b; d = Op()")
    result = wiring(apply(graph, {"add_control": [(0, 2), (2, 3), (2, 3)], "drop_control": [(1, 2), (0, 3)]}))
    assert (result["c"], result["d"]) == ("a:-1", "c:-1")


def test_a_named_result_follows_its_removed_node():
    graph = loads("a = Op() -> p, q; b = Op(a:1); c = Op(b); return c, a")
    assert to_model(apply(graph, {"remove_node": [(1,), (2,)]})).graph[0].output == ["a:1", "a:0"]
    assert graph.shell.graph[0].output == ["c:0", "a:0"]


def test_a_removed_node_keeps_its_name_taken():
    graph = apply(loads("a = Op(); copy = Op(a); b = Op(copy)"), {"remove_node": [(1,)]})
    assert wiring(apply(graph, copies((-1, 2, 0))))["b"] == "copy_1:0"


def test_new_names_ignore_file_order_and_stand_in_numbers():
    def result(seed):
        rng, lines, numbers = random.Random(seed), [f"r{i} = Op(a)" for i in range(4)], list(range(-8, 0))
        rng.shuffle(lines)
        rng.shuffle(numbers)
        graph = loads("\n".join(["a = Op()", *lines]))
        insertions = [(numbers[i], graph.names.index(f"r{i}"), 0) for i in range(4)]
        insertions += [(numbers[4 + i], numbers[i], 0) for i in range(4)]
        rng.shuffle(insertions)
        return wiring(apply(graph, copies(*insertions)))

    assert all(result(seed) == result(0) for seed in range(1, 6))


def removed_one_by_one(graph, nodes):
    feeds = {(dst, slot): (src, out) for src, out, dst, slot in rows(graph.edges)}
    controls = set(rows(graph.controls))
    for node in nodes:
        edges = controls | {(src, dst) for (dst, _), (src, _) in feeds.items()}
        readers = [target for target, (src, _) in feeds.items() if src == node]
        feeds |= dict.fromkeys(readers, feeds.get((node, 0)))
        joined = {(feeds[target][0], target[0]) for target in readers}
        controls |= {(p, s) for p, to in edges if to == node for of, s in edges if of == node} - joined
        controls = {edge for edge in controls if node not in edge}
        feeds = {target: source for target, source in feeds.items() if target[0] != node}
    return sorted((*source, *target) for target, source in feeds.items()), sorted(controls)


@pytest.mark.parametrize("small_set", [8, -3])
def test_removing_a_set_equals_removing_its_nodes_one_by_one(monkeypatch, small_set):
    monkeypatch.setattr(removal, "_SMALL_SET", small_set)
    for seed in range(60):
        rng, graph = random.Random(seed), random_dag(seed, size=25, nested=False)
        removable = set(graph.edges.dst.tolist()) | (set(graph.nodes.tolist()) - set(graph.edges.src.tolist()))
        share = rng.choice((0.2, 0.5, 0.9))
        nodes = [
            node for node in NodeOrder.of_edges(graph).ranked.tolist() if node in removable and rng.random() < share
        ]
        result = apply(graph, {"remove_node": [(node,) for node in sorted(nodes)]})
        assert (sorted(rows(result.edges)), sorted(rows(result.controls))) == removed_one_by_one(graph, nodes), seed
        assert wiring(result) == wiring(replace(result, rewired=np.ones_like(result.rewired)))


def test_a_long_chain_is_removed_at_once():
    graph = loads("n0 = Op()\n" + "\n".join(f"n{i + 1} = Op(n{i})" for i in range(3000)))
    assert wiring(apply(graph, {"remove_node": [(i,) for i in range(1, 3000)]})) == {"n0": "", "n3000": "n0:0"}


A, B, C, OWNER, MERGE, NEXT, INNER = range(7)
NEW = (-1, "Op", "new", A, 0)


@pytest.mark.parametrize(
    ("message", "culprits", "others"),
    [
        ("input 0 of 'c' is fed from both", {"link": [(A, 0, C, 0), (B, 0, C, 0)]}, {}),
        ("'k' of 'a' is set to both 1 and 'x'", {"set_int": [(A, "k", 1)], "set_str": [(A, "k", "x")]}, {}),
        ("both added and dropped", {"add_control": [(A, C)], "drop_control": [(A, C)]}, {}),
        ("'b' is both removed and changed", {"set_int": [(B, "k", 1)], "remove_node": [(B,)]}, {}),
        ("both removed and added", {"add_node": [NEW], "remove_node": [(-1,)]}, {}),
        ("added in two ways", {"add_node": [NEW, (-1, "Other", "new", A, 0)]}, {}),
        ("'b' is added, but is not a new node", {"add_node": [(B, "Op", "new", A, 0)]}, {}),
        ("like itself", {"add_node": [(-1, "Op", "new", -1, 0)]}, {}),
        ("like output 5 of 'a'", {"add_node": [(-1, "Op", "new", A, 5)]}, {"add_output": [(-1, 0, "y")]}),
        ("without gaps", {"add_input": [(-1, 1, "x")]}, {"add_node": [NEW]}),
        ("without gaps", {"add_input": [(-1, 0, "x"), (-1, 1, "x")]}, {"add_node": [NEW]}),
        ("is not new", {"add_input": [(A, 0, "x")]}, {}),
        ("no add_node makes", {"add_control": [(-7, C)]}, {}),
        ("not in the graph", {"add_control": [(99, C)]}, {}),
        ("'a' has no output 1", {"link": [(A, 1, C, 0)]}, {}),
        ("'c' has no input -1", {"link": [(A, 0, C, -1)]}, {}),
        ("'c' has no input 1099511627776", {"insert_node": [(-1, C, 1 << 40)]}, copies((-1, C, 0))),
        ("in another graph", {"link": [(INNER, 0, C, 0)]}, {}),
        ("in another graph", {"add_control": [(A, INNER)]}, {}),
        ("no edge leads into input 1 of 'c'", {"insert_node": [(-1, C, 1)]}, copies((-1, C, 1))),
        ("are put before input 0 of 'c'", {"insert_node": [(-1, C, 0), (-2, C, 0)]}, copies((-1, C, 0), (-2, C, 0))),
        ("'a' is inserted, but is not a new node", {"insert_node": [(A, C, 0)]}, {}),
        ("removing 'a' leaves nothing to feed input 0 of 'b'", {"remove_node": [(A,)]}, {}),
        ("owns subgraphs", {"remove_node": [(OWNER,)]}, {}),
        ("cycle: 'a' -> 'b' -> 'c' -> 'a'", {"add_control": [(C, A)]}, {"link": [(A, 0, MERGE, 0)]}),
        ("cycle: 'a' -> 'a'", {"add_control": [(A, A)]}, {}),
        ("back edge would make a cycle", {"remove_node": [(NEXT,)]}, {}),
        ("all removed", {"remove_node": [(MERGE,), (NEXT,)]}, {}),
    ],
)
def test_a_conflict_names_its_actions_and_changes_nothing(message, culprits, others):
    graph = loads("a = Op(); b = Op(a); c = Op(b, _); p = If() { i = Op() }; m = Merge(c, n); n = NextIteration(m)")
    before = to_bytes(graph)
    with pytest.raises(Conflict, match=message) as refusal:
        apply(graph, others | culprits)
    assert sorted(refusal.value.culprits) == sorted((name, row) for name in culprits for row in culprits[name])
    assert to_bytes(graph) == before
