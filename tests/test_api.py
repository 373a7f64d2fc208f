"""The public Python interface."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import graphlaw
from support.shared import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "training.graph"
SHARED = "x = Data()\ny = Relu(x)\nsum = HcomAllReduce(y)\nnorm = L2Loss(y)\nout = NetOutput(sum, norm)"


def policy(tmp_path, text):
    path = tmp_path / "mine.dl"
    path.write_text(text, encoding="utf-8")
    return path


def phase(tmp_path, rules, repeat=""):
    return policy(tmp_path, f'.import "graph.dl"\n.pass p {{ .phase q {repeat} {{\n{rules}\n}} }}')


def test_every_public_name_exists():
    assert all(hasattr(graphlaw, name) for name in graphlaw.__all__)
    assert set(graphlaw.__all__) <= set(dir(graphlaw))
    assert not hasattr(graphlaw, "optimise")


def test_optimize_repairs_the_example_and_leaves_its_input_alone():
    graph = graphlaw.load(EXAMPLE)
    text = graphlaw.dumps(graph)
    result = graphlaw.optimize(graph)
    assert [(action.kind, action.nodes[0], action.bytes) for action in result.actions] == [
        ("insert_copy", "gradients", 784 * 512 * 4),
        ("insert_copy", "count/total", 8),
        ("remove_copy", "dense1/read", -784 * 512 * 4),
        ("mark_copy", "dense2/read", None),
    ]
    assert graphlaw.dumps(graph) == text
    assert [finding.nodes[0] for finding in graphlaw.check(graph)] == ["count/total", "gradients", "dense2/read"]
    assert result.unrepaired == graphlaw.verify(graph, result.graph) == []


def test_query_gives_sorted_rows_of_plain_values():
    graph = graphlaw.loads(SHARED)
    assert graphlaw.query(graph, 'edge("y", _, n, slot), node(n, type)') == [
        {"n": "norm", "slot": 0, "type": "L2Loss"},
        {"n": "sum", "slot": 0, "type": "HcomAllReduce"},
    ]
    assert graphlaw.query(graph, 'precedes("x", "sum")') == [{}]
    assert graphlaw.query(graph, 'precedes("sum", "norm")') == []
    assert len(pickle.loads(pickle.dumps(graph)).nodes) == 5


def test_a_query_sees_a_policy_file_that_has_changed(tmp_path):
    graph, question = graphlaw.loads(SHARED), "input_rw(n, _, ScopeWriteable)"
    assert len(graphlaw.query(graph, question, policy(tmp_path, '.import "safe.dl"'))) == 1
    assert len(graphlaw.query(graph, question, policy(tmp_path, '.import "safe.dl"\nscope_writer("L2Loss").'))) == 2


def test_a_query_file_shows_its_own_outputs(tmp_path):
    rules = policy(tmp_path, ".decl sink(n: Node) .output sink\nsink(n) :- node(n, _), !edge(n, _, _, _).")
    assert graphlaw.query(graphlaw.loads(SHARED), rules) == [{"n": "out"}]


def test_the_caller_can_add_base_facts(tmp_path):
    rules = policy(
        tmp_path,
        """.import "safe.dl"
        .decl micros(n: Node, time: number) .input micros
        .finding note slow(n: Node, time: number) "{n} took {time} µs"
        slow(n, time) :- micros(n, time), time > 100.
        .veto insert_copy(n, _) :- slow(n, _).""",
    )
    graph, facts = graphlaw.loads(SHARED), {"micros": [("sum", 900), ("norm", 3)]}
    assert graphlaw.check(graph, rules, facts=facts)[-1].message == "sum took 900 µs"
    assert graphlaw.optimize(graph, rules, facts=facts).actions == []
    assert len(graphlaw.optimize(graph, rules, facts={"micros": []}).actions) == 1
    for given, complaint in [
        ({}, "nothing supplies facts for the input 'micros'"),
        ({"micro": []}, "did you mean 'micros'"),
        ({"micros": [("summ", 1)]}, "did you mean 'sum'"),
        ({"micros": [("sum", 1.5)]}, "'time' of 'micros' is a number"),
        ({"micros": [("sum",)]}, "has 2 values"),
    ]:
        with pytest.raises(graphlaw.GraphlawError, match=complaint):
            graphlaw.check(graph, rules, facts=given)


@pytest.mark.parametrize(
    ("rules", "repeat", "complaint"),
    [
        ('add_control("out", "x").', "", "cycle.*asked for by add_control at mine.dl:3"),
        ('link("x", 0, "sum", 0).\nlink("norm", 0, "sum", 0).', "", "link at mine.dl:3, link at mine.dl:4"),
        ('set_int("x", "a", 1).', "repeat", "does not converge: after 2 runs it still asks for set_int at mine.dl:3"),
        ("insert_copy(n, slot) :- edge(_, _, n, slot).", "repeat", "does not converge.*insert_copy at mine.dl:3"),
    ],
)
def test_a_phase_that_cannot_be_applied_names_its_rules(tmp_path, rules, repeat, complaint):
    with pytest.raises(graphlaw.GraphlawError, match=complaint):
        graphlaw.optimize(graphlaw.loads(SHARED), phase(tmp_path, rules, repeat))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [({"policy": "save"}, "'safe'"), ({"passes": ["tailling"]}, "'tailing'"), ({"engine": "numpi"}, "'numpy'")],
)
def test_a_misspelt_argument_gets_a_hint(arguments, complaint):
    with pytest.raises(graphlaw.GraphlawError, match=f"did you mean {complaint}"):
        graphlaw.optimize(graphlaw.loads(SHARED), **arguments)


def test_analyses_on_several_threads_do_not_disturb_each_other():
    graph = graphlaw.loads(SHARED)

    def work(options):
        return graphlaw.dumps(graphlaw.optimize(graph, **options).graph), graphlaw.query(graph, "input_rw(n, _, t)")

    jobs = [{"policy": name, "engine": engine} for name in ("safe", "ge2020") for engine in ("numpy", "pydatalog")]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(work, jobs))
    assert together == list(map(work, jobs))
    assert together[0] == together[1] != together[2] == together[3]
