"""Setting attributes and tensors, replacing and renaming nodes, and the list of edits."""

import random

import pytest

import graphlaw
from graphlaw.formats import loads
from graphlaw.formats.ge.writer import to_bytes, to_model
from graphlaw.language.cache import load_policy
from graphlaw.language.program import Role
from graphlaw.rewrite import ACTIONS, Conflict, apply, changes, edits

GRAPH = """
    x = Data(); early = NoOp(); a = Op(x) -> _, _ after early; b = Op(x) -> _, _; c = Op(x)
    user = Op(a:1, b); late = NoOp() after a; call = Call() { inner = Op() }
    return a:1, user
"""
X, EARLY, A, B, C, USER, LATE, CALL, INNER = range(9)
MADE = [
    ('set_float(n, "k", "1e-5")', 'attr_float(N, "k", "1e-05", _)'),
    ('set_ints(n, "old", 0, 9)', 'attr_ints(N, "old", 0, 9)'),
    ('set_bools(n, "k", {0, 1}, true)', 'attr_ints(N, "k", 1, true)'),
    ('set_strs(n, "k", 0, "é")', 'attr_strs(N, "k", 0, "é")'),
    ('set_floats(n, "k", 0, "2")', 'attr_floats(N, "k", 0, "2.0", _)'),
    ('rename_node(n, "other")', 'name(_, "other")'),
    *(
        (f"set_{side}_{action}", f"{side}_{fact}")
        for side in ("input", "output")
        for action, fact in [
            ('dtype(n, 0, "DT_INT8")', 'dtype(N, 0, "DT_INT8")'),
            ('format(n, 0, "NC1HWC0")', 'format(N, 0, "NC1HWC0")'),
            ("shape(n, 0, {0, 1}, 3)", "dim(N, 0, 1, 3)"),
            ('int(n, 0, "k", 4)', 'attr_int(N, 0, "k", 4)'),
            ('bool(n, 0, "k", true)', 'attr_int(N, 0, "k", 1)'),
            ('str(n, 0, "k", "v")', 'attr_str(N, 0, "k", "v")'),
            ('ints(n, 0, "k", 0, 4)', 'attr_ints(N, 0, "k", 0, 4)'),
        ]
    ),
]
RULES = "".join(f'/// It is asked for.\n{action} :- node(n, "Op{i}").\n' for i, (action, _) in enumerate(MADE))
POLICY = f'.import "graph.dl"\n.pass p {{ .phase go {{\n{RULES}}} }}'


def saved(graph):
    """Each node's inputs and the results, as they are after saving and loading."""
    root = to_model(loads(to_bytes(graph))).graph[0]
    return {op.name: " ".join(op.input) for op in root.op}, list(root.output)


def test_the_rewriter_takes_the_actions_as_they_are_declared():
    relations = load_policy(POLICY).program.relations
    for name, nodes in ACTIONS.items():
        assert relations[name].role is Role.ACTION
        assert tuple(i for i, column in enumerate(relations[name].columns) if column.type.name == "Node") == nodes


@pytest.mark.parametrize("i", range(len(MADE)), ids=[action.partition("(")[0] for action, _ in MADE])
def test_an_action_makes_its_fact_and_why_traces_it(i):
    action, fact = MADE[i]
    graph = loads(f"x = Data(); op = Op{i}(x) -> y<format_for_int=2> with old=[1, 2]")
    explanation = graphlaw.why(graph, fact.replace("(N,", '("op",'), POLICY, at="end")
    assert explanation.holds
    assert action.partition("(")[0] + "(" in str(explanation)


