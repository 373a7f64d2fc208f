"""Hostile graphs in which many accesses meet at one buffer, or many nodes lie on the arms of many switches."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path

from benchmarks.graphs import Builder
from benchmarks.measure import Measured, agree, heading, isolated, row, stopwatch
from graphlaw import check, loads, optimize, verify
from graphlaw.graph.schema import ModelDef, OpDef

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


def _in_a_loop(body: Callable[[Builder, str, str], list[str]], entries: int = 1) -> ModelDef:
    """`body` gets the variable and the loop's value, and gives the nodes that the next iteration waits for."""
    g = _with_a_variable()
    ref = g.op("ref", "RefEnter", "weight", marks="with is_constant=true")
    merge = g.op("merge", "Merge", *(g.op(f"enter{i}", "Enter", "input") for i in range(entries)), "next")
    switch = g.op("switch", "Switch", merge, g.op("again", "LoopCond", g.op("test", "Sign", merge)), outputs=2)
    value = g.op("body", "Identity", f"{switch}:1")
    g.op("next", "NextIteration", value, after=body(g, ref, value))
    return g.finish(g.op("exit", "Exit", switch))


def steps_in_a_loop(count: int) -> ModelDef:
    """One loop, in which each step reads the variable through a copy, and adds to it."""

    def body(g: Builder, ref: str, last: str) -> list[str]:
        for i in range(count):
            change = g.op(f"{i}/change", "Neg", g.op(f"{i}/read", "Identity", ref, after=[last]))
            last = g.op(f"{i}/step", "AssignAdd", ref, change)
        return [last]

    return _in_a_loop(body)


def writers_in_a_loop(count: int) -> ModelDef:
    """One loop with copies of the variable, and then unordered writers. The next iteration waits for half of them."""

    def body(g: Builder, ref: str, value: str) -> list[str]:
        uses = [g.op(f"use{i}", "Neg", g.op(f"copy{i}", "Identity", ref, after=[value])) for i in range(count)]
        read = g.op("read", "NoOp", after=uses, outputs=0)
        return [g.op(f"step{i}", "AssignAdd", ref, value, after=[read]) for i in range(count)][::2]

    return _in_a_loop(body)


def lagging_readers(count: int) -> ModelDef:
    """One loop with a chain of writers, and then readers that the next iteration does not wait for."""

    def body(g: Builder, ref: str, last: str) -> list[str]:
        for i in range(count):
            last = g.op(f"step{i}", "AssignAdd", ref, last)
        for i in range(count):
            g.op(f"use{i}", "Neg", last)
        return [last]

    return _in_a_loop(body)


def _updates_of_pieces(g: Builder, source: str, value: str, count: int, pairs: int) -> list[str]:
    cut = g.op("cut", "Split", source, outputs=2 * pairs, marks=IN_PLACE)
    return [
        g.op(f"step{i}", "ApplyMomentum", f"{cut}:{i % pairs}", f"{cut}:{i % pairs + pairs}", value, value, value)
        for i in range(count)
    ]


def pairs_of_pieces(count: int) -> ModelDef:
    """Unordered updates, each of which takes two of the four pieces of a variable. Half take the same two."""
    g = _with_a_variable()
    return g.finish("input", after=_updates_of_pieces(g, "weight", "input", count, 2))


def pairs_of_pieces_in_a_loop(count: int) -> ModelDef:
    """Each update has two pieces of its own, and the next iteration waits for half of the updates."""
    return _in_a_loop(lambda g, ref, value: _updates_of_pieces(g, ref, value, count, count)[::2])


def _nested_arms(g: Builder, variable: str, last: str, flags: Iterable[str]) -> str:
    """Each Switch lies on arm 1 of the one before, and both its arms update the variable."""
    for i, flag in enumerate(flags):
        switch = g.op(f"{i}/switch", "Switch", last, flag, outputs=2)
        g.op(f"{i}/leave", "AssignAdd", variable, switch)
        stay = g.op(f"{i}/stay", "AssignAdd", variable, f"{switch}:1")
        last = g.op(f"{i}/relu", "Relu", g.op(f"{i}/copy", "Identity", stay))
    return last


