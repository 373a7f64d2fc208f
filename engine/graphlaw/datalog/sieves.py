"""Drops the rows that other rows subsume."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graphlaw.algorithms.columns import starts_of_runs
from graphlaw.datalog.budget import blaming
from graphlaw.datalog.joins import Operation, Rows
from graphlaw.datalog.ranking import scores, sort
from graphlaw.datalog.symbols import Row
from graphlaw.datalog.table import FEW, Table, key_getter
from graphlaw.datalog.values import Values
from graphlaw.language import program as p
from graphlaw.language.source import RuleError


class BestSoFar:
    """For a relation that keeps the best value for each key, while its recursion runs."""

    def __init__(self, relation: p.Relation, values: Values) -> None:
        assert relation.best
        self.key = key_getter(relation.keys)
        self.score = _scorer(relation.best, values.symbols.texts)
        self._relation = relation
        self._values = values
        self._best: dict[Any, Any] = {}

    def __call__(self, rows: Rows) -> Rows:
        """Those that no row so far beats."""
        if len(rows) > FEW:
            rows = best_rows(self._relation, Table.of(rows, len(self._relation.columns)), self._values)
        best, kept = self._best, []
        for row in rows:
            key, score = self.key(row), self.score(row)
            if score <= best.get(key, score):
                best[key] = score
                kept.append((row, key, score))
        return {row for row, key, score in kept if score == best[key]}


def _scorer(best: p.Best, texts: Sequence[str]) -> Callable[[Row], Any]:
    """The better the value, the lower the score."""
    position, greatest, on_text = best
    if not on_text:
        return (lambda row: -row[position]) if greatest else lambda row: row[position]
    if greatest:
        return lambda row: (*(-ord(letter) for letter in texts[row[position]]), 1)
    return lambda row: texts[row[position]]


def best_rows(relation: p.Relation, rows: Table, values: Values) -> Table:
    assert relation.best
    if not rows.size:
        return rows
    position, greatest, on_text = relation.best
    keys = [rows.columns[i] for i in relation.keys]
    order, new_key, new_value = sort(keys, [scores(rows.columns[position], greatest, on_text, values)])
    run = np.cumsum(new_value) - 1
    wins = np.empty(rows.size, np.bool_)
    wins[order] = new_key[starts_of_runs(run)][run]
    return rows.where(wins, tuple(range(rows.width)))


def unsubsumed(relation: p.Relation, finders: Sequence[Operation], rows: Rows) -> Rows:
    """For any other relation. Each of its subsumptions has a finder, which gives those of some rows that it drops."""
    kept = set(rows)
    for subsumption, find in zip(relation.subsumptions, finders, strict=True):
        with blaming(subsumption.rule.span, relation.name):
            kept.difference_update(find(rows))
    return kept


def check_survivors(relation: p.Relation, rows: Table, kept: Table) -> None:
    """Only rows with the same keys are compared, so if none of them is left, they subsume each other in a circle."""
    if kept.project(relation.keys).distinct().size < rows.project(relation.keys).distinct().size:
        message = f"rows of '{relation.name}' subsume each other, so none of them is left; say which one wins"
        raise RuleError.at(relation.subsumptions[-1].rule.span, message)
