"""Finishes a deep recursion as one search of a graph, where its rules only follow the rows of other relations.

`reaches(b, origin) :- reaches(a, origin), edge(a, b), !blocked(b)` moves its first column along steps that do not
depend on `reaches`, and carries the second. A round costs about 8 µs however few its rows; a step of a search, 0.3 µs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphlaw.algorithms.search import Closure
from graphlaw.datalog.budget import OverBudget, blaming
from graphlaw.datalog.database import Database
from graphlaw.datalog.joins import Rows
from graphlaw.datalog.keys import is_dense, narrow, pack
from graphlaw.datalog.plan import head_task
from graphlaw.datalog.symbols import Column, Row
from graphlaw.datalog.table import FEW, Positions, Table, others, row_getter
from graphlaw.language import program as p

ROWS_PER_ROUND = 128
"""Listing this many steps takes as long as one round."""


class Move(NamedTuple):
    """A rule, parted into its one recursive atom and the rest."""

    rule: p.Rule
    atom: p.Atom
    rest: p.Body


def finish(database: Database, name: str, rounds: int, recent: Rows) -> Table | None:
    """All that follows from the recent rows; or None if that is no search, or the rounds so far do not pay for one."""
    moves = list(_moves(database.program.rules[name], name))
    width = len(moves[0].atom.arguments)
    moving = tuple(i for i in range(width) if not all(_carries(move, i) for move in moves))
    spines = [_spine(move, moving, name) for move in moves]
    if len(recent) > FEW or not moving or None in spines:
        return None
    listed = sum(database.whole(spine, move.rest).size for spine, move in zip(spines, moves, strict=True) if spine)
    if listed > ROWS_PER_ROUND * rounds:
        return None
    steps = Table.union([_steps(database, move, moving) for move in moves], 2 * len(moving))
    with blaming(moves[0].rule.span, name):
        return _search(steps, Table.of(recent, width), moving, database.limits.rows)


def _moves(rules: Sequence[p.Rule], name: str) -> Iterator[Move]:
    for rule in rules:
        if atom := next((each for each in rule.body if isinstance(each, p.Atom) and each.relation == name), None):
            yield Move(rule, atom, tuple(literal for literal in rule.body if literal is not atom))


def _uses(rule: p.Rule) -> Counter[str]:
    return Counter(variable.name for literal in (rule.head, *rule.body) for variable in p.variables_of(literal))


def _carries(move: Move, position: int) -> bool:
    before, after = move.atom.arguments[position], move.rule.head.arguments[position]
    if not isinstance(before, p.Var) or not isinstance(after, p.Var):
        return False
    return before.name == after.name and _uses(move.rule)[before.name] == 2


def _ends(move: Move, moving: Positions) -> list[p.Term]:
    return [atom.arguments[position] for atom in (move.atom, move.rule.head) for position in moving]


def _spine(move: Move, moving: Positions, name: str) -> p.Atom | None:
    """An atom that binds every variable that matters, so that there are no more steps than it has rows."""
    atoms = [literal for literal in move.rest if isinstance(literal, p.Atom)]
    if any(atom.relation == name for atom in atoms):
        return None
    uses = _uses(move.rule)
    needed = {variable.name for variable in p.variables_in(_ends(move, moving))}
    needed |= {each.name for literal in move.rest for each in p.variables_of(literal) if uses[each.name] > 1}
    return next((atom for atom in atoms if needed <= {variable.name for variable in p.variables_of(atom)}), None)


def _steps(database: Database, move: Move, moving: Positions) -> Table:
    """Rows of the moving columns before the rule, then after it."""
    task = head_task(move.rest, (), _ends(move, moving))
    return database.solve(task.body, task.outputs, move.rule.span)


def _search(steps: Table, starts: Table, moving: Positions, max_rows: int) -> Table:
    places = [
        np.concatenate([steps.columns[i], steps.columns[len(moving) + i], starts.columns[position]])
        for i, position in enumerate(moving)
    ]
    packing, vertices = pack(places)
    keys = None
    if not is_dense(packing.size, len(vertices)):
        keys, vertices = np.unique(vertices, return_inverse=True)
    sources, targets, first = np.split(vertices, [steps.size, 2 * steps.size])
    closure = Closure(int(vertices.max()) + 1, sources, targets)

    carried = others(moving, starts.width)
    by_load: dict[Row, list[int]] = {}
    for load, vertex in zip(map(row_getter(carried), starts), first.tolist(), strict=True):
        by_load.setdefault(load, []).append(vertex)
    parts: list[Table] = []
    for load, seeds in by_load.items():
        reached = closure.of(seeds).astype(np.int64)
        columns: dict[int, Column] = dict(
            zip(moving, packing.unpack(reached if keys is None else keys[reached]), strict=True)
        )
        columns |= {
            position: narrow(np.full(len(reached), value)) for position, value in zip(carried, load, strict=True)
        }
        parts.append(Table.of_columns([columns[position] for position in range(starts.width)], is_set=True))
        if sum(map(len, parts)) > max_rows:
            raise OverBudget.rows(max_rows)
    return Table.union(parts, starts.width, disjoint=True)
