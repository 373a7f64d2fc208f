import pytest

from graphlaw.formats import dumps, loads
from graphlaw.formats.notation import to_notation
from graphlaw.graph.hints import name_hint
from support.graphs import node_names, refusal

STEPS = """
w     = Variable()
init  = Call(w) initialiser { zero = Const() }
ready = NoOp()
loss  = Call(w) after ready forward {
    inner = Call() nested { deep = Const() }
    aside = Const()
}
train = Assign(w, loss)
"""


@pytest.mark.parametrize("keep", [["loss"], "loss", ["loss:0"], ["^loss", "w"]])
def test_keep_leaves_the_ancestors_and_their_whole_subgraphs(keep):
    graph = loads(STEPS, keep=keep)
    assert node_names(graph) == ["w", "ready", "loss", "inner", "aside", "deep"]
    assert [each.name for each in graph.shell.graph] == ["main", "forward", "nested"]
    assert to_notation(loads(dumps(graph))) == to_notation(graph)
    assert graph.origin.counts == loads(STEPS).origin.counts


def test_keep_all_leaves_everything():
    assert len(loads(STEPS, keep="all").nodes) == 9


def test_keep_follows_the_back_edges_of_loops():
    graph = loads("merge = Merge(back); body = Relu(merge); back = NextIteration(body); x = Data()", keep="merge")
    assert node_names(graph) == ["merge", "body", "back"]


def test_a_name_with_a_colon_is_first_taken_as_a_node():
    assert node_names(loads('a = Data(); "a:0" = Data()', keep="a:0")) == ["a:0"]


def test_an_unknown_name_gets_a_hint():
    assert refusal(STEPS, keep=["trian:0"]).endswith("no node 'trian:0' to keep; did you mean 'train'?")
    assert "lies in a subgraph" in refusal(STEPS, keep=["deep"])


@pytest.mark.parametrize("word", ["layer4321/weigths", "kayer4321/weights"])
def test_a_hint_is_found_among_many_names(word):
    names = [f"layer{number}/weights" for number in range(20_000)]
    assert name_hint(word, names) == "; did you mean 'layer4321/weights'?"
