"""`waived` asks whether a waiver matches a row."""

import pytest

import graphlaw

GRAPH = "a = Data()\nb = Relu(a)\nc = Print(b)\n"
RULES = """
.import "graph.dl"
.finding error bad(n: Node, size: number) "{n} is bad"
.decl suspect(n: Node, i: number)
suspect(n, i) :- rank(n, i), !waived bad(n, 1).
bad(n, 1) :- _ = max i : suspect(n, i).
"""


@pytest.fixture(params=["numpy", "pydatalog"])
def engine(request):
    return request.param


def policy(tmp_path, text):
    (path := tmp_path / "mine.dl").write_text(RULES + text)
    return path


@pytest.mark.parametrize(
    ("waivers", "reported"),
    [
        ("", ["c"]),
        ('.waive bad(n, _) :- node(n, "Print").', ["b"]),
        ('.waive bad("c", 1). .waive bad("b", _).', ["a"]),
        ('.waive bad("c", 2).', ["c"]),
        (".waive bad(n, _) :- suspect(n, 2).", []),
    ],
)
def test_waived_rows_are_left_out_before_one_is_chosen(tmp_path, engine, waivers, reported):
    findings = graphlaw.check(graphlaw.loads(GRAPH), policy(tmp_path, waivers), engine)
    assert [each.nodes[0] for each in findings] == reported


@pytest.mark.parametrize(
    ("waivers", "body", "nodes"),
    [
        ("", "waived bad(n, 1)", ""),
        ("", '!waived bad("a", 1)', "abc"),
        ('.waive bad({"a", "c"}, _).', "waived bad(n, 1)", "ac"),
        ('.waive bad("a", _).', "!(edge(m, _, n, _), waived bad(m, 1))", "ac"),
        ('.waive bad("a", _). .waive bad("b", 1). .waive bad("c", i) :- i > 0.', "waived bad(n, _)", "a"),
        ('.waive bad(m, i) :- name(m, "a"). .waive bad(m, i) :- rank(m, i).', "!waived bad(n, _)", "bc"),
        (".waive bad(_, 1).", "waived bad(_, 1), !waived bad(_, 2), !waived bad(_, _)", "abc"),
        ("", "!(!waived bad(n, 1))", ""),
        ("", "waived = 1, waived band (1) = 1", "abc"),
    ],
)
def test_a_question_may_ask(tmp_path, engine, waivers, body, nodes):
    rows = graphlaw.query(graphlaw.loads(GRAPH), f"node(n, _), {body}", policy(tmp_path, waivers), engine)
    assert "".join(row["n"] for row in rows) == nodes


@pytest.mark.parametrize(
    ("waivers", "classes"),
    [
        ("", ["abc"]),
        (".waive bad(_, 1).", ["abc"]),
        ('.waive bad("a", 1). .waive bad({"a", "b"}, i) :- i > 1.', ["a", "b", "c"]),
        ('.waive bad(n, i) :- !node(n, "Relu"), rank(m, i), node(m, "Print").', ["ac", "b"]),
        (".waive bad(n, 1) :- edge(n, _, m, _), k = count : edge(m, _, _, _), k > 0.", ["a", "bc"]),
        (".waive bad(n, i) :- rank(n, i).", []),
        ('.waive bad(n, i) :- node(n, "Relu"), rank(n, j), i < j.', ["ac"]),
        (".waive bad(n, i) :- edge(n, _, m, _), rank(m, i).", ["c"]),
        (".waive bad(n, i) :- !rank(n, i).", []),
    ],
)
def test_rows_of_one_class_are_waived_alike(tmp_path, engine, waivers, classes):
    question = "node(n, _), c = class : waived bad(n, _)"
    rows = graphlaw.query(graphlaw.loads(GRAPH), question, policy(tmp_path, waivers), engine)
    assert sorted({"".join(other["n"] for other in rows if other["c"] == row["c"]) for row in rows}) == classes


def test_a_class_can_be_explained(tmp_path):
    rules = ".decl kind(n: Node, class: symbol)\nkind(n, class) :- node(n, _), class = class : waived bad(n, _).\n"
    mine = policy(tmp_path, rules + '.waive bad("a", 1). .waive bad(n, i) :- name(n, "b"), rank(n, i).')
    assert "class : waived" in str(graphlaw.why(graphlaw.loads(GRAPH), 'kind("a", _)', mine))
    assert ".waive bad(n, i)" in str(graphlaw.why(graphlaw.loads(GRAPH), 'kind("b", _)', mine))


def test_why_not_names_the_waiver(tmp_path):
    mine = policy(tmp_path, '.waive bad(n, _) :- node(n, "Print").')
    assert "stopped by .waive bad(n, _)" in str(graphlaw.why(graphlaw.loads(GRAPH), 'suspect("c", _)', mine))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("suspect(n, 0) :- node(n, _), !waived bad(n, i).", "'i' has no value"),
        ("suspect(n, 0) :- node(n, _), _ = class : waived bad(m, _).", "'m' has no value"),
        ("suspect(n, 0) :- node(n, _), _ = class : bad(n, _).", "takes one 'waived' atom"),
        (".waive bad(n, 2) :- waived bad(n, 1).", "cannot ask what is waived"),
    ],
)
def test_misuse_is_refused(tmp_path, text, message):
    with pytest.raises(graphlaw.GraphlawError, match=message):
        graphlaw.check(graphlaw.loads(GRAPH), policy(tmp_path, text))
