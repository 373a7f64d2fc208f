"""The rules that try waivers on groups of victims are forced on small graphs, and held to those that try each pair."""

import random

import pytest
from benchmarks.graphs import Builder

import graphlaw
from support.batches import Batch
from support.rich_graphs import rich_graph

EACH_PAIR = """
.import "safe.dl"
busy_loop(buffer, loop) :- write_in_loop(buffer, loop, _), buffer_rank(buffer, i), i % 4 > 0.

.decl lot(n: Node, i: number)
lot(n, (i * i / 7 + i) % 12) :- rank(n, i).

.decl left_in_step(writer: Node, victim: Node, buffer: Buffer)
left_in_step(writer, victim, buffer) :- rival(writer, victim, buffer).

.decl left_in_loop(writer: Node, victim: Node, earlier: Node, buffer: Buffer)
left_in_loop(writer, victim, earlier, buffer) :-
    races_across_iterations(buffer, earlier, later),
    (writer = later, victim = earlier ; writer = earlier, victim = later),
    writer(buffer, writer), (writer = later ; !writer(buffer, later)), !waived race(writer, victim),
    !waived race_between_iterations(writer, victim, earlier, later).

// Trying each pair also blames a result for the users of other results of its source, which answer for themselves.
.decl left_of_result(owner: Node, out: number, writer: Node, victim: Node, own: number)
left_of_result(owner, out, writer, victim, own) :-
    overwritten_result(sink, slot, writer, victim, memory), handover(sink, slot, owner, _, result),
    origin(result, owner, out), !mended_by_ge(sink, slot),
    !waived branch_result_overwritten(writer, victim, owner, out, memory),
    (own = 0 ; own = 1, (writer(result, writer) ; user(result, victim) ; lasts(result, victim))).
"""
BY_GROUPS = """
many_masked(buffer) :- still_masked(buffer, _).
many_masked_in_loop(buffer, loop) :- masked_in_loop(buffer, loop, _), busy_loop(buffer, loop).
many_waived_results(memory) :- waived_result(_, _, memory).
"""
HEADS = ("race(w, v)", "race_between_iterations(w, v, n, _)", "branch_result_overwritten(w, v, n, _, _)")
CONDITIONS = (
    "lot(w, i), i % {a} > 0, lot(v, j), j % {b} > 0",
    "lot(w, i), i < {a} + 4, !lot(v, {b})",
    "lot(w, i), lot(v, j), (i + j) % {a} = 0, !lot(v, {b})",
    "lot(v, {a})",
    "lot(w, {b})",
    "w = v",
)
ON_THE_THIRD = ("", ", n = v", ", n = w", ", lot(n, k), k % 3 > 0")


def waivers(seed):
    rng = random.Random(seed)
    for head in HEADS:
        for condition in (rng.choice(CONDITIONS[:3]), rng.choice(CONDITIONS)):
            more = rng.choice(ON_THE_THIRD) if " n," in head else ""
            yield f".waive {head} :- {condition.format(a=rng.randint(2, 5), b=rng.randint(2, 5))}{more}.\n"


def rich_graphs(seed):
    features = ("loops", "subgraphs", "parts", "merges", "loops", "references")
    seeds = range(60 * seed, 60 * seed + 60)
    return Batch([rich_graph(each, always=features[each % 5 :][:2], races=0.7, size=12) for each in seeds]).graph


def dense_graphs(seed):
    """Each part reads, writes and hands over a variable and a temporary in a random order, half of them in a loop."""
    rng, g = random.Random(seed), Builder()
    flag, ends = g.op("flag", "Data"), []
    for part in range(40):
        values = [g.op(f"{part}/weight", "Variable"), g.op(f"{part}/temporary", "Relu", flag)]
        nodes, value = [], flag
        if looped := part % 2:
            values = [g.op(f"{each}/ref", "RefEnter", each, marks="with is_constant=true") for each in values]
            value = g.op(f"{part}/merge", "Merge", g.op(f"{part}/enter", "Enter", flag), f"{part}/next")
        for i in range(12):
            name, source, after = f"{part}/n{i}", rng.choice(values), rng.sample(nodes, min(i, rng.randrange(4)))
            match rng.choice(["Neg", "Neg", "AssignAdd", "AssignAdd", "If"]):
                case "If":
                    values += [g.op(name, "If", value, source, after=after)] * 2
                    g.subgraph(g.last).finish("argument")
                case "Neg":
                    g.op(name, "Neg", source, after=[value, *after])
                case type_:
                    g.op(name, type_, rng.choice([source, values[0]]), rng.choice([value, source]), after=after)
            nodes.append(name)
        if looped:
            g.op(f"{part}/next", "NextIteration", value, after=rng.sample(nodes, 3))
        elif part % 4:
            ends.append(g.op(f"{part}/kept", "Reshape", values[-1]))
    return graphlaw.loads(g.finish(*ends).SerializeToString())


def rows(graph, question, policy):
    return {tuple(row.values()) for row in graphlaw.query(graph, question, policy)}


@pytest.mark.parametrize(("make", "seed"), [(rich_graphs, 2), (dense_graphs, 1), (dense_graphs, 2)])
def test_groups_leave_a_finding_wherever_pairs_do(make, seed):
    graph, pairs = make(seed), EACH_PAIR + "".join(waivers(seed))
    groups = pairs + BY_GROUPS
    for question in ("left_in_step(w, v, b)", "left_in_loop(w, v, e, b)"):
        old, new = rows(graph, question, pairs), rows(graph, question, groups)
        assert new <= old
        assert {(row[1], row[-1]) for row in new} == {(row[1], row[-1]) for row in old} != set()
    old, new = (rows(graph, "left_of_result(n, out, w, v, own)", policy) for policy in (pairs, groups))
    assert new <= old
    assert {row[:2] for row in new} >= {row[:2] for row in old if row[-1]} != set()
    assert not rows(graph, "untried_pairs(n, finding)", groups)


COVERS = {"race": {"race_between_iterations"}}
COVERS |= dict.fromkeys(("overwritten_while_needed", "constant_overwritten"), frozenset({"perhaps_overwritten"}))


@pytest.mark.parametrize(
    ("make", "shown"),
    [(rich_graphs, {"overwritten_while_needed", "constant_overwritten"}), (dense_graphs, {"race_between_iterations"})],
)
def test_a_waiver_of_one_finding_leaves_the_others(make, shown):
    graph = make(3)
    found = graphlaw.check(graph)
    widths = {each.rule: len(each.values) for each in found} | {"perhaps_overwritten": 3}
    assert {"race", *shown} < {*widths}
    lines = (f'.waive {rule}({", ".join("_" * width)}) :- chosen = "{rule}".' for rule, width in widths.items())
    policy = "\n".join(['.import "safe.dl"', '.param chosen: symbol = ""', *lines])
    for rule in widths:
        left = {(each.rule, each.nodes[0]) for each in graphlaw.check(graph, policy, params={"chosen": rule})}
        assert rule not in {name for name, _ in left}
        assert left >= {(each.rule, each.nodes[0]) for each in found if each.rule not in {rule, *COVERS.get(rule, ())}}
