"""Whole commands, each in a fresh interpreter with binary graphs in and out."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from subprocess import run

from benchmarks import graphs
from benchmarks.measure import Measured, agree, best_in_turns, graphlaw, heading, isolated, python, row, stopwatch

EXAMPLE = Path(__file__).parents[1] / "examples" / "training.graph"
REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "tools"
PASSES = [("safe", each) for each in ("group", "tailing", "continuous", "kernels", "rw")]
PASSES += [("ge2020", "rw"), ("ge2026", "mutable"), ("ge2026", "rw")]
ROUNDS, SHORT_ROUNDS = 5, 7
MARK_FOR_COMPILING = '.import "safe.dl"\nattr_bool(n, "_node_need_compile", true) :- node(n, "Relu").'
STORE = '{"name": "AIcoreEngine", "engine": "AIcoreEngine", "supports": {"Relu": ["DT_FLOAT"]}, "compile_fails": []}'


def graph_file(folder: Path, shape: str, size: int) -> Path:
    path = folder / f"{shape} {size}.air"
    if not path.exists():
        isolated(graphs.write, shape, size, path)
    return path


def optimizing(policy: str, name: str, file: Path) -> list[object]:
    """The arguments that run one pass. The kernel check gets nodes to compile, and a store."""
    more: list[object] = []
    if name == "kernels":
        (marking := file.with_name("marking.dl")).write_text(MARK_FOR_COMPILING)
        (store := file.with_name("store.json")).write_text(STORE)
        more = ["--policy", marking, "--stores", store]
    output = file.with_suffix(f".{policy}.{name}.air")
    return ["optimize", file, "--policy", policy, "--pass", name, *more, "-o", output]


def scaling(folder: Path, scale: float) -> None:
    """At the largest size, only the command that users run most."""
    _scaling(folder, scale, {"optimize, safe, rw"})


def million(folder: Path, scale: float) -> None:
    _scaling(folder, scale, None)


def _scaling(folder: Path, scale: float, at_largest: set[str] | None) -> None:
    sizes = [int(size * scale) for size in (10**4, 10**5, 10**6)]
    files = [graph_file(folder, "training", size) for size in sizes]
    heading("Scaling", "command", *(f"{size:,} nodes" for size in sizes), "growth")

    def report(name: str, arguments: Callable[[Path], list[object]]) -> list[Measured]:
        chosen = files if at_largest is None or name in at_largest else files[:-1]
        graphlaw(*arguments(files[0]))  # Compiles the policy.
        runs = [graphlaw(*arguments(file)) for file in chosen]
        growth = ", ".join(f"{more.seconds / less.seconds:.1f}" for less, more in pairwise(runs))
        row(name, *runs, *[""] * (len(files) - len(chosen)), growth)
        return runs

    for policy, name in PASSES:
        report(f"optimize, {policy}, {name}", partial(optimizing, policy, name))
    report("check", lambda file: ["check", file])
    verdicts = report("verify", lambda file: ["verify", file, file.with_suffix(".safe.rw.air")])
    agree("verify on the results of safe", 0, *(each.answer for each in verdicts))


def warm(folder: Path, *policies: str) -> None:
    """So that no figure includes compiling the rules."""
    for policy in policies:
        graphlaw("optimize", EXAMPLE, "--policy", policy, "--verify", "-o", folder / "out.air")


def hostile(folder: Path, scale: float) -> None:
    heading("Hostile shapes", "shape", "command", "a tenth of the size", "full size", "growth")
    warm(folder, "ge2020", "safe")
    for shape, (_, full) in graphs.HOSTILE.items():
        sizes = [max(1, int(full * scale) // 10), max(1, int(full * scale))]
        files = [graph_file(folder, shape, size) for size in sizes]
        for policy in ("ge2020", "safe"):
            runs = [
                graphlaw("optimize", file, "--policy", policy, "-o", file.with_suffix(".out.air")) for file in files
            ]
            row(f"{sizes[1]:,} {shape}", f"optimize, {policy}", *runs, f"{runs[1].seconds / runs[0].seconds:.1f}")
        runs = [graphlaw("verify", file, file.with_suffix(".out.air")) for file in files]
        agree(f"verify on {shape}", 0, *(each.answer for each in runs))
        row("", "verify", *runs, f"{runs[1].seconds / runs[0].seconds:.1f}")
        for file in folder.glob(f"{shape} *"):
            file.unlink()


def yardsticks(folder: Path, scale: float) -> None:
    small, large = (graph_file(folder, "training", int(size * scale)) for size in (10**4, 10**5))
    text = small.with_suffix(".txt")
    graphlaw("convert", small, "-o", text)
    heading("Against plain Python", "work", "graphlaw", "peer", "peer's cost", "graphlaw / peer")

    def report(work: str, ours: Measured, peer: str, theirs: Measured) -> None:
        row(work, ours, peer, theirs, f"{ours.seconds / theirs.seconds:.3g}")

    warm(folder, "ge2020", "safe")
    loop = isolated(_plain_loop, large)
    for policy in ("ge2020", "safe"):
        ours = graphlaw("optimize", large, "--policy", policy, "--pass", "rw", "-o", folder / "out.air")
        report(f"optimize, {policy}, rw, {large.stem}", ours, "a loop over its ops, inputs and attribute keys", loop)

    ours, theirs = isolated(_load_text, text), isolated(_parse_text, text)
    agree("loading text", ours.answer, theirs.answer)
    report(f"load {text.stat().st_size / 1e6:.0f} MB of text", ours, "`text_format.Parse`", theirs)

    further = isolated(_further_query, large)
    report(f"a further query, {large.stem}", further, "loading the graph", further.part)

    graphlaw("convert", EXAMPLE, "-o", folder / "example.air")
    works = {"importing": partial(python, "-c", "import numpy, lark, google.protobuf")}
    for command in ("check", "optimize", "optimize --no-peak"):
        output = [] if command == "check" else ["-o", folder / "out.air"]
        works[command] = partial(graphlaw, *command.split(), folder / "example.air", *output)
    imports, *best = best_in_turns(works.values(), SHORT_ROUNDS)
    for command, ours in zip([*works][1:], best, strict=True):
        report(f"{command} on the example", ours, "importing numpy, lark and protobuf", imports)


def reference(folder: Path, scale: float) -> None:
    """The graph on which GE's own C++ was timed, against a fixed piece of Python that scales with the machine."""
    if not REFERENCE.is_dir():
        print(f"\nThe reference graph is skipped: {REFERENCE} is absent.")
        return
    small, large = (folder / f"reference {int(size * scale)}.txt" for size in (10**4, 10**5))
    for text in (small, large):
        with text.open("w") as file:
            run(
                [sys.executable, REFERENCE / "generate_cases.py", "--big", text.stem.split()[1]],
                stdout=file,
                check=True,
            )
    graphlaw("convert", large, "-o", binary := large.with_suffix(".air"))
    warm(folder, "ge2020", "safe", "lean")
    options = {f"{name}, rw": ("--policy", name, "--pass", "rw") for name in ("ge2020", "safe", "lean")}
    options["safe, all passes, --verify"] = ("--verify",)
    works = [partial(isolated, _parse_in_python, small), partial(isolated, _plain_loop, binary)]
    works += [partial(graphlaw, "optimize", binary, *each, "-o", folder / "out.air") for each in options.values()]
    parsing, loop, *best = best_in_turns(works, ROUNDS)
    heading(
        "The reference graph", "work", "graphlaw", f"/ parsing {small.stem} ({parsing})", f"/ a plain loop ({loop})"
    )
    for name, ours in zip(options, best, strict=True):
        ratios = (f"{ours.seconds / peer.seconds:.2f}" for peer in (parsing, loop))
        row(f"optimize, {name}, {large.stem}", ours, *ratios)
    _, alone, _, whole = best
    agree("the whole pipeline", 0, whole.answer)
    print(f"\n- All passes with `--verify` take {whole.seconds / alone.seconds:.1f} times as long as `rw` alone")


