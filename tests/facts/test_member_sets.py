"""The algorithms that work on sets of members, against their definitions. Blocks are tiny, so keys span several."""

import random
from collections import defaultdict

import pytest

from graphlaw.algorithms import bitsets, inheritance, shared_sets, unordered
from graphlaw.algorithms.inheritance import LatestInheritance
from graphlaw.analysis.algorithms import ALGORITHMS
from support.algorithms import computed
from support.member_sets import Setting

pytestmark = pytest.mark.parametrize("seed", range(6))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(bitsets, "BLOCK_BITS", 13)
    monkeypatch.setattr(shared_sets, "LEAF_BITS", 3)


def random_parts(rng, ports):
    starts = ((port, rng.randrange(2), rng.randrange(6)) for port in sorted(ports) for _ in range(rng.randrange(3)))
    parts = defaultdict(set)
    for port, axis, start in starts:
        parts[port].add((axis, start, start + rng.randrange(4)))
    return parts, {(*port, *each) for port, ranges in parts.items() for each in ranges}


def disjoint(one, other):
    return any(axis == same and min(b, d) <= max(a, c) for axis, a, b in one for same, c, d in other)


def opposed(one, other):
    shared = {choice for choice, _ in one & other}
    return bool({choice for choice, _ in one} & {choice for choice, _ in other} - shared)


def by_node(rows):
    sides = defaultdict(set)
    for node, *side in rows:
        sides[node].add(tuple(side))
    return sides


def random_flow(rng, nodes):
    """Seeds, steps and joins, and the sides that they give to each node."""
    nodes = rng.sample(nodes, len(nodes))
    seeds = {(node, rng.randrange(5), rng.randrange(3)) for node in nodes if rng.random() < 0.5}
    sides, steps, joins = by_node(seeds), set(), set()
    for i, node in enumerate(nodes[1:], 1):
        stepped, joined = (rng.choices(nodes[max(0, i - 5) : i], k=rng.choice((0, 1, 2))) for _ in range(2))
        sides[node] = sides[node].union(*(sides[src] for src in stepped))
        sides[node] |= set.intersection(*(sides[src] for src in joined)) if joined else set()
        steps |= {(src, node) for src in stepped}
        joins |= {(src, node) for src in joined}
    return (seeds, steps, joins), sides


@pytest.mark.parametrize("further", [False, True], ids=["when the search gives up", "with parts and inherited sides"])
def test_one_member_is_found_among_sets(seed, further, monkeypatch):
    setting, rng = Setting(seed), random.Random(seed)
    monkeypatch.setattr(unordered, "_PAIRS_PER_NODE", seed % 2 * -100)
    nodes = sorted(setting.rank)
    flow, inherited = random_flow(rng, nodes) if further and seed % 3 else ([set()] * 3, by_node([]))
    parts, rows = random_parts(rng, {(node, key) for node in nodes for key in (1, 2) if further})
    stated = by_node(setting.sides)
    graph_of = setting.graph.graph_of.tolist()
    inside = {(node, setting.owners[graph_of[node]], graph_of[node]) for node in nodes if graph_of[node]}
    last, nearest = set(), set()
    for key, node in setting.queries:
        late = [m for m in setting.not_before(key, node) if not disjoint(parts[m, key], parts[node, key])]
        late = [m for m in late if not any(opposed(sides[m], sides[node]) for sides in (stated, inherited))]
        free = [m for m in late if (node, m) not in setting.before]
        last |= {(key, node, m) for m in late[-1:]}
        nearest |= {(key, node, m) for m in [m for m in free if setting.rank[m] > setting.rank[node]][:1] or free[-1:]}
    operands = setting.members, setting.queries, setting.sides, inside, *flow, rows
    assert set(computed("straggler", setting.graph, *operands)) == last
    assert set(computed("one_unordered", setting.graph, *operands)) == nearest


def test_accesses_meet_unless_order_sides_or_parts_keep_them_apart(seed, monkeypatch):
    setting, rng = Setting(seed), random.Random(seed)
    members, queries = ({(*row, rng.randrange(2)) for row in rows} for rows in (setting.members, setting.queries))
    parts, rows = random_parts(rng, {row[1:] for row in members | queries})
    sides = by_node(setting.sides)
    late = {
        (key, n, port, m, other)
        for key, n, port in queries
        for same, m, other in members
        if key == same and m != n and (m, n) not in setting.before
        if not opposed(sides[m], sides[n]) and not disjoint(parts[n, port], parts[m, other])
    }
    operands = setting.graph, members, queries, rows, setting.sides
    assert set(computed("late_accesses", *operands)) == late
    monkeypatch.setitem(ALGORITHMS["some_late_accesses"].keywords, "most", 2)
    of_member = defaultdict(list)
    for row in sorted(late):
        of_member[row[0], row[3:]].append(row)
    some = {row for found in of_member.values() for row in found[:2]}
    assert set(computed("some_late_accesses", *operands)) == some
    beside = {row for row in late if (row[1], row[3]) not in setting.before}
    assert set(computed("unordered_accesses", *operands)) == beside
    rivals = defaultdict(list)
    for key, n, port, m, _ in sorted(beside, key=lambda row: setting.rank[row[3]]):
        rivals[key, n, port].append(m)
    nearest = {
        (key, n, next((m for m in found if setting.rank[m] > setting.rank[n]), found[-1]))
        for (key, n, _), found in rivals.items()
    }
    operands = setting.graph, members, queries, setting.sides, *[set()] * 4, rows
    assert set(computed("one_unordered_access", *operands)) == nearest


