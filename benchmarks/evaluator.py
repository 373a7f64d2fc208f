"""The evaluator against clingo, DuckDB and pyDatalog. Each is timed from facts in its input form to a result."""

from __future__ import annotations

import statistics
import tracemalloc
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.measure import Measured, agree, heading, isolated, row, stopwatch
from benchmarks.workloads import WORKLOADS


def run(_: Path, scale: float) -> None:
    heading(
        "Evaluator",
        "work",
        "size",
        "graphlaw",
        "clingo",
        "DuckDB",
        "clingo / graphlaw (without reading facts)",
        "DuckDB / graphlaw",
    )
    against_duckdb = []
    for name, size in [("types and verdicts", 10**5), *((name, 10**6) for name in WORKLOADS)]:
        size = int(size * scale)
        ours, clingo, duckdb = (isolated(engine, name, size) for engine in ENGINES)
        agree(name, ours.answer, clingo.answer, duckdb.answer)
        against_duckdb.append(duckdb.seconds / ours.seconds)
        row(
            name,
            f"{size:,}",
            ours,
            clingo,
            duckdb,
            f"{clingo.seconds / ours.seconds:.1f} ({clingo.part.seconds / ours.seconds:.1f})",
            f"{against_duckdb[-1]:.2f}",
        )
    print(f"\n- Speed against DuckDB, geometric mean: {statistics.geometric_mean(against_duckdb):.2f}")

    name, size = "types and verdicts", int(10**4 * scale)
    ours, theirs = (isolated(_graphlaw, name, size, engine) for engine in ("numpy", "pydatalog"))
    agree(name, ours.answer, theirs.answer)
    print(
        f"- {name}, {size:,}: {ours} against pyDatalog's {theirs}, {theirs.seconds / ours.seconds:,.0f} times as fast"
    )

    facts, peak = isolated(_memory, name, size := int(10**6 * scale)).answer
    print(
        f"- {name}, {size:,}: the evaluator allocates at most {peak / 1e6:.0f} MB, beside {facts / 1e6:.0f} MB of facts"
    )
    print(f"  at 8 bytes a value: {peak / facts:.1f} times")


def _digest(columns: Sequence[np.ndarray]) -> tuple[int, int]:
    """The number of rows, and a checksum that does not depend on their order."""
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15) + np.asarray(column).astype(np.uint64)
    return len(mixed), int((mixed * mixed).sum())


def _database(name: str, size: int, engine: str):
    from graphlaw.datalog.database import Settings
    from graphlaw.datalog.engines import database_class
    from graphlaw.datalog.given import GivenFacts
    from graphlaw.datalog.symbols import Symbols
    from graphlaw.datalog.table import Table
    from graphlaw.language.compiler import compile_policy
    from graphlaw.language.source import Source

    tables = {
        relation: Table.of_columns([column.astype(np.int32) for column in columns], is_set=True)
        for relation, columns in WORKLOADS[name].facts(size).items()
    }
    program = compile_policy([Source(name, WORKLOADS[name].rules)]).program
    return database_class(engine)(program, GivenFacts(tables, Symbols()), Settings())


def _graphlaw(name: str, size: int, engine: str = "numpy") -> Measured:
    database = _database(name, size, engine)
    with stopwatch() as measured:
        columns = database.table("out").columns
    measured.answer = _digest(columns)
    return measured


def _memory(name: str, size: int) -> Measured:
    facts = sum(8 * len(column) for columns in WORKLOADS[name].facts(size).values() for column in columns)
    database = _database(name, size, "numpy")
    tracemalloc.start()
    database.table("out")
    return Measured(answer=(facts, tracemalloc.get_traced_memory()[1]))


def _clingo(name: str, size: int) -> Measured:
    import clingo

    facts = "".join(
        f"{relation}({','.join(map(str, each))})."
        for relation, columns in WORKLOADS[name].facts(size).items()
        for each in np.stack(columns, axis=1).tolist()
    )
    control = clingo.Control(["--warn=none"])
    with stopwatch() as measured:
        control.add("facts", [], facts)
        control.ground([("facts", [])])
        with stopwatch() as measured.part:
            control.add("rules", [], WORKLOADS[name].clingo)
            control.ground([("rules", [])])
    arity = next(arity for relation, arity, _ in control.symbolic_atoms.signatures if relation == "out")
    found = ",".join(str(atom.symbol)[4:-1] for atom in control.symbolic_atoms.by_signature("out", arity))
    measured.answer = _digest(np.array(found.split(","), np.int64).reshape(-1, arity).T)
    return measured


def _duckdb(name: str, size: int) -> Measured:
    import duckdb

    connection = duckdb.connect(config={"threads": 1})
    connection.execute("SET enable_progress_bar = false")
    for relation, columns in WORKLOADS[name].facts(size).items():
        connection.register("given", {key: each.astype(np.int32) for key, each in zip("abcd", columns, strict=False)})
        connection.execute(f"CREATE TABLE {relation} AS SELECT * FROM given")
    with stopwatch() as measured:
        connection.execute(f"CREATE TABLE result AS {WORKLOADS[name].sql}")
    measured.answer = _digest(list(connection.execute("SELECT * FROM result").fetchnumpy().values()))
    return measured


ENGINES = (_graphlaw, _clingo, _duckdb)
