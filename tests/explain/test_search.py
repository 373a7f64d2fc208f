"""Proofs and failures are right, on seeded random programs whose rows clingo gives."""

from graphlib import TopologicalSorter
from itertools import islice, product

import pytest

from graphlaw.datalog.proofs import ages
from graphlaw.datalog.proofs.prover import Prover
from graphlaw.datalog.proofs.refuter import Refuter
from graphlaw.datalog.proofs.search import Fact, Goal, Search
from graphlaw.language.program import Atom, variables_of
from support.datalog import compiled, database
from support.explain import timeline, told
from support.random_programs import RandomProgram

VALUES = range(-1, 4)


def searches(seeds, engine="numpy"):
    for seed in seeds:
        program = RandomProgram(seed, VALUES)
        db = database(compiled("\n".join(program.ours)), engine, params={"k": program.parameter})
        yield program, program.clingo_rows(), Search(db)


def holds(search, instance):
    return search.database.solve(instance.body, (), instance.rule.span, instance.bindings).size > 0


@pytest.mark.parametrize("few", [0, ages.FEW])
def test_every_row_has_a_proof_without_circles(monkeypatch, few):
    monkeypatch.setattr(ages, "FEW", few)
    recursive_steps = 0
    for _, rows, search in searches(range(few, few + 14)):
        prover, premises = Prover(search), {}
        for fact in (Fact(name, row) for name in rows for row in rows[name]):
            solution = prover.derivation(fact).solution
            assert search.fact(solution.rule.head, solution.bindings) == fact
            assert {each.name for literal in solution.body for each in variables_of(literal)} <= set(solution.bindings)
            assert holds(search, solution)
            premises[fact] = [search.fact(each, solution.bindings) for each in solution.body if isinstance(each, Atom)]
            assert all(each.row in rows[each.relation] for each in premises[fact])
            recursive_steps += len(prover.descent(fact)) - 1
        TopologicalSorter(premises).prepare()
    assert recursive_steps > 10


def test_every_rule_whose_head_fits_an_absent_row_stops_at_a_condition_that_fails():
    stops = 0
    for program, rows, search in searches(range(15)):
        for name, arity in program.arity.items():
            for row in islice((row for row in product(VALUES, repeat=arity) if row not in rows[name]), 4):
                failures = Refuter(search).failures(Goal(name, row))
                fitting = [rule for rule in search.program.rules[name] if search.unify(rule, row)]
                assert [failure.written for failure in failures] == fitting
                for failure in failures:
                    assert holds(search, failure.reached)
                    assert not holds(search, failure.reached.of(failure.condition.body))
                stops += len(failures)
    assert stops > 100


def test_both_engines_tell_the_same():
    for seed in range(2):
        program = RandomProgram(seed, VALUES)
        numpy, pydatalog = (timeline("\n".join(program.ours), engine=engine) for engine in ("numpy", "pydatalog"))
        for name in list(program.arity)[3:]:
            for fact in (name, f"{name}({', '.join('2' * program.arity[name])})"):
                assert told(numpy, fact, depth=4) == told(pydatalog, fact, depth=4)
