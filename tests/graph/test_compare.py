from graphlaw.formats import loads
from graphlaw.testing.graph_differences import differences

ORIGINAL = "w = Variable() with size=1; sum = AllReduce(w, w)"


def compare(expected, actual, original=ORIGINAL):
    return differences(loads(expected), loads(actual), loads(original) if original else None)


def test_the_names_and_order_of_new_nodes_do_not_matter():
    expected = "w = Variable(); a = Identity(w); b = Identity(w) after a; sum = AllReduce(a, b)"
    actual = "w = Variable() with size=1; a = Identity(w) after b; b = Identity(w); sum = AllReduce(b, a)"
    assert compare(expected, actual) == []
    assert compare(expected, actual, original=None) != []


def test_new_nodes_that_look_alike_are_paired_consistently():
    expected = "w = Variable(); a = Identity(w); b = Identity(w); c = Relu(a); d = Relu(b)"
    actual = "w = Variable() with size=1; p = Identity(w); q = Identity(w); r = Relu(q); s = Relu(p)"
    assert compare(expected, actual) == []


def test_a_missing_copy_shows_with_its_edges():
    assert compare("w = Variable(); copy = Identity(w); sum = AllReduce(w, copy)", ORIGINAL) == [
        "missing: node copy = Identity",
        "missing: edge w:0 -> copy:0",
        "missing: edge copy:0 -> sum:1",
        "unexpected: edge w:0 -> sum:1",
    ]


def test_a_new_node_that_is_nearly_right_shows_only_what_is_wrong():
    expected = "w = Variable(); a = Identity(w); b = Identity(w) after a; sum = AllReduce(a, b)"
    actual = "w = Variable() with size=1; q = Identity(w); p = Identity(w); sum = AllReduce(p, q)"
    assert compare(expected, actual) == ["missing: control edge a -> b"]


def test_an_attribute_counts_if_it_is_stated_or_has_changed():
    assert compare("w = Variable(); sum = AllReduce(w, w) with group=a", ORIGINAL.replace("size=1", "size=2")) == [
        "attribute size of w: expected 1, found 2",
        'attribute group of sum: expected "a", found not set',
    ]


def test_nodes_of_one_name_in_two_graphs_are_told_apart():
    text = "x = Data(); f = Call(x) body { x = %s() }"
    assert compare(text % "Variable", text % "Const", text % "Variable") == [
        "missing: node body::x = Variable",
        "unexpected: node body::x = Const",
    ]
