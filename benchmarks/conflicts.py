"""Hostile graphs in which many accesses meet at one buffer, or many nodes lie on the arms of many switches."""

from __future__ import annotations

from pathlib import Path

from benchmarks.graphs import Builder
from benchmarks.measure import Measured, agree, heading, isolated, row, stopwatch
from graphlaw import check, loads, optimize, verify
from graphlaw.graph.schema import ModelDef

IN_PLACE = "with _output_reuse_input=true, _no_padding_continuous_output=true"


def loops(count: int) -> ModelDef:
    """Loops of Enter and Exit nodes, one after another. Each reads the variable through a copy, and adds to it."""
    g = Builder()
    weight, last = g.op("weight", "Variable"), g.op("input", "Data")
    for i in range(count):
        ref = g.op(f"{i}/ref", "RefEnter", weight, after=[last], marks="with is_constant=true")
        merge = g.op(f"{i}/merge", "Merge", g.op(f"{i}/enter", "Enter", last), f"{i}/next")
        again = g.op(f"{i}/again", "LoopCond", g.op(f"{i}/test", "Sign", merge))
        switch = g.op(f"{i}/switch", "Switch", merge, again, outputs=2)
        body = g.op(f"{i}/body", "Identity", f"{switch}:1")
        change = g.op(f"{i}/change", "Mul", body, g.op(f"{i}/read", "Identity", ref, after=[body]))
        g.op(f"{i}/next", "NextIteration", change, after=[g.op(f"{i}/step", "AssignAdd", ref, change)])
        last = g.op(f"{i}/exit", "Exit", switch)
    return g.finish(last)


def _writers(g: Builder, count: int, title: str = "step", after: tuple[str, ...] = ()) -> list[str]:
    return [g.op(f"{title}{i}", "AssignAdd", "weight", "input", after=after) for i in range(count)]


def _with_a_variable() -> Builder:
    g = Builder()
    g.op("weight", "Variable")
    g.op("input", "Data")
    return g


def writers(count: int) -> ModelDef:
    g = _with_a_variable()
    return g.finish("input", after=_writers(g, count))


def _readers(g: Builder, count: int, after: tuple[str, ...] = ()) -> list[str]:
    """One in three reads the variable itself, one a copy, and one overwrites its input."""
    sources = [g.op(f"copy{i}", "Identity", "weight", after=after) if i % 3 == 1 else "weight" for i in range(count)]
    return [
        g.op(f"reader{i}", "HcomAllReduce" if i % 3 == 2 else "Relu", source, after=after)
        for i, source in enumerate(sources)
    ]


def writers_beside_readers(count: int) -> ModelDef:
    g = _with_a_variable()
    return g.finish("input", after=_writers(g, count) + _readers(g, count))


def writers_around_readers(count: int) -> ModelDef:
    """Unordered writers, then readers that wait for them all, then more writers that wait for all the readers."""
    g = _with_a_variable()
    written = g.op("written", "NoOp", after=_writers(g, count), outputs=0)
    read = g.op("read", "NoOp", after=_readers(g, count, (written,)), outputs=0)
    return g.finish("input", after=_writers(g, count, "later", (read,)))


def switches(count: int) -> ModelDef:
    """Each Switch lies on arm 1 of the one before, and both its arms update a variable."""
    g, last = _with_a_variable(), "input"
    for i in range(count):
        switch = g.op(f"{i}/switch", "Switch", last, g.op(f"{i}/flag", "Data"), outputs=2)
        g.op(f"{i}/leave", "AssignAdd", "weight", switch)
        stay = g.op(f"{i}/stay", "AssignAdd", "weight", f"{switch}:1")
        last = g.op(f"{i}/relu", "Relu", g.op(f"{i}/copy", "Identity", stay))
    return g.finish(last)


def branches(count: int) -> ModelDef:
    """Every other branch of a Case overwrites the temporary that it is given. The rest return it."""
    g = Builder()
    g.op("pick", "Case", g.op("index", "Data"), g.op("temporary", "Relu", g.op("input", "Data")))
    owner = g.last
    for i in range(count):
        branch = g.subgraph(owner)
        branch.finish(branch.op("sum", "HcomAllReduce", "argument") if i % 2 else "argument")
    return g.finish("pick")


