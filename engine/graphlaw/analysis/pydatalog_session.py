"""Puts relations into the pyDatalog session of the calling thread."""

from __future__ import annotations

from collections.abc import Iterable
from types import SimpleNamespace

from pyDatalog import pyDatalog, pyEngine, pyParser

from graphlaw.analysis.export import Rows
from graphlaw.language.program import Relation


def assert_relations(relations: Iterable[tuple[Relation, Rows]]) -> SimpleNamespace:
    """Replaces the facts of those predicates, and keeps the session's rules. Returns a term for each.

    Facts are built from engine objects, so that no name from a graph goes through the parser of pyDatalog.
    """
    evaluated = list(relations)  # So that a failure leaves the session as it was.
    pyDatalog.Logic(True)
    for relation, rows in evaluated:
        predicate = pyEngine.insert(pyEngine.Pred(relation.name, len(relation.columns)))
        for stale in [clause for clause in predicate.db.values() if not clause.body]:
            pyEngine.retract(stale)
        for row in rows:
            pyEngine.assert_(pyEngine.Clause(pyEngine.Literal(relation.name, list(map(pyEngine.Const, row))), []))
    return SimpleNamespace(**{relation.name: pyParser.Term(relation.name) for relation, _ in evaluated})
