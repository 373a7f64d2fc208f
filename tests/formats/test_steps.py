import pickle
import random
from dataclasses import replace

import pytest

from graphlaw import check, loads, optimize, query, why
from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.steps import check_steps
from graphlaw.graph.steps import in_steps
from support.graphs import node_names
from support.tensorflow import FLOAT, func, function, library, node

V = node("v", "VariableV2", dtype=FLOAT) + node("x", "Placeholder", dtype=FLOAT)
INIT = node("zero", "Const") + node("v/Assign", "Assign", "v", "zero") + node("init", "NoOp", "^v/Assign")
SAVER = (
    node("save", "SaveV2", "x", "x", "x", "v")
    + node("restore", "RestoreV2", "x", "x", "x")
    + node("put_back", "Assign", "v", "restore")
    + node("restore_all", "NoOp", "^put_back")
)
LOSS = node("loss", "Neg", "v")


def update(name, *after):
    return node(name, "Assign", "v", "x", *(f"^{each}" for each in after))


def group(name, *members):
    return node(name, "NoOp", *(f"^{each}" for each in members))


def meta(nodes, train_ops=(), **signatures):
    served = "".join(
        f'signature_def {{ key: "{name}" value {{ outputs {{ key: "y" value {{ name: "{tensor}" }} }} }} }}'
        for name, tensor in signatures.items()
    )
    listed = f'collection_def {{ key: "train_op" value {{ node_list {{ value: {list(train_ops)} }} }} }}'
    return f"graph_def {{ {nodes} }} {listed} {served}"


def races(graph):
    return [{finding.values["writer"], finding.values["victim"]} for finding in check(graph) if finding.rule == "race"]


TWO = V + INIT + SAVER + LOSS + update("a") + update("b")


@pytest.mark.parametrize(
    ("text", "steps", "expected"),
    [
        (meta(TWO, ["a", "b"]), ["a", "b"], []),
        (meta(TWO + group("both", "a", "b"), ["a"]), ["both"], [{"a", "b"}]),
        (meta(TWO, ["b"]), ["b", "a"], []),
        (meta(TWO + node("echo", "ReadVariableOp", "v", "^a"), ["a", "b"]), ["b", "echo"], []),
        (meta(TWO + group("all", "a") + node("echo", "ReadVariableOp", "v", "^a"), ["all"]), ["all", "b"], []),
        (meta(TWO, first="a:0", look="loss:0"), ["b", "first", "look"], []),
        (TWO + group("one", "a") + group("other", "b"), ["one", "other", "what only reads"], []),
        (TWO + group("one", "a", "loss"), ["b", "one"], [{"a", "loss"}]),
        (V + SAVER + update("a") + update("b"), ["the graph"], [{"a", "b"}]),
        (TWO, ["a", "b", "what only reads"], []),
        (V + INIT + update("v/Assign_1") + LOSS + group("one", "v/Assign_1"), ["one", "what only reads"], []),
        (
            V + INIT + SAVER + node("add", "AssignAdd", "v", "x") + group("one", "put_back", "add"),
            ["one"],
            [{"put_back", "add"}],
        ),
        (V + INIT + SAVER, ["init", "save", "restore_all"], []),
    ],
    ids=range(13),
)
def test_each_step_is_checked_on_its_own(text, steps, expected):
    graph = loads(text)
    assert (list(graph.steps.names), races(graph)) == (steps, expected)


def test_a_custom_op_may_write_although_the_meta_graph_defines_it():
    defined = 'meta_info_def { stripped_op_list { op { name: "MyStore" } } }'
    graph = loads(defined + meta(TWO + node("store", "MyStore", "v"), ["a"]))
    assert graph.steps.names == ("a", "b", "store")


def test_a_graph_that_tensorflow_has_cut_to_one_run_is_one_step():
    graph = loads(V + update("a") + update("b") + group("one", "a") + node("y", "_Retval", "x"))
    assert (graph.steps, races(graph)) == (None, [{"a", "b"}])


def test_what_is_left_out_is_counted_and_said():
    graph = loads(meta(TWO, ["a"]))
    assert node_names(graph) == ["v", "x", "a", "b"]
    assert graph.steps.left_out == (("savers", 4), ("initialisers", 3), ("nodes that no step needs", 1))
    assert "savers (4), initialisers (3)" in graph.origin.notes[1]
    assert "see all the steps as one graph" in graph.origin.notes[2]