def test_a_list_or_a_shape_is_replaced_whole_and_a_stale_size_goes():
    graph = loads("x = Data(); op = Op(x<size=1024>) -> y<size=1024> with list=[1, 2], gone=1")
    actions = {
        "set_ints": [(1, "list", 0, 7)],
        "clear_attr": [(1, "gone"), (1, "absent")],
        "set_output_scalar": [(1, 0)],
        "set_input_dtype": [(1, 0, "DT_FLOAT")],
    }
    op = apply(graph, actions).ops[1]
    assert op.attr["list"].list.i == [7]
    assert not {"gone", "absent"} & set(op.attr)
    assert (op.output_desc[0].shape.dim, op.output_desc[0].size, op.input_desc[0].size) == ([], 0, 1024)


def test_a_key_that_names_a_field_of_a_descriptor_sets_the_field():
    reusing = {"set_output_bool": [(1, 0, "reuse_input", 1)], "set_output_int": [(1, 0, "reuse_input_index", 1)]}
    graph = apply(loads("x = Data(); op = Op(x, x)"), reusing)
    assert graphlaw.query(graph, "output_reuses(n, 0, slot)", "facts.dl") == [{"n": "op", "slot": 1}]


def test_a_replacement_takes_consumers_control_edges_and_results():
    inputs, results = saved(apply(loads(GRAPH), {"replace_node": [(A, B)]}))
    assert "a" not in inputs
    assert (inputs["b"], inputs["user"], inputs["late"]) == ("x:0 early:-1", "b:1 b:0", "b:-1")
    assert results == ["b:1", "user:0"]


def test_replacements_chain_and_may_end_in_a_new_node_under_an_old_name():
    actions = {
        "add_node": [(-1, "Fast", "fast", A, 0)],
        "add_output": [(-1, 0, "y"), (-1, 1, "z")],
        "replace_node": [(A, B), (B, -1)],
        "rename_node": [(-1, "a")],
    }
    inputs, results = saved(apply(loads(GRAPH), actions))
    assert (inputs["a"], inputs["user"], results[0]) == ("early:-1", "a:1 a:0", "a:1")


def test_two_nodes_can_swap_names():
    inputs, results = saved(apply(loads(GRAPH), {"rename_node": [(A, "b"), (B, "a"), (C, "inner")]}))
    assert (inputs["user"], inputs["late"], inputs["inner"], results[0]) == ("b:1 a:0", "b:-1", "x:0", "b:1")


