"""The examples of subsumption, ranking and running sums, at two sizes."""

from __future__ import annotations

from pathlib import Path

from benchmarks.commands import EXAMPLE, graph_file
from benchmarks.measure import Measured, agree, heading, isolated, row, stopwatch

RUNS = [
    ("longest_path", "training", "edges = max d : depth(_, d)"),
    ("longest_path", "skips", "edges = max d : depth(_, d)"),
    ("top_ten", "training", "top(place, n, _, _)"),
    ("peak_bytes", "training", "peak(n, bytes)"),
]


def run(folder: Path, scale: float) -> None:
    sizes = [int(size * scale) for size in (10**4, 10**5)]
    heading("Subsumption and ranking", "example", "graph", *(f"{size:,} nodes" for size in sizes), "growth")
    for example, shape, question in RUNS:
        small, large = (isolated(_ask, graph_file(folder, shape, size), example, question) for size in sizes)
        if shape == "skips":
            agree("the longest path", large.answer, [{"edges": sizes[1] - 1}])
        row(f"`{example}.dl`", shape, small, large, f"{large.seconds / small.seconds:.1f}")


def _ask(path: Path, example: str, question: str) -> Measured:
    """The time is that of the query alone: the graph is loaded, and the rules are compiled."""
    from graphlaw import load, loads, query

    graph, policy = load(path), EXAMPLE.with_name(f"{example}.dl")
    query(loads("x = Data()"), question, policy=policy)
    with stopwatch() as measured:
        measured.answer = query(graph, question, policy=policy)
    return measured
