"""`ge2026` against GE's unit tests of TensorMove deletion and layout conflicts, which a model restated as data.

An option whose name starts with `_` is an attribute of the root graph. The keys of `expect` say of the result:

    removed, kept            it lacks, or has, these nodes
    controls, no_controls    it has, or lacks, these control edges
    copies                   it has that many new nodes
    before, not_before       it feeds, or does not feed, these inputs from a new node
"""

import json

import pytest

import graphlaw
from support.shared import REPOSITORY

CASES = [
    pytest.param(case, id=f"{name}-{case['name']}")
    for name in ("moves", "layout")
    for case in json.loads((REPOSITORY / "tests" / "cases" / "copies" / f"{name}.json").read_text("utf-8"))
]


def loaded(case):
    attributes = {key for key in case["options"] if key.startswith("_")}
    graph = graphlaw.loads(case["graph"], options={k: v for k, v in case["options"].items() if k not in attributes})
    for key in attributes:
        graph.shell.graph[0].attr[key].b = case["options"][key] == "true"
    return graph


@pytest.mark.parametrize("case", CASES)
def test_the_result_is_what_ge_expects(case):
    before = loaded(case)
    after = graphlaw.optimize(before, "ge2026", [case["pass"]]).graph
    name, expect = after.names, case["expect"]
    left = {name[node] for node in after.nodes}
    new = set(after.nodes) - set(before.nodes)
    controls = {(name[src], name[dst]) for src, dst in zip(*after.controls, strict=True)}
    copied = {(name[dst], slot) for src, _, dst, slot in zip(*after.edges, strict=True) if src in new}

    assert set(expect) <= {"removed", "kept", "controls", "no_controls", "copies", "before", "not_before"}
    assert left.isdisjoint(expect.get("removed", ()))
    assert left.issuperset(expect.get("kept", ()))
    assert controls.issuperset(map(tuple, expect.get("controls", ())))
    assert controls.isdisjoint(map(tuple, expect.get("no_controls", ())))
    assert len(new) == expect.get("copies", len(new))
    assert copied.issuperset(map(tuple, expect.get("before", ())))
    assert copied.isdisjoint(map(tuple, expect.get("not_before", ())))