def switches_in_a_loop(count: int, entries: int = 1) -> ModelDef:
    """Unmerged switches that go the same way in all iterations. The next iteration waits for none of their updates."""

    def body(g: Builder, ref: str, value: str) -> list[str]:
        marks = "with is_constant=true"
        flags = [g.op(f"{i}/fixed", "Enter", g.op(f"{i}/flag", "Data"), marks=marks) for i in range(count)]
        _nested_arms(g, ref, value, flags)
        return []

    return _in_a_loop(body, entries)


def _chain_of_ifs(g: Builder, last: str, flag: str, count: int) -> str:
    """Each If returns the variable, or the result of the one before. Gives a node that follows a use of each."""
    uses = []
    for i in range(count):
        last, owner = g.op(f"{i}/pick", "If", flag, last), g.last
        g.subgraph(owner).finish("argument")
        other = g.subgraph(owner)
        other.finish(other.op("weight", "Variable"))
        uses.append(g.op(f"{i}/use", "Neg", last))
    return g.op("read", "NoOp", after=uses, outputs=0)


def chained_ifs(count: int) -> ModelDef:
    g = _with_a_variable()
    return g.finish("input", after=_writers(g, count, after=(_chain_of_ifs(g, "weight", "input", count),)))


def chained_ifs_in_a_loop(count: int) -> ModelDef:
    """The same chain in a loop, with one writer."""
    return _in_a_loop(
        lambda g, ref, value: [g.op("step", "AssignAdd", ref, value, after=[_chain_of_ifs(g, ref, value, count)])]
    )


def _updating_branch(g: Builder, owner: OpDef) -> None:
    branch = g.subgraph(owner)
    branch.finish(branch.op("step", "AssignAdd", "argument", branch.op("one", "Const")))


def updating_ifs(count: int) -> ModelDef:
    """A chain of Ifs in a loop. Each returns the result of the one before, which one branch updates."""

    def body(g: Builder, last: str, value: str) -> list[str]:
        for i in range(count):
            last, owner = g.op(f"{i}/pick", "If", value, last), g.last
            g.subgraph(owner).finish("argument")
            _updating_branch(g, owner)
        return [last]

    return _in_a_loop(body)


def updating_case(count: int) -> ModelDef:
    """In a loop, each branch of a Case updates and returns the variable. The next iteration waits for no user."""

    def body(g: Builder, ref: str, value: str) -> list[str]:
        pick, owner = g.op("pick", "Case", value, ref), g.last
        for i in range(count):
            _updating_branch(g, owner)
            g.op(f"use{i}", "Neg", pick)
        return [pick]

    return _in_a_loop(body)


def wide_allreduce(count: int) -> ModelDef:
    """Unordered updates of the pieces of a variable, and then one allreduce of all pieces."""
    g = _with_a_variable()
    steps = _updates_of_pieces(g, "weight", "input", count, count)
    total = g.op("sum", "HcomAllReduce", *(f"cut:{i}" for i in range(2 * count)), outputs=2 * count, after=steps)
    return g.finish(total)


def switches_after_writers(count: int) -> ModelDef:
    """A variable with unordered writers steers many switches."""
    g = _with_a_variable()
    written = g.op("written", "NoOp", after=_writers(g, count), outputs=0)
    for i in range(count):
        switch = g.op(f"{i}/switch", "Switch", "input", "weight", outputs=2, after=[written])
        g.op(f"{i}/merge", "Merge", switch, f"{switch}:1")
    return g.finish("input")


def _clobbering_case(g: Builder, source: str, count: int) -> str:
    pick, owner = g.op("pick", "Case", "input", source), g.last
    for _ in range(count):
        branch = g.subgraph(owner)
        branch.finish(branch.op("sum", "HcomAllReduce", "argument"))
    return pick


def exits_beside_garbage(count: int) -> ModelDef:
    """A loop's value leaves by many Exits. In the body, each branch of a Case overwrites it."""
    g = _with_a_variable()
    merge = g.op("merge", "Merge", g.op("enter", "Enter", "input"), "next")
    switch = g.op("switch", "Switch", merge, g.op("again", "LoopCond", g.op("test", "Sign", merge)), outputs=2)
    g.op("next", "NextIteration", _clobbering_case(g, f"{switch}:1", count))
    return g.finish("input", after=[g.op(f"exit{i}", "Exit", switch) for i in range(count)])