def test_two_nodes_are_compared_by_the_members_around_them(seed):
    setting, rng = Setting(seed), random.Random(seed)
    nodes, graph = sorted(setting.rank), setting.graph
    queries = {(key, n, rng.choice([n, *rng.choices(nodes, k=3)])) for key, n in sorted(setting.queries)}
    after = {(b, a) for a, b in setting.before}
    for name, side, pick in (("only_before", setting.before, max), ("only_after", after, min)):
        expected = set()
        for key, n, other in queries:
            found = [m for same, m in setting.members if same == key and (m, n) in side]
            if found := [m for m in found if other == n or ((m, other) not in side and setting.overlap(m, other))]:
                expected.add((key, n, other, pick(found, key=setting.rank.get)))
        assert set(computed(name, graph, setting.members, queries)) == expected

    members = {(key, m, m if rng.random() < 0.95 else rng.choice(nodes)) for key, m in sorted(setting.members)}
    assert set(computed("loosened", graph, members, queries)) == {
        (key, old, new)
        for key, old, new in queries
        for same, was, now in members
        if key == same and any((was, old) in side and (now, new) not in side for side in (setting.before, after))
    }


def test_an_edge_bridges_a_pair_that_it_would_order(seed):
    setting, rng = Setting(seed), random.Random(seed)
    nodes = sorted(setting.rank)
    pairs, edges = ({(rng.choice(nodes), rng.choice(nodes)) for _ in range(count)} for count in (3 + 3 * seed, 60))

    def leads(a, b):
        return (a, b) in setting.before or a in setting.lineage(b).values() or b in setting.lineage(a).values()

    expected = {(src, dst) for src, dst in edges if any(leads(a, src) and leads(dst, b) for a, b in pairs)}
    assert set(computed("bridges", setting.graph, pairs, edges)) == expected


def test_sides_are_handed_on_by_any_step_and_by_all_joins(seed, monkeypatch):
    nodes = list(range(-20, 20))
    flow, sides = random_flow(random.Random(seed), nodes)
    pairs = {(a, b) for a in nodes for b in nodes}
    expected = {(a, b, *side) for a, b in pairs for side in sides[a] - sides[b]}
    assert set(computed("lacking_sides", None, pairs, *flow)) == expected
    latest = LatestInheritance()
    for seeds in (flow[0], flow[0], sorted(flow[0])[1:], flow[0]):
        for name in ("opposed_sides", "lacking_sides"):
            asked = name, None, pairs, seeds, *flow[1:]
            assert computed(*asked, latest=latest) == computed(*asked)
    taken = {node: {choice for choice, _ in sides[node]} for node in nodes}
    divided = {(a, b, c) for a, b in pairs for c in taken[a] & taken[b] - {c for c, _ in sides[a] & sides[b]}}
    assert set(computed("opposed_sides", None, pairs, *flow)) == divided
    monkeypatch.setattr(inheritance, "MANY_SIDES", 1)
    for name, rows in (("lacking_sides", expected), ("opposed_sides", divided)):
        some = set(computed(name, None, pairs, *flow))
        assert some <= rows and sorted(row[:2] for row in some) == sorted({row[:2] for row in rows})
    most = max(map(len, sides.values()))
    for limit, found in ((most, []), (most - 1, [most])):
        monkeypatch.setattr(inheritance, "MANY_SIDES", limit)
        assert [len(sides[vertex]) for (vertex,) in computed("many_sided", None, *flow)] == found


def test_shared_sets_are_sets(seed):
    rng, sets = random.Random(seed), shared_sets.SharedSets(40)
    known = {0: frozenset()}
    for _ in range(300):
        (a, one), (b, other), element = *rng.choices(list(known.items()), k=2), rng.randrange(40)
        made = sets.adding(a, element), sets.union(a, b), sets.intersection(a, b), sets.difference(a, b)
        for number, expected in zip(made, (one | {element}, one | other, one & other, one - other), strict=True):
            assert list(sets.elements(number)) == sorted(expected, reverse=True)
            assert (sets.sizes[number], sets.has(number, element)) == (len(expected), element in expected)
            known[number] = expected
    assert len(set(known.values())) == len(known)


def test_a_chain_of_sets_shares_its_branches(seed):
    size = 500 + seed
    sets, chain = shared_sets.SharedSets(size), [0]
    for element in random.Random(seed).sample(range(size), size):
        chain.append(sets.adding(chain[-1], element))
        sets.difference(chain[-1], chain[len(chain) // 2])
    assert len(sets.sizes) < 4 * size * size.bit_length()
