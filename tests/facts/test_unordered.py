"""The algorithms behind the memory library, against their definitions."""

import random

import numpy as np
import pytest

from graphlaw.algorithms.ancestors import MOST_ANCESTORS
from graphlaw.algorithms.search import Closure
from graphlaw.analysis.order import NodeOrder
from support.algorithms import computed
from support.member_sets import Setting


@pytest.fixture(autouse=True)
def ranked_late_for_odd_seeds(request, monkeypatch):
    if getattr(request.node, "callspec", None) and request.node.callspec.params["seed"] % 2:
        monkeypatch.setattr(NodeOrder, "is_quickly_ranked", False)


@pytest.mark.parametrize("seed", range(8))
def test_the_straggler_is_the_last_member_that_need_not_have_run(seed):
    setting = Setting(seed)
    expected = {(key, node, late[-1]) for key, node in setting.queries if (late := setting.not_before(key, node))}
    assert set(computed("straggler", setting.graph, setting.members, setting.queries)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_the_straggler_lies_on_no_opposite_side(seed):
    setting = Setting(seed)
    late = {
        query: [m for m in setting.not_before(*query) if not setting.opposed(m, query[1])] for query in setting.queries
    }
    expected = {(*query, members[-1]) for query, members in late.items() if members}
    assert set(computed("straggler", setting.graph, setting.members, setting.queries, setting.sides)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_one_unordered_member_is_the_nearest_that_can_overlap(seed):
    setting = Setting(seed)
    expected = set()
    for key, node in setting.queries:
        free = [m for m in setting.not_before(key, node) if (node, m) not in setting.before]
        free = [m for m in free if not setting.opposed(m, node)]
        later = [m for m in free if setting.rank[m] > setting.rank[node]]
        expected |= {(key, node, member) for member in later[:1] or free[-1:]}
    assert set(computed("one_unordered", setting.graph, setting.members, setting.queries, setting.sides)) == expected


def closure(edges):
    above = {vertex: {vertex} for edge in edges for vertex in edge}
    for parent, child in sorted(edges):
        above[child] |= above[parent]
    return above


def random_edges(seed, size):
    rng = random.Random(seed)
    return {
        (rng.randrange(max(0, child - 6), child), child) for child in range(1, size) for _ in range(rng.randrange(3))
    }


@pytest.mark.parametrize("seed", range(5))
def test_a_closure_finds_each_vertex_once_whatever_it_found_before(seed):
    rng, edges = random.Random(seed), random_edges(seed, 40)
    parents, children = np.array(sorted(edges)).T
    search, above = Closure(40, children, parents), closure(edges)
    for _ in range(20):
        seeds = rng.choices(range(40), k=rng.randrange(4))
        assert sorted(search.of(seeds)) == sorted(set(seeds).union(*(above.get(each, ()) for each in seeds)))


def test_few_ancestors_are_exact():
    edges = random_edges(0, MOST_ANCESTORS)
    expected = {(vertex, ancestor) for vertex, above in closure(edges).items() for ancestor in above}
    assert set(computed("coarse_ancestors", None, edges)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_vertices_with_a_common_ancestor_keep_one_when_classes_are_merged(seed):
    edges = random_edges(seed, 150) | {(i, i + 2) for i in range(0, 80, 2)}
    exact, found = closure(edges), {}
    for vertex, ancestor in set(computed("coarse_ancestors", None, edges)):
        found.setdefault(vertex, set()).add(ancestor)
    assert max(map(len, found.values())) <= MOST_ANCESTORS < max(map(len, exact.values()))
    assert all(found[a] & found[b] for a in exact for b in exact if exact[a] & exact[b])


def test_a_cycle_of_ancestors_is_one_class():
    found = computed("ancestors", None, {(0, 1), (1, 2), (2, 1), (2, 3)})
    assert {vertex for vertex, _ in found} == {0, 1, 2, 3}
    assert len({ancestor for _, ancestor in found}) == 1
