"""Chooses which rows a recursion with subsumption follows next, so that it seldom follows one that is subsumed later.

Round by round, a longest path improves a node once for each length of path to it, which can take quadratic time. So
the rules are first run on the keys alone, which tells which keys lead to which. A key then waits for all that lead to
it. Among keys that lead to each other, the best value goes first, as in Dijkstra's algorithm.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import Any

from graphlaw.datalog.joins import Rows
from graphlaw.datalog.sieves import BestSoFar
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import Table, key_getter
from graphlaw.language import program as p
from graphlaw.language.monotony import Flow, recursive_rules
from graphlaw.language.strata import components

Steps = tuple[str, str, Table]
"""Two relations, and rows of a key of the first followed by a key of the second that it leads to."""


def seeds_of(name: str) -> str:
    return f"{name}/seeds"


@lru_cache(maxsize=64)
def on_keys(program: p.Program, stratum: tuple[str, ...]) -> p.Program:
    """The program in which that recursion has only its keys, and starts from the rows of `seeds_of` each relation."""
    relations, rules = dict(program.relations), dict(program.rules)
    for name in stratum:
        whole = program.relations[name]
        relations[name] = p.Relation(name, tuple(whole.columns[i] for i in whole.keys), whole.role, whole.span)
        relations[seeds_of(name)] = replace(relations[name], name=seeds_of(name))
        keys = tuple(p.Var(str(i), whole.span) for i in whole.keys)
        start = p.Rule(p.Atom(name, keys, whole.span), (p.Atom(seeds_of(name), keys, whole.span),), whole.span)
        rules[name], rules[seeds_of(name)] = (start,), ()
    for rule in recursive_rules(program, stratum):
        rules[rule.head.relation] += (Flow(rule, program, stratum).on_keys(),)
    needs = {**program.needs, **dict.fromkeys(map(seeds_of, stratum), ())}
    return replace(program, relations=relations, rules=rules, needs=needs)


class Agenda:
    """Takes the rows that a round found, and gives those for the next round."""

    def __init__(self, sieves: Mapping[str, BestSoFar], relations: Mapping[str, p.Relation], steps: Iterable[Steps]):
        self._sieves = sieves
        self._kinds = {name: best[1:] for name in sieves if (best := relations[name].best)}
        """Only scores of one kind can be compared."""
        numbers = count()
        self._vertices: dict[str, dict[Any, int]] = {name: defaultdict(numbers.__next__) for name in sieves}
        sources: dict[int, list[int]] = defaultdict(list)
        for before, after, rows in steps:
            middle = len(relations[before].keys)
            source, target = key_getter(tuple(range(middle))), key_getter(tuple(range(middle, rows.width)))
            for row in rows:
                sources[self._vertices[after][target(row)]].append(self._vertices[before][source(row)])
        self._levels, self._in_cycles = _levels({vertex: sources.get(vertex, []) for vertex in range(next(numbers))})
        self._waiting: dict[Any, dict[str, list[Row]]] = {}
        self._turns: list[Any] = []

    def __call__(self, found: Mapping[str, Rows]) -> Mapping[str, Rows]:
        for name, rows in found.items():
            sieve, vertices = self._sieves[name], self._vertices[name]
            for row in rows:
                vertex = vertices.get(sieve.key(row))
                level = 0 if vertex is None else self._levels[vertex]
                turn = (level, self._kinds[name], sieve.score(row)) if vertex in self._in_cycles else (level,)
                if turn not in self._waiting:
                    self._waiting[turn] = defaultdict(list)
                    heappush(self._turns, turn)
                self._waiting[turn][name].append(row)
        while self._turns:
            due = self._waiting.pop(heappop(self._turns))
            if recent := {name: kept for name, rows in due.items() if (kept := self._sieves[name](rows))}:
                return recent
        return {}


def _levels(sources: Mapping[int, list[int]]) -> tuple[list[int], set[int]]:
    """For each vertex a level above those of its sources, unless it leads back to them; and the vertices that do."""
    levels, in_cycles = [0] * len(sources), set[int]()
    for component in components(sources):
        level = 1 + max([levels[source] for vertex in component for source in sources[vertex]], default=0)
        for vertex in component:
            levels[vertex] = level
        if len(component) > 1 or component[0] in sources[component[0]]:
            in_cycles.update(component)
    return levels, in_cycles