def writers_after_ifs(count: int) -> ModelDef:
    """Ifs that return the variable, and then unordered writers. Half of the results are used in time."""
    g, waited, late = _with_a_variable(), [], []
    for i in range(count):
        pick, owner = g.op(f"{i}/pick", "If", "input", "weight"), g.last
        for _ in range(2):
            g.subgraph(owner).finish("argument")
        use = g.op(f"{i}/use", "Neg", pick)
        waited.append(use if i % 2 else pick)
        late.append(use)
    return g.finish("input", after=late + _writers(g, count, after=(g.op("read", "NoOp", after=waited, outputs=0),)))


def _trip(g: Builder, title: str, variable: str, value: str) -> str:
    own = g.op(f"{title}/own", "TensorMove", variable, after=[value])
    return g.op(f"{title}/back", "Assign", variable, g.op(f"{title}/put", "AssignAdd", own, value))


def writers_after_trips(count: int) -> ModelDef:
    g = _with_a_variable()
    done = g.op("done", "NoOp", after=[_trip(g, str(i), "weight", "input") for i in range(count)], outputs=0)
    return g.finish("input", after=_writers(g, count, after=(done,)))


def trips_beside_readers(count: int) -> ModelDef:
    g, last = _with_a_variable(), "input"
    for i in range(count):
        last = _trip(g, str(i), "weight", g.op(f"{i}/row", "Neg", last))
    return g.finish(last, after=[g.op(f"use{i}", "Neg", "weight") for i in range(count)])


def trips_on_arms(count: int) -> ModelDef:
    """Each Switch lies on arm 1 of the one before, with a round trip of a variable of its own."""
    g, last = _with_a_variable(), "input"
    for i in range(count):
        switch = g.op(f"{i}/switch", "Switch", last, g.op(f"{i}/flag", "Data"), outputs=2)
        g.op(f"{i}/leave", "Neg", switch)
        back = _trip(g, str(i), g.op(f"{i}/cache", "Variable"), g.op(f"{i}/row", "Neg", f"{switch}:1"))
        last = g.op(f"{i}/relu", "Relu", back)
    return g.finish(last)


def partial_merges(count: int) -> ModelDef:
    """A chain of Merges that each take two of three arms, with a round trip after each."""
    g, last = _with_a_variable(), "input"
    for i in range(count):
        switch = g.op(f"{i}/switch", "SwitchN", last, g.op(f"{i}/index", "Data"), outputs=3)
        last = _trip(g, str(i), g.op(f"{i}/cache", "Variable"), g.op(f"{i}/merge", "Merge", switch, f"{switch}:1"))
    return g.finish(last)


def switches(count: int) -> ModelDef:
    g = _with_a_variable()
    return g.finish(_nested_arms(g, "weight", "input", [g.op(f"{i}/flag", "Data") for i in range(count)]))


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


def garbage_beside_readers(count: int) -> ModelDef:
    g = Builder()
    value = g.op("value", "Relu", g.op("input", "Data"))
    ends = [g.op(f"{i}/{type_}", type_, value) for i in range(count) for type_ in ("HcomAllReduce", "Neg")]
    return g.finish("input", after=ends)


def snapshots(count: int) -> ModelDef:
    """Unmarked copies of a temporary, each of which is overwritten, beside as many readers of the temporary."""
    g, ends = Builder(), []
    value = g.op("value", "Relu", g.op("input", "Data"))
    for i in range(count):
        ends += [
            g.op(f"{i}/sum", "HcomAllReduce", g.op(f"{i}/copy", "Identity", value)),
            g.op(f"{i}/use", "Neg", value),
        ]
    return g.finish("input", after=ends)


def lookups_beside_changes(count: int) -> ModelDef:
    g, ends = Builder(), []
    table, key = g.op("table", "MutableHashTableV2"), g.op("input", "Data")
    for i in range(count):
        ends.append(g.op(f"fill{i}", "LookupTableInsertV2", table, key, key))
        ends.append(g.op(f"find{i}", "LookupTableFindV2", table, key, key))
    return g.finish(key, after=ends)


