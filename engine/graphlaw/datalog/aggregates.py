"""Folds the solutions of an aggregation's body into one result for each row of its outer variables."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from graphlaw.datalog.keys import narrow
from graphlaw.datalog.sums import exact_sum, exact_sums
from graphlaw.datalog.symbols import Column, Row
from graphlaw.datalog.table import FEW, Table
from graphlaw.datalog.values import Values
from graphlaw.language.program import Aggregation


def fold(aggregation: Aggregation, groups: Table, solutions: Table, values: Values) -> Table:
    """Rows of the outer variables, the result and the witnesses. `solutions` is laid out by `solutions_task`."""
    if max(groups.size, solutions.size) <= FEW or not solutions.size:
        return fold_rows(aggregation, groups, solutions, values)
    solutions = solutions.distinct()
    outer = groups.width
    group_of: Column = np.zeros(solutions.size, np.int32)
    if outer:
        index = groups.index(tuple(range(outer)))
        group_of = index.rows_at(index.find(solutions.columns[:outer])[0])
    if aggregation.function in ("count", "sum"):

        def add_up(terms: Column | int) -> Column:
            totals = np.zeros(groups.size, np.int64)
            np.add.at(totals, group_of, terms)
            return totals

        results = exact_sums(solutions.columns[outer], add_up) if aggregation.target else narrow(add_up(1))
        return Table.of_columns([*groups.columns, results], is_set=True)
    targets = solutions.columns[outer]
    scores = values.text_ranks(targets) if aggregation.on_text else targets
    best = np.empty(groups.size, scores.dtype)
    best[group_of] = scores
    (np.minimum if aggregation.function == "min" else np.maximum).at(best, group_of, scores)
    return solutions.where(scores == best[group_of], tuple(range(solutions.width)))


def fold_rows(aggregation: Aggregation, groups: Table, solutions: Collection[Row], values: Values) -> Table:
    outer = groups.width
    members: dict[Row, list[Row]] = {group: [] for group in groups}
    for solution in set(solutions):
        members[solution[:outer]].append(solution)
    if aggregation.function == "count":
        return Table.of([(*group, len(rows)) for group, rows in members.items()], outer + 1)
    if aggregation.function == "sum":
        return Table.of([(*group, exact_sum(row[outer] for row in rows)) for group, rows in members.items()], outer + 1)
    choose = min if aggregation.function == "min" else max
    order = values.symbols.texts.__getitem__ if aggregation.on_text else int
    best = {group: choose((row[outer] for row in rows), key=order) for group, rows in members.items() if rows}
    winners = [row for group, result in best.items() for row in members[group] if row[outer] == result]
    return Table.of(winners, outer + 1 + len(aggregation.witnesses))