def test_a_name_does_not_bring_back_the_results_of_a_node_that_is_gone():
    graph = loads("a = Op(); b = Op()\nreturn a", keep="b")
    assert saved(apply(graph, {"rename_node": [(1, "a")]}))[1] == ["a:0"]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"set_float": [(A, "k", "half")]}, "the attribute 'k' of 'a' cannot be set: 'half' is not a decimal"),
        ({"set_floats": [(A, "k", 0, "1e39")]}, "too large for a float"),
        ({"set_ints": [(A, "k", 1, 5)]}, "numbered from 0 without gaps"),
        ({"set_ints": [(A, "k", 0, 5), (A, "k", 0, 6)]}, "each with one value"),
        ({"set_int": [(A, "k", 1)], "clear_attr": [(A, "k")]}, "changed by both set_int and clear_attr"),
        ({"set_input_shape": [(A, 0, 0, 1)], "set_input_scalar": [(A, 0)]}, "the shape of input 0 of 'a' is changed"),
        ({"set_input_shape": [(A, 0, 0, -3)]}, "is not a shape"),
        ({"set_output_dtype": [(A, 0, "float16")]}, "did you mean 'DT_FLOAT16'"),
        ({"set_output_dtype": [(A, 0, "DT_INT8"), (A, 0, "DT_BOOL")]}, "is set to both"),
        ({"set_output_format": [(A, 0, "nchw")]}, "did you mean 'NCHW'"),
        ({"set_output_str": [(A, 0, "layout", "NCHW")]}, "which set_output_format sets"),
        ({"set_output_int": [(A, 0, "reuse_input", 1)]}, "which set_output_bool sets"),
        ({"set_input_int": [(A, -1, "k", 1)]}, "no such input"),
        ({"replace_node": [(A, C)]}, "it has no output 1"),
        ({"replace_node": [(C, INNER)]}, "in another graph"),
        ({"replace_node": [(A, B), (A, C)]}, "replaced by two nodes"),
        ({"replace_node": [(A, B), (B, A)]}, "replaced by itself"),
        ({"replace_node": [(X, C)]}, "would make a cycle"),
        ({"replace_node": [(CALL, C)]}, "owns subgraphs"),
        ({"replace_node": [(A, B)], "remove_node": [(A,)]}, "both removed and replaced"),
        ({"replace_node": [(A, B)], "rename_node": [(A, "z")]}, "both replaced and changed"),
        ({"rename_node": [(A, "b")]}, "would both be called 'b'"),
        ({"rename_node": [(A, "y"), (A, "z")]}, "gets two names"),
        ({"rename_node": [(A, "")]}, "empty name"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_culprits(actions, message):
    with pytest.raises(Conflict, match=message) as refusal:
        apply(loads(GRAPH), actions)
    assert {action for action, _ in refusal.value.culprits} == set(actions)


class Source:
    """A graph in another form, which knows only the edits."""

    def __init__(self, graph):
        self.ops = {node: graph.ops.editable(node) for node in graph.nodes.tolist()}
        self.feeds = {(dst, slot): (src, out) for src, out, dst, slot in zip(*graph.edges, strict=True)}
        self.controls = set(zip(*graph.controls, strict=True))
        numbers = {op.name: node for node, op in self.ops.items()}
        self.results = [(numbers[entry[:-2]], int(entry[-1])) for entry in saved(graph)[1]]

    def edit(self, edit):
        match edit:
            case changes.AddNode(node, _, op):
                self.ops[node] = op
            case changes.Rename(node, name):
                self.ops[node].name = name
            case changes.SetAttribute(node, key, None):
                del self.ops[node].attr[key]
            case changes.SetAttribute(node, key, value):
                self.ops[node].attr[key].CopyFrom(value)
            case changes.SetTensor(node, side, port, tensor):
                getattr(self.ops[node], f"{side}_desc")[port].CopyFrom(tensor)
            case changes.Link(src, out, dst, slot):
                self.feeds[dst, slot] = (src, out)
            case changes.SetControl(src, dst, present):
                (self.controls.add if present else self.controls.remove)((src, dst))
            case changes.SetResult(_, place, node, out):
                self.results[place] = (node, out)
            case changes.RemoveNode(node):
                del self.ops[node]
                self.feeds = {port: source for port, source in self.feeds.items() if port[0] != node}
                self.controls = {edge for edge in self.controls if edge[1] != node}


def random_actions(graph, chance):
    a, b = chance.sample(graph.nodes.tolist(), 2)
    copy = {"add_node": [(-1, "Copy", "copy", a, 0)], "add_input": [(-1, 0, "x")], "add_output": [(-1, 0, "y")]}
    return chance.choice(
        [
            copy | {"insert_node": [(-1, b, 0)]},
            {"replace_node": [(a, b)]},
            {"remove_node": [(a,)]},
            {"link": [(a, 0, b, 0)], "add_control": [(a, b)]},
            {"rename_node": [(a, f"n{a}")], "clear_attr": [(b, "k")]},
            {"set_int": [(a, "k", b)], "set_output_dtype": [(b, 0, "DT_INT8")]},
        ]
    )


def test_the_edits_lead_from_any_version_to_a_later_one():
    kinds = set()
    for seed in range(40):
        chance = random.Random(seed)
        versions = [loads(GRAPH.replace("call = Call() { inner = Op() }", "d = Op(c) with k=1"))]
        for _ in range(10):
            try:
                versions.append(apply(versions[-1], random_actions(versions[-1], chance)))
            except Conflict:
                continue
        start = chance.choice(versions)
        source = Source(start)
        for edit in edits(start, versions[-1]):
            source.edit(edit)
            kinds.add(type(edit))
        assert vars(source) == vars(Source(versions[-1])), seed
    assert kinds == set(changes.Edit.__args__)
