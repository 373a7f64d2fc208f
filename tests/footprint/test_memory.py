"""`graphlaw memory` on graphs that are not built."""

import random

import pytest

import graphlaw
from graphlaw.analysis.footprint import Span
from graphlaw.analysis.peak import peak_change
from graphlaw.language.cache import load_policy
from graphlaw.report.memory_map import packed
from support.outputs import CONFLICT, graphlaw_json, write_graph
from support.outputs import graphlaw as run
from support.page import TRAINING
from support.random_graphs import random_graph


def random_nodes(seed):
    """Each has a size, or None for a view, and the places of its inputs."""
    rng = random.Random(seed)
    nodes = [(rng.randint(1, 99), [])]
    for i in range(1, 40):
        is_view = rng.random() < 0.25
        inputs = rng.choices(range(max(0, i - 8), i), k=1 if is_view else rng.randint(1, 3))
        nodes.append((None if is_view else rng.randint(1, 999), inputs))
    return nodes


def notation(nodes):
    calls = ((size, ", ".join(f"n{j}" for j in inputs)) for size, inputs in nodes)
    lines = (f"Op({inputs}) -> int8[{size}]" if size else f"Reshape({inputs})" for size, inputs in calls)
    return "\n".join(f"n{i} = {line}" for i, line in enumerate(lines))


@pytest.mark.parametrize("seed", range(8))
def test_the_peak_is_that_of_running_the_nodes(seed):
    nodes = random_nodes(seed)

    def source(i):
        return i if nodes[i][0] else source(nodes[i][1][0])

    def alive(time):
        needed = {source(j) for size, inputs in nodes[time:] if size for j in inputs}
        return {i for i in range(time + 1) if nodes[i][0] and (i == time or i in needed)}

    totals = [sum(nodes[i][0] for i in alive(time)) for time in range(len(nodes))]
    time = totals.index(max(totals))
    memory = graphlaw.memory(graphlaw.loads(notation(nodes)))
    assert (memory.arena_bytes, memory.peak_bytes, memory.peak_node) == (None, max(totals), f"n{time}")
    assert {each.node for each in memory.live} == {f"n{i}" for i in alive(time)}
    assert [each.bytes for each in memory.largest] == sorted((size for size, _ in nodes if size), reverse=True)[:10]


def test_both_back_ends_agree():
    graph = graphlaw.loads(CONFLICT)
    assert graphlaw.memory(graph, engine="pydatalog") == graphlaw.memory(graph)


def test_a_copy_that_a_rewrite_appends_runs_just_before_its_user():
    graph = graphlaw.loads("w = Variable(); sum = HcomAllReduce(w); a = Op(); b = Op(a); c = Op(b)")
    tensors = graphlaw.memory(graphlaw.optimize(graph).graph).largest
    assert [(each.born, each.dies) for each in tensors if each.kind == "copy"] == [(1, 2)]


def test_a_policy_teaches_it_a_view_and_may_use_its_names():
    graph = graphlaw.loads("a = Op() -> int8[8]; b = Mine(a); c = Op(b) -> int8[1]")
    policy = '.import "safe.dl"\nop_class(View, "Mine").\n.decl peak(n: Node)\npeak(n) :- node(n, _).'
    assert [graphlaw.memory(graph).peak_bytes, graphlaw.memory(graph, policy).peak_bytes] == [16, 9]


def test_the_command_prints_text_and_json():
    record = graphlaw_json("memory", TRAINING)
    assert (record["arena_bytes"], record["peak_node"]) == (None, "gradients")
    assert record["peak_bytes"] == sum(each["bytes"] for each in record["live"])
    assert record["bytes_by_kind"]["variable"] == 2 * 4 * (784 * 512 + 512 * 10) + 8
    assert run("memory", TRAINING).stdout.startswith("peak: 3.9 MiB at gradients, if the nodes run one at a time")


def test_unknown_sizes_are_counted_and_make_no_peak(tmp_path):
    path = write_graph(tmp_path / "g.txt", "x = Data() -> float[-1]; y = Relu(x)")
    lines = run("memory", path).stdout.splitlines()
    assert lines[0].startswith("peak: unknown")
    assert "left out: 2 tensors of unknown size" in lines


def test_tensors_that_live_together_get_addresses_apart():
    rng = random.Random(0)
    spans = [
        Span(rng.randint(1, 50), born, born + rng.randint(0, 9), 0, 0, 0, 0) for born in rng.choices(range(99), k=300)
    ]
    cells = [
        (time, address)
        for span, start in zip(spans, packed(spans), strict=True)
        for time in range(span.born, span.dies + 1)
        for address in range(start, start + span.bytes)
    ]
    assert len(set(cells)) == len(cells)
    peak = max(sum(span.bytes for span in spans if span.born <= time <= span.dies) for time in range(99))
    assert max(address for _, address in cells) < 1.5 * peak


def test_optimize_says_what_it_does_to_the_peak(tmp_path):
    path = write_graph(tmp_path / "g.txt", "w = Variable() -> int8[100]; sum = HcomAllReduce(w)")
    lines = run("optimize", path, "--dry-run").stdout.splitlines()
    assert lines[-2] == "estimated peak of live bytes: 100 B -> 200 B (+100 B)"
    assert graphlaw_json("optimize", path, "--dry-run")["peak"] == {
        "before_bytes": 100,
        "after_bytes": 200,
        "unsized": 0,
    }
    assert graphlaw_json("optimize", path, "--dry-run", "--no-peak")["peak"] is None


@pytest.mark.parametrize(
    "policy",
    [
        *("safe", "lean", "ge2020", "ge2026"),
        '.import "safe.dl"\nop_class(View, "Relu").',
        '.import "ge2020.dl"\n.decl origin, tensor(n: Node)\norigin(n), tensor(n) :- node(n, _).',
        '.import "safe.dl"\n.pass rw { .phase mark { op_class(View, "Relu"). } }',
    ],
)
def test_the_peaks_of_optimize_are_those_of_a_fresh_analysis(policy):
    compared = 0
    for text in [TRAINING.read_text(), *(random_graph(seed, size=20) for seed in range(8))]:
        graph = graphlaw.loads(text)
        result = graphlaw.optimize(graph, policy)
        assert result.unrepaired is not None
        fresh = [graphlaw.memory(each, policy).peak_bytes for each in (graph, result.graph)]
        change = peak_change(result, graph)
        assert (change and [*change[:2]]) == (fresh if fresh[0] else None)
        compared += bool(change)
    assert compared


def test_a_large_graph_gets_the_estimate_only_on_request(tmp_path, monkeypatch):
    monkeypatch.setattr("graphlaw.cli.optimize.MAX_NODES_FOR_PEAK", 3)
    path = write_graph(tmp_path / "g.txt", CONFLICT)
    assert [bool(graphlaw_json("optimize", path, "--dry-run", *flag)["peak"]) for flag in ([], ["--peak"])] == [
        False,
        True,
    ]


def test_a_peak_too_large_to_add_up_stops_no_rewrite(tmp_path):
    huge = "".join(f"x{i} = Data() -> int8[{2**61}];" for i in range(5))
    done = run("optimize", write_graph(tmp_path / "g.txt", huge + CONFLICT), "--dry-run")
    assert (done.exit_code, "the peak is not estimated" in done.stderr) == (0, True)


def test_the_largest_other_policy_shares_no_name_with_the_library():
    assert load_policy("ge2026", "footprint.dl").passes
