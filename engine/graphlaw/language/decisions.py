"""Turns decision lists into rules. Each row gets a relation of what it matches, which the later rows negate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from string import digits

from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics, Span

MAX_ROWS = 200


def decision_rules(
    relation: p.Relation, lists: Sequence[s.Decision], tag: str, scope: Scope, diagnostics: Diagnostics
) -> Iterator[s.Clause]:
    """`lists` are all those of one relation, the strongest first. `tag` keeps the helpers of two phases apart."""

    def helper(suffix: object, columns: tuple[p.Column, ...], span: Span, doc: str) -> s.Word:
        name = f"{relation.name}/{tag}{suffix}"
        scope.relations[name] = p.Relation(name, columns, s.Role.INTERNAL, span, doc)
        return s.Word(name, span)

    if not _check(relation, lists, diagnostics):
        return
    domain = helper("for", relation.columns[:-1], relation.span, f"the cases that {relation.name} decides")
    earlier: list[s.Word] = []
    for decision in lists:
        cases = s.Call(domain, decision.head.arguments, decision.head.span)
        if decision.domain:
            yield s.Clause(decision.domain.span, "", (cases,), decision.domain)
        for row in decision.rows:
            span = row.span
            name = helper(len(earlier), relation.columns, span, f"the row of {relation.name} at {span.citation}")
            body = s.And((decision.domain or cases, *([row.condition] if row.condition else [])), span)
            yield s.Clause(span, "", (s.Call(name, (*decision.head.arguments, row.value), span),), body)

            variables = tuple(s.Word(f"column{i}", span) for i in range(len(relation.columns)))
            unmatched = (
                s.Not(s.Call(other, (*variables[:-1], s.Word("_", other.span)), other.span), other.span)
                for other in earlier
            )
            head = s.Call(s.Word(relation.name, span), variables, span)
            yield s.Clause(span, "", (head,), s.And((s.Call(name, variables, span), *unmatched), span))
            earlier.append(name)


def domain_of(row: str) -> str:
    """The helper that holds the cases of a decision list, given the helper of one of its rows."""
    return f"{row.rstrip(digits)}for"


def row_number(helper: str) -> int | None:
    """Counts from 1, through all lists of one relation. None for the helper of the cases."""
    number = helper[len(helper.rstrip(digits)) :]
    return int(number) + 1 if number else None


def _check(relation: p.Relation, lists: Sequence[s.Decision], diagnostics: Diagnostics) -> bool:
    errors, first = diagnostics.errors, lists[0].head.span
    keys = ", ".join(column.name for column in relation.columns[:-1])
    for decision in lists:
        if not relation.columns:
            diagnostics.error(decision.head.span, f"'{relation.name}' has no column to decide")
        elif len(decision.head.arguments) != len(relation.columns) - 1:
            diagnostics.error(decision.head.span, f"a decision list names all columns but the last: ({keys})")
    if not any(decision.domain for decision in lists):
        message = f"'{relation.name}' has no decision list to add to; this one needs 'for'"
        diagnostics.undeclared(first, relation.name, message)
    if sum(len(decision.rows) for decision in lists) > MAX_ROWS:
        diagnostics.error(first, f"a decision list may have at most {MAX_ROWS} rows; use a .table")
    return errors == diagnostics.errors