def _parse_in_python(path: Path) -> Measured:
    sys.path.append(str(REFERENCE))
    from check_expect import parse_text_proto

    text = path.read_text()
    with stopwatch() as measured:
        parse_text_proto(text)
    return measured


def _plain_loop(path: Path) -> Measured:
    from graphlaw.graph.schema import ModelDef

    with stopwatch() as measured:
        for graph in ModelDef.FromString(path.read_bytes()).graph:
            for op in graph.op:
                _ = op.name, op.type, list(op.input), list(op.attr)
    return measured


def _load_text(path: Path) -> Measured:
    from graphlaw import load

    with stopwatch() as measured:
        measured.answer = len(load(path).nodes)
    return measured


def _parse_text(path: Path) -> Measured:
    from google.protobuf import text_format

    from graphlaw.graph.schema import ModelDef

    with stopwatch() as measured:
        measured.answer = sum(len(graph.op) for graph in text_format.Parse(path.read_text(), ModelDef()).graph)
    return measured


def _further_query(path: Path) -> Measured:
    """The second question is a new one, about relations that the first has read."""
    from graphlaw import load, query

    with stopwatch() as loading:
        graph = load(path)
    query(graph, 'edge("7/read", _, n, slot), node(n, type), input_rw(n, slot, use)')
    with stopwatch() as measured:
        rows = query(graph, 'edge("9/weight", _, n, slot), input_rw(n, slot, Writeable), node(n, type)')
    agree("a further query", [each["type"] for each in rows], ["ApplyMomentum"])
    measured.part = loading
    return measured