def slices(count: int) -> ModelDef:
    """Unordered assignments, each to its own row of a variable."""
    g, puts = _with_a_variable(), []
    for i in range(count):
        puts.append(g.op(f"put{i}", "StridedSliceAssignD", "weight", "input"))
        for key, value in (("begin", i), ("end", i + 1), ("strides", 1)):
            g.last.attr[key].list.i.append(value)
    return g.finish("input", after=puts)


def pieces(count: int) -> ModelDef:
    """A temporary is split in place. Each piece is read, and then updated or overwritten."""
    g = Builder()
    cut = g.op("cut", "Split", g.op("temporary", "Relu", g.op("input", "Data")), outputs=count, marks=IN_PLACE)
    ends = []
    for i in range(count):
        reader = g.op(f"reader{i}", "Relu", f"{cut}:{i}")
        type_, *rest = ("AssignAdd", "input") if i % 2 else ("HcomAllReduce",)
        ends.append(g.op(f"writer{i}", type_, f"{cut}:{i}", *rest, after=[reader]))
    return g.finish("input", after=ends)


def copies_beside_races(count: int) -> ModelDef:
    """Copies that `lean` replaces by edges, and as many variables with a race."""
    g, ends = _with_a_variable(), []
    for i in range(count):
        value, variable = g.op(f"{i}/value", "Relu", "input"), g.op(f"{i}/variable", "Variable")
        ends += [g.op(f"{i}/sum", "HcomAllReduce", value), g.op(f"{i}/norm", "L2Loss", value)]
        ends += [g.op(f"{i}/step", "AssignAdd", variable, "input"), g.op(f"{i}/read", "Relu", variable)]
    return g.finish("input", after=ends)


SHAPES = {
    "loops that write one variable": loops,
    "unordered writers": writers,
    "unordered writers beside readers": writers_beside_readers,
    "unordered writers before and after readers": writers_around_readers,
    "unmerged switches": switches,
    "branches of a Case": branches,
    "slices of a variable": slices,
    "pieces of a temporary": pieces,
    "copies beside races": copies_beside_races,
}
COMMANDS = ("check", "optimize, safe", "optimize, lean", "verify")
WAIVERS = {
    "the races of some victims waived": '.waive race(_, victim) :- node(victim, {"Relu", "AssignAdd"}).',
    "the races of some writers waived": ".waive race(writer, _) :- rank(writer, i), i % 100 > 0.",
}


def waiving(waiver: str) -> str:
    return f'.import "safe.dl"\n{WAIVERS[waiver]}'


def run(folder: Path, scale: float) -> None:
    sizes = [max(2, int(size * scale)) for size in (10**3, 10**4)]
    heading(f"Many accesses to one buffer, from {sizes[0]:,} to {sizes[1]:,}", "shape", *COMMANDS)
    for title in (*SHAPES, *WAIVERS):
        _, small, large = isolated(_commands if title in SHAPES else _waived, title, [2, *sizes]).answer
        cells = {key: f"{less:.2f} to {large[key]:.2f} s, {large[key] / less:.1f}" for key, less in small.items()}
        row(title, *(cells.get(command, "") for command in COMMANDS))


def _commands(shape: str, sizes: list[int]) -> Measured:
    """The seconds of each command at each size. They leave out loading, and the first size pays for the rules."""
    tables = []
    for size in sizes:
        data, seconds = SHAPES[shape](size).SerializeToString(), {}
        graph = loads(data)
        with stopwatch() as measured:
            check(graph)
        seconds["check"] = measured.seconds
        for policy in ("lean", "safe"):
            graph = loads(data)
            with stopwatch() as measured:
                result = optimize(graph, policy)
            seconds[f"optimize, {policy}"] = measured.seconds
        with stopwatch() as measured:
            agree(f"verify on {shape}", verify(graph, result.graph), [])
        tables.append(seconds | {"verify": measured.seconds})
    return Measured(answer=tables)


def _waived(waiver: str, sizes: list[int]) -> Measured:
    tables = []
    for size in sizes:
        graph = loads(writers_beside_readers(size).SerializeToString())
        with stopwatch() as measured:
            check(graph, waiving(waiver))
        tables.append({"check": measured.seconds})
    return Measured(answer=tables)