def lost_order(count: int) -> tuple[ModelDef, ModelDef]:
    def graph(ordered: bool) -> ModelDef:
        g = _with_a_variable()
        written = g.op("written", "NoOp", after=_writers(g, count), outputs=0)
        return g.finish(
            "input", after=[g.op(f"use{i}", "Neg", "weight", after=[written] * ordered) for i in range(count)]
        )

    return graph(True), graph(False)


def early_reads(count: int) -> tuple[ModelDef, ModelDef]:
    """The copies no longer wait for the step before."""
    early = steps_in_a_loop(count)
    for copy, user in pairwise(early.graph[0].op):
        if copy.name.endswith("/read"):
            user.input.append(copy.input[-1])
            copy.input[-1] = "body:-1"
    return steps_in_a_loop(count), early


def much_garbage(count: int) -> tuple[ModelDef, ModelDef]:
    """A rewrite that changes nothing, where each branch of a Case overwrites what many nodes read."""
    g = _with_a_variable()
    pick = _clobbering_case(g, g.op("temporary", "Relu", "input"), count)
    model = g.finish(pick, after=[g.op(f"use{i}", "Neg", "temporary") for i in range(count)])
    return model, model


def garbage_for_ifs(count: int) -> tuple[ModelDef, ModelDef]:
    """The same, where the readers are Ifs that take it as their condition."""
    g, readers = _with_a_variable(), []
    pick = _clobbering_case(g, g.op("temporary", "Relu", "input"), count)
    for i in range(count):
        readers.append(g.op(f"use{i}", "If", "temporary", "input"))
        g.subgraph(g.last).finish("argument")
    model = g.finish(pick, after=readers)
    return model, model


SHAPES = {
    "loops that write one variable": loops,
    "unordered writers": writers,
    "unordered writers beside readers": writers_beside_readers,
    "unordered writers before and after readers": writers_around_readers,
    "steps in one loop": steps_in_a_loop,
    "unordered writers in one loop": writers_in_a_loop,
    "unordered writers after Ifs": writers_after_ifs,
    "unordered writers after a chain of Ifs": chained_ifs,
    "a chain of Ifs in a loop": chained_ifs_in_a_loop,
    "a chain of Ifs that update, in a loop": updating_ifs,
    "unordered writers after round trips": writers_after_trips,
    "round trips beside unordered readers": trips_beside_readers,
    "unmerged switches": switches,
    "unmerged switches in a loop": switches_in_a_loop,
    "unmerged switches in a loop with two entries": partial(switches_in_a_loop, entries=2),
    "round trips on unmerged switches": trips_on_arms,
    "Merges of some arms only": partial_merges,
    "switches after unordered writers": switches_after_writers,
    "branches of a Case": branches,
    "branches of a Case that update, in a loop": updating_case,
    "Exits beside the branches of a Case": exits_beside_garbage,
    "slices of a variable": slices,
    "pieces of a temporary": pieces,
    "updates of two pieces each": pairs_of_pieces,
    "updates of two pieces each in a loop": pairs_of_pieces_in_a_loop,
    "one allreduce of many updated pieces": wide_allreduce,
    "copies beside races": copies_beside_races,
}
FAULTS = {
    "unordered writers that lose their order with readers": (lost_order, "unjudged_values"),
    "steps in one loop that read too early": (early_reads, "unjudged_values"),
    "garbage of many branches, seen by many reads": (much_garbage, "garbage_value"),
    "a chain of Ifs that is left without copies": (lambda count: (chained_ifs(count),) * 2, "unjudged_results"),
    "garbage of many branches, seen by many Ifs": (garbage_for_ifs, "garbage_value"),
}
"""Each gives a graph and a rewrite of it, beside what `verify` finds when they are large."""
SOUND_BUT_UNJUDGED = {"unjudged_results"}
"""The findings among those whose rewrite is sound, so that `verify` accepts a small one."""

