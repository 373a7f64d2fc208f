"""Reading and writing what users type or keep as text: fact files, rules and the notation."""

from __future__ import annotations

import os
from hashlib import sha256
from pathlib import Path

import numpy as np

from benchmarks.commands import EXAMPLE, graph_file
from benchmarks.measure import Measured, agree, graphlaw, heading, isolated, peak_of_children, row, stopwatch
from benchmarks.workloads import WORKLOADS


def facts(folder: Path, scale: float) -> None:
    columns = "`run`", "of that, reading and writing", "/ `numpy.loadtxt` on those files", "`run` / DuckDB"
    heading("From fact files to a result file", "work", *columns)
    for name in WORKLOADS:
        (place := folder / name).mkdir()
        isolated(_write_facts, name, int(10**6 * scale), place)
        ours, duckdb, loadtxt = (isolated(work, name, place) for work in (_run, _duckdb, _loadtxt))
        agree(name, *(isolated(_digest, place / file).answer for file in ("out.csv", "duckdb.csv")))
        files = ours.part.seconds
        row(name, ours, f"{files:.3g} s", f"{files / loadtxt.seconds:.2f}", f"{ours.seconds / duckdb.seconds:.2f}")


def _write_facts(name: str, size: int, folder: Path) -> Measured:
    for relation, values in WORKLOADS[name].facts(size).items():
        lines = map("\t".join, zip(*(map(str, column.tolist()) for column in values), strict=True))
        (folder / f"{relation}.facts").write_text("\n".join(lines) + "\n")
    return Measured()


def _digest(path: Path) -> Measured:
    """In a process of its own, since later processes would inherit this one's peak of memory."""
    return Measured(answer=sha256(b"\n".join(sorted(path.read_bytes().splitlines()))).hexdigest())


def _run(name: str, folder: Path) -> Measured:
    from graphlaw.datalog.database import Settings
    from graphlaw.language.cache import load_policy
    from graphlaw.tooling import standalone

    policy, in_files = load_policy(f"{WORKLOADS[name].rules}\n.output out"), Measured()

    def timed(work):
        def run(*arguments):
            with stopwatch() as measured:
                result = work(*arguments)
            in_files.seconds += measured.seconds
            return result

        return run

    for step in ("_inputs", "file_text", "_write"):
        setattr(standalone, step, timed(getattr(standalone, step)))
    with stopwatch() as measured:
        standalone.run_program(policy, folder, folder, "numpy", Settings())
    measured.part = in_files
    return measured


def _duckdb(name: str, folder: Path) -> Measured:
    import duckdb

    connection = duckdb.connect(config={"threads": 1})
    connection.execute("SET enable_progress_bar = false")
    widths = {file: file.read_text().partition("\n")[0].count("\t") + 1 for file in folder.glob("*.facts")}
    with stopwatch() as measured:
        for file, width in widths.items():
            columns = dict.fromkeys("abcd"[:width], "INTEGER")
            connection.read_csv(file, sep="\t", header=False, columns=columns, auto_detect=False).create(file.stem)
        connection.sql(WORKLOADS[name].sql).write_csv(str(folder / "duckdb.csv"), sep="\t", header=False)
    return measured


def _loadtxt(_name: str, folder: Path) -> Measured:
    with stopwatch() as measured:
        for file in (*folder.glob("*.facts"), folder / "out.csv"):
            np.loadtxt(file, np.int64, delimiter="\t")
    return measured


def notation(folder: Path, scale: float) -> None:
    binary = graph_file(folder, "training", int(10**5 * scale))
    graphlaw("convert", binary, "-o", short := binary.with_suffix(".graph"))
    graphlaw("convert", short, "-o", text := binary.with_suffix(".txt"))
    ours, theirs = isolated(_load, short), isolated(_load, text)
    agree("the notation", ours.answer, theirs.answer)
    heading("Loading the notation", "graph", "notation", "`ge_proto` text", "notation / text")
    row(binary.stem, ours, theirs, f"{ours.seconds / theirs.seconds:.2f}")


def _load(path: Path) -> Measured:
    from graphlaw import load

    with stopwatch() as measured:
        measured.answer = len(load(path).nodes)
    return measured


def text_dump(folder: Path, scale: float) -> None:
    """The parser runs in a child process, so the memory is the sum of the two peaks."""
    binary = graph_file(folder, "training", int(10**6 * scale))
    graphlaw("convert", binary, "-o", text := binary.with_suffix(".txt"))
    measured = isolated(_convert, text)
    heading("A text dump, in and out", "graph", "text", "graphlaw", "memory / text")
    row(binary.stem, f"{text.stat().st_size / 1e6:,.0f} MB", measured, f"{measured.peak / text.stat().st_size:.1f}")


def _convert(path: Path) -> Measured:
    from graphlaw import load, save

    with stopwatch() as measured:
        save(load(path), path.with_suffix(".out.txt"))
    measured.peak += peak_of_children()
    return measured


def compiling(folder: Path, _scale: float) -> None:
    """With a cache folder of its own, on systems that honour the variable."""
    environment, policy = dict(os.environ), folder / "mine.dl"
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    runs = {}
    for state, op in (("an empty cache", "Relu"), ("after an edit", "Add"), ("unchanged", "Add")):
        policy.write_text(f'.import "safe.dl"\n.decl mine(n: Node) mine(n) :- node(n, "{op}").')
        runs[f"check under a two-line policy, {state}"] = graphlaw("check", EXAMPLE, "--policy", policy)
    unchanged = [*runs.values()][-1]
    graphlaw("lint", EXAMPLE.parents[1] / "rules")
    runs["lint of all shipped rules"] = graphlaw("lint", EXAMPLE.parents[1] / "rules")
    os.environ.clear()
    os.environ.update(environment)
    heading("Compiling", "work", "graphlaw", "/ unchanged")
    for work, measured in [*runs.items(), *isolated(_again).answer.items()]:
        row(work, measured, f"{measured.seconds / unchanged.seconds:.2g}")


def _again() -> Measured:
    from graphlaw import check, load, optimize, verify

    graph, runs = load(EXAMPLE), {}
    for work, arguments in ((check, [graph]), (optimize, [graph]), (verify, [graph, optimize(graph).graph])):
        for _ in range(3):
            with stopwatch() as runs[f"{work.__name__} on the example, again in one process"]:
                work(*arguments)
    return Measured(answer=runs)
