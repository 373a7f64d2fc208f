"""A user's file goes on working when a shipped enum gains a member. Here, `View` counts as new."""

import copy

import pytest

import graphlaw
from graphlaw.errors import RuleWarning
from graphlaw.language import released
from graphlaw.language.cache import load_policy

GRAPH = graphlaw.loads("d = Data(); r = Reshape(d)")
POLICY = '.import "ops.dl" // in which View is new\n'


@pytest.fixture(autouse=True)
def view_is_new(monkeypatch):
    files = copy.deepcopy(released.released_files())
    files["ops.dl"]["members"].remove("View")
    monkeypatch.setattr(released, "released_files", lambda: files)


@pytest.mark.parametrize(
    ("rules", "found"),
    [
        ("found(n) :- is_a(n, View).", ["r"]),
        ("found(View) :- edge(View, _, _, _).", ["d"]),
        ("found(n) :- node(n, _), View = count : edge(n, _, _, _), View > 0.", ["d"]),
        ('.enum Class += View\nop_class(View, "Data").\nfound(n) :- is_a(n, View).', ["d"]),
    ],
)
def test_the_word_means_what_the_user_meant(rules, found):
    rows = graphlaw.query(GRAPH, "found(n)", f"{POLICY}.decl found(n: Node)\n{rules}")
    assert [row["n"] for row in rows] == found


def test_a_users_table_may_lack_it_but_no_other():
    members = [each for each in load_policy("ops.dl").scope.types.named["Class"].members if each != "View"]
    table = f"{POLICY}.table cost(class: Class) -> number {{\n" + "".join(f"{each} 1\n" for each in members) + "}"
    with pytest.warns(RuleWarning, match=r"the table lacks \(View\)"):
        assert graphlaw.query(GRAPH, "cost(Data, x)", table) == [{"x": 1}]
    with pytest.raises(graphlaw.GraphlawError, match="the table lacks"):
        load_policy(table.replace("Data 1\n", ""))