ROUNDS = 2
COMMANDS = ("check", "optimize, safe", "optimize, lean", "verify")
WAIVERS = {
    "the races of some victims waived": (
        writers_beside_readers,
        '.waive race(_, victim) :- node(victim, {"Relu", "AssignAdd"}).',
    ),
    "the races of some writers waived": (
        writers_beside_readers,
        ".waive race(writer, _) :- rank(writer, i), i % 100 > 0.",
    ),
    "a few races waived by name": (
        writers_beside_readers,
        '.waive race("step0", "reader0"). .waive race("step0", "reader1"). .waive race("step1", "step0").',
    ),
    "the races of two op types waived": (
        writers_beside_readers,
        '.waive race(w, v) :- node(w, "AssignAdd"), node(v, {"Relu", "AssignAdd"}).',
    ),
    "races waived by a condition on both": (
        writers_beside_readers,
        ".waive race(w, v) :- rank(w, i), rank(v, j), i != j.",
    ),
    "the races of two op types waived, in a loop": (
        writers_in_a_loop,
        '.waive race(w, v) :- node(w, "AssignAdd"), node(v, "AssignAdd").',
    ),
    "the races between iterations of two op types waived": (
        lagging_readers,
        '.waive race_between_iterations(w, v, _, _) :- node(w, "AssignAdd"), node(v, "Neg").',
    ),
    "races between iterations waived by a condition on both": (
        lagging_readers,
        ".waive race_between_iterations(w, v, _, _) :- rank(w, i), rank(v, j), i != j.",
    ),
    "the unordered lookups of two op types waived": (
        lookups_beside_changes,
        '.waive unordered_lookup(w, v) :- node(w, "LookupTableInsertV2"), node(v, "LookupTableFindV2").',
    ),
    "a few overwritten results waived by name": (
        writers_after_ifs,
        '.waive branch_result_overwritten("step0", {"0/use", "1/use"}, _, _, _).',
    ),
    "the overwritten results of two op types waived": (
        writers_after_ifs,
        '.waive branch_result_overwritten(w, v, _, _, _) :- node(w, "AssignAdd"), node(v, "Neg").',
    ),
    "overwritten results waived by a condition on both": (
        writers_after_ifs,
        ".waive branch_result_overwritten(w, v, _, _, _) :- rank(w, i), rank(v, j), i != j.",
    ),
    "the overwritten results of a Case waived, in a loop": (
        updating_case,
        '.waive branch_result_overwritten(w, v, _, _, _) :- node(w, "AssignAdd"), node(v, "Neg").',
    ),
    "the victims of garbage waived by a condition on both": (
        garbage_beside_readers,
        ".waive overwritten_while_needed(w, v, _) :- rank(w, i), rank(v, j), i != j.",
    ),
    "unmarked snapshots waived by a condition on both": (
        snapshots,
        ".waive unmarked_snapshot(_, w, v) :- rank(w, i), rank(v, j), i != j.",
    ),
}
"""Each gives a shape, and the waivers that it is checked with."""


def waiving(waiver: str) -> str:
    return f'.import "safe.dl"\n{WAIVERS[waiver][1]}'


def run(folder: Path, scale: float) -> None:
    sizes = [max(2, int(size * scale)) for size in (10**3, 10**4)]
    heading(f"Many accesses to one buffer, from {sizes[0]:,} to {sizes[1]:,}", "shape", *COMMANDS)
    measures = dict.fromkeys(SHAPES, _commands) | dict.fromkeys(FAULTS, _faulty) | dict.fromkeys(WAIVERS, _waived)
    for title, measure in measures.items():
        _, *runs = isolated(measure, title, [2, *sizes * ROUNDS]).answer
        small, large = ({key: min(each[key] for each in runs[first::2]) for key in runs[0]} for first in (0, 1))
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


def _faulty(fault: str, sizes: list[int]) -> Measured:
    tables, (make, rule) = [], FAULTS[fault]
    for size in sizes:
        before, after = (loads(model.SerializeToString()) for model in make(size))
        with stopwatch() as measured:
            found = {finding.rule for finding in verify(before, after)}
        agree(f"verify on {fault}", bool(found - SOUND_BUT_UNJUDGED), rule not in SOUND_BUT_UNJUDGED)
        tables.append({"verify": measured.seconds})
    return Measured(answer=tables)


def _waived(waiver: str, sizes: list[int]) -> Measured:
    tables = []
    for size in sizes:
        graph = loads(WAIVERS[waiver][0](size).SerializeToString())
        with stopwatch() as measured:
            check(graph, waiving(waiver))
        tables.append({"check": measured.seconds})
    return Measured(answer=tables)