def test_a_graph_def_is_loaded_whole_and_checked_in_part():
    graph = loads(V + INIT + LOSS)
    assert (len(graph.nodes), node_names(in_steps(graph))) == (6, ["v", "x", "loss"])


def test_a_saver_is_known_by_what_its_function_does():
    saving = function("f", {"a": FLOAT}, [], node("s", "SaveV2", "a", "a", "a", "a"))
    text = V + update("a") + node("save", "StatefulPartitionedCall", "v", f=func("f")) + library(saving)
    assert loads(text).steps.left_out == (("savers", 4),)


def test_keep_overrides_the_steps():
    text = meta(TWO, ["a", "b"])
    assert races(loads(text, keep=["a", "b"])) == [{"a", "b"}]
    assert len(races(loads(text, keep="all"))) == 4


def test_a_finding_that_steps_share_is_reported_once():
    graph = loads(V + update("a") + update("b") + group("one", "a", "b") + group("other", "a", "b"))
    assert (len(graph.steps.names), races(graph)) == (2, [{"a", "b"}])


def test_a_finding_names_its_step_and_is_proved_there():
    graph = loads(V + LOSS + update("a") + update("b") + group("one", "a", "loss") + group("other", "b", "loss"))
    assert [(each.values["writer"], each.step) for each in check(graph)] == [("a", "one"), ("b", "other")]
    for writer, step in (("a", "one"), ("b", "other")):
        told = why(graph, f'race("{writer}", "loss")')
        assert (told.holds, told.notes) == (True, (f"this is in the step {step}",))


def test_why_says_when_a_finding_needs_parts_that_never_run_together():
    assert "check does not report this" in why(loads(V + INIT + LOSS), "race(_, _)").notes[0]


def test_steps_outlast_a_rewrite_and_a_pickle():
    text = meta(V + update("a") + update("b") + update("c") + group("both", "b", "c"), ["a", "both"])
    assert races(pickle.loads(pickle.dumps(optimize(loads(text)).graph))) == [{"b", "c"}]


def test_nodes_that_a_rewrite_cuts_loose_are_still_checked():
    graph = loads(meta(V + update("a") + update("b") + update("c") + group("both", "b", "c"), ["a", "both"]))
    none = graph.controls._replace(src=graph.controls.src[:0], dst=graph.controls.dst[:0])
    assert races(replace(graph, nodes=graph.nodes[:-1], controls=none)) == [{"b", "c"}]


def test_rules_know_which_nodes_only_one_step_runs():
    rows = query(loads(meta(TWO, ["a", "b"])), "only_in_step(n, step)")
    assert rows == [{"n": "a", "step": 0}, {"n": "b", "step": 1}]


def analyses_needed(text):
    parts = []
    check_steps(Analysis(loads(text)), lambda part: parts.append(part) or part._check_whole())
    return len(parts)


def test_many_steps_that_do_not_meet_take_one_analysis():
    heads = (node(f"v{i}", "VariableV2") + node(f"t{i}", "Assign", f"v{i}", "loss") for i in range(100))
    assert analyses_needed(meta(V + LOSS + "".join(heads), [f"t{i}" for i in range(100)])) == 1


@pytest.mark.parametrize("seed", range(2))
def test_many_steps_give_what_each_gives_when_kept_alone(seed):
    chance = random.Random(seed)
    names = [f"n{i}" for i in range(12)]
    text = "".join(node(f"v{i}", "VariableV2") for i in range(4)) + V
    for name in names:
        variable = f"v{chance.randrange(4)}"
        text += node(name, "Assign", variable, "x") if chance.random() < 0.5 else node(name, "Neg", variable)
    steps = {f"step{i}": chance.sample(names, 3) for i in range(10)}
    text = meta(text + "".join(group(name, *members) for name, members in steps.items()), steps)
    alone = {frozenset(race) for name in steps for race in races(loads(text, keep=name))}
    assert alone
    assert set(map(frozenset, races(loads(text)))) == alone


def test_many_steps_that_write_one_variable_take_one_analysis():
    names = [f"t{i}" for i in range(100)]
    assert analyses_needed(meta(V + LOSS + "".join(update(name, "loss") for name in names), names)) == 1


def test_lean_ties_no_step_to_another():
    text = V + node("own", "Identity", "t") + node("t", "Neg", "x") + node("sum", "HcomAllReduce", "own")
    text = meta(text + node("look", "Neg", "t"), ["sum", "look"])
    assert "own" not in node_names(optimize(loads(text, keep=["sum", "look"]), "lean").graph)
    assert not len(optimize(loads(text), "lean").graph.controls.src)
