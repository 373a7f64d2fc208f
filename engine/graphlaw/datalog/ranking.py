"""Sorts the solutions of `rank by`, `sum x by`, `first by` and `last by`, and gives each its result."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from graphlaw.algorithms.columns import starts_of_runs
from graphlaw.datalog.keys import Mask, narrow, pack, sort_with_order
from graphlaw.datalog.sums import exact_sums
from graphlaw.datalog.symbols import Column
from graphlaw.datalog.table import Table
from graphlaw.datalog.values import Values
from graphlaw.language.program import Aggregation


def ranked(aggregation: Aggregation, solutions: Table, names: Sequence[str], values: Values) -> Table:
    """Rows of the result and the witnesses. `names` are the variables of the solutions."""
    width = 1 + len(aggregation.witnesses)
    if not solutions.size:
        return Table.of((), width)
    columns = dict(zip(names, solutions.distinct().columns, strict=True))
    keys = [scores(columns[key.variable.name], key.descending, key.on_text, values) for key in aggregation.keys]
    order, new_group, new_key = sort([columns[each.name] for each in aggregation.groups], keys)
    group_start = _run_starts(new_group)
    if aggregation.target:
        ties_end = len(order) - _run_starts(np.roll(new_key, -1)[::-1])[::-1]

        def running(terms: Column) -> Column:
            before = np.append(0, np.cumsum(terms))
            return np.subtract(before[ties_end], before[group_start])  # type: ignore[no-any-return]

        result = exact_sums(columns[aggregation.target.name][order], running)
    else:
        result = narrow(1 + _run_starts(new_key) - group_start)
    rows = Table.of_columns([result, *(columns[each.name][order] for each in aggregation.witnesses)], is_set=False)
    return (rows.where(result == 1, tuple(range(width))) if aggregation.selects else rows).distinct()


def scores(column: Column, descending: bool, on_text: bool, values: Values) -> Column:
    """Numbers that are least for the values that come first."""
    ascending = values.text_ranks(column) if on_text else column
    return ~ascending if descending else ascending


def sort(groups: Sequence[Column], keys: Sequence[Column]) -> tuple[Column, Mask, Mask]:
    """The order of at least one row, and where in that order each group, and each run of equal keys, starts."""
    packing, packed = pack([*groups, *keys])
    packed, order = sort_with_order(packed, packing.size)
    new_group = np.arange(len(order)) == 0
    for column in groups:
        new_group |= starts_of_runs(column[order])
    return order, new_group, starts_of_runs(packed)


def _run_starts(starts: Mask) -> Column:
    """For each place, where its run starts."""
    return np.maximum.accumulate(np.where(starts, np.arange(len(starts)), 0))
