"""A file with several steps: each finding is proved, and the peak found, in one of them."""

from graphlaw import loads, memory
from graphlaw.analysis.analysis import Analysis
from graphlaw.report.contents import make_report
from support.tensorflow import FLOAT, node


def sized(count):
    return {"_output_shapes": f"list {{ shape {{ dim {{ size: {count} }} }} }}"}


def meta(nodes, *train_ops):
    listed = f'collection_def {{ key: "train_op" value {{ node_list {{ value: {list(train_ops)} }} }} }}'
    return loads(f"graph_def {{ {nodes} }} {listed}")


def test_a_finding_of_one_step_is_proved_there():
    """In the two steps together, the write would be reported with `a`, which never runs beside it."""
    nodes = node("v", "VariableV2", dtype=FLOAT) + node("x", "Placeholder", dtype=FLOAT)
    nodes += node("a", "Neg", "v") + node("b", "Neg", "v") + node("write", "Assign", "v", "x")
    nodes += node("one", "NoOp", "^a") + node("two", "NoOp", "^b", "^write")
    [item] = make_report(Analysis(meta(nodes, "one", "two")), ["group"], lambda _: None).items
    assert item.nodes[:2] == ("write", "b")
    assert item.proof.children


def test_the_peak_is_that_of_the_highest_step():
    nodes = node("x", "Placeholder", dtype=FLOAT, **sized(10)) + node("y", "Placeholder", dtype=FLOAT, **sized(100))
    nodes += node("small", "Neg", "x", T=FLOAT, **sized(10)) + node("large", "Neg", "y", T=FLOAT, **sized(100))
    found = memory(meta(nodes, "small", "large"))
    assert (found.steps, found.peak_bytes) == (("large",), 800)
