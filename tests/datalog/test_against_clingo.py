"""Both back ends give what clingo gives, on seeded random programs with recursion, negation and aggregates."""

import pytest

from graphlaw.datalog import aggregates, growing, joins, numpy_backend, operators, sieves, small, table
from support.datalog import compiled, database, rows_of
from support.random_programs import RandomProgram


def assert_agrees(seeds, engine, values):
    derived = 0
    for seed in seeds:
        program = RandomProgram(seed, values, subsuming=seed % 3 == 0)
        db = database(compiled("\n".join(program.ours)), engine, params={"k": program.parameter})
        found = {name: rows_of(db, name) for name in program.arity}
        assert found == program.clingo_rows(), "\n".join([f"seed {seed}", *program.ours])
        derived += sum(len(rows) for name, rows in found.items() if program.level[name])
    assert derived > 5 * len(seeds)


@pytest.mark.parametrize("engine", ["numpy", "pydatalog"])
def test_small_programs(engine):
    assert_agrees(range(80), engine, range(-1, 4))


@pytest.mark.parametrize("few", [0, 3])
@pytest.mark.parametrize("values", [range(-2, 5), [-(10**8), -5, 0, 1, 999, 10**7, 2 * 10**8]], ids=["dense", "sparse"])
def test_columns_indexes_and_planner_agree_with_tuples(monkeypatch, few, values):
    """With the thresholds lowered, small programs take the paths that large tables do."""
    for module in (aggregates, growing, operators, sieves, small, table):
        monkeypatch.setattr(module, "FEW", few)
    monkeypatch.setattr(small, "MAX_ROWS", 2 * few)
    monkeypatch.setattr(table, "MANY", few + 1)
    monkeypatch.setattr(growing, "MAX_TAIL", 4)
    monkeypatch.setattr(table, "CHUNK", 7)
    monkeypatch.setattr(table, "SCAN_RATIO", few // 2)
    monkeypatch.setattr(joins, "MAX_FAN_OUT", 1)
    for module in (joins, numpy_backend):
        monkeypatch.setattr(module, "SLICE", 2)
    monkeypatch.setattr(numpy_backend, "WORTH_PLANNING", 0)
    assert_agrees(range(100 + 50 * few, 150 + 50 * few), "numpy", values)
