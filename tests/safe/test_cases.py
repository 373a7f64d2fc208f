"""The graphs in tests/cases/{verdicts,in-place}. Each gives its right answers in comments, one to a line:

// policy: NAME          `safe` unless given
// option: KEY=VALUE     a GE option
// expect: CLAIM WORDS   a method of Case, and its arguments
"""

import re
from functools import cache, cached_property
from pathlib import Path

import pytest

import graphlaw
from support.executor import differences
from support.identity_pass import MARKS
from support.operators import COPIES
from support.oracle import races
from support.plain_graph import read_plain

FOLDER = Path(__file__).parents[1] / "cases"
PATHS = [
    path
    for name in ("verdicts", "in-place")
    for path in sorted((FOLDER / name).glob("*.graph"))
    if ".after" not in path.suffixes
]


def comments(path, key):
    return re.findall(rf"^// {key}: (.*)$", path.read_text(), re.MULTILINE)


def by_name(graph):
    return {node.name: node for node in read_plain(graph).nodes.values()}


def survives_ge(copy):
    return copy.does.type not in ("Identity", "ReadVariableOp") or bool(MARKS & copy.does.attrs)


def ancestors(node):
    """Within one iteration."""
    nearest = [other for other in node.predecessors if other.does.flow != "NextIteration"]
    return {other.name for other in nearest}.union(*map(ancestors, nearest))


@cache
class Case:
    def __init__(self, path):
        self.path = path
        (self.policy,) = comments(path, "policy") or ["safe"]
        self.options = dict(line.split("=", 1) for line in comments(path, "option"))
        self.graph = graphlaw.load(path, options=self.options)

    @cached_property
    def severities(self):
        return {finding.severity for finding in graphlaw.check(self.graph, self.policy)}

    @cached_property
    def result(self):
        return graphlaw.optimize(self.graph, self.policy).graph

    @cached_property
    def nodes(self):
        return by_name(self.result)

    def new_copy(self, port):
        name, slot = port.split(":")
        copy, _ = self.nodes[name].inputs[int(slot)]
        assert copy.does.type in COPIES
        assert copy.name not in by_name(self.graph)
        return copy

    def verdict(self):
        return graphlaw.verify(self.graph, graphlaw.load(self.path.with_suffix(".after.graph"), options=self.options))

    # Claims about `check`

    def error(self):
        assert "error" in self.severities

    def warns(self):
        assert self.severities & {"error", "warning"}

    def clean(self):
        assert "error" not in self.severities

    # About `optimize`

    def keeps(self, *names):
        assert set(names) <= self.nodes.keys()

    def removes(self, *names):
        assert set(names) <= by_name(self.graph).keys() - self.nodes.keys()

    def copies(self, count):
        assert sum(node.does.type in COPIES for node in self.nodes.values()) == int(count)

    def protects(self, port):
        assert survives_ge(self.new_copy(port))

    def pins(self, name):
        assert survives_ge(self.nodes[name])

    def waits(self, port, name):
        assert name in ancestors(self.new_copy(port))

    def settles(self):
        assert graphlaw.optimize(self.result, self.policy).actions == []

    # About `verify`, on NAME.after.graph

    def accepts(self):
        assert self.verdict() == []

    def rejects(self):
        assert self.verdict()


@pytest.mark.parametrize(
    ("path", "claim"),
    [pytest.param(path, claim, id=f"{path.stem}: {claim}") for path in PATHS for claim in comments(path, "expect")],
)
def test_a_claim_holds(path, claim):
    word, *arguments = claim.split()
    getattr(Case(path), word)(*arguments)


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_the_result_is_sound(path):
    case = Case(path)
    assert comments(path, "expect")
    assert graphlaw.verify(case.graph, case.result) == []
    assert races(case.graph) or differences(case.graph, case.result, identity_pass=True) == []
