"""Answers a question: a rule body, a rule file or a shipped audit."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import NamedTuple

from graphlaw.analysis.analysis import Analysis
from graphlaw.datalog.given import Value
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.language.cache import load_policy
from graphlaw.language.shipped import audits


class Answer(NamedTuple):
    relation: str
    """Empty for a rule body."""
    columns: tuple[str, ...]
    rows: list[tuple[Value, ...]]


def answer(analysis: Analysis, question: str | PathLike[str]) -> list[Answer]:
    """A file or an audit gives one answer for each of its own `.output` relations."""
    text = fspath(question).strip()
    if text in audits():
        return _outputs(analysis, audits()[text])
    if isinstance(question, PathLike) or text.endswith(".dl"):
        return _outputs(analysis, Path(text))
    if text.replace("-", "_").isidentifier():
        hint = did_you_mean(text, audits()) or "; a rule body looks like this: node(n, type)"
        raise GraphlawError(f"there is no audit named '{text}'{hint}")
    return [_solutions(analysis, text)]


def as_dicts(answers: Sequence[Answer]) -> list[dict[str, Value]]:
    """Where there are several answers, each row says under `relation` which it belongs to."""
    return [
        {**({"relation": each.relation} if len(answers) > 1 else {}), **dict(zip(each.columns, row, strict=True))}
        for each in answers
        for row in each.rows
    ]


def _solutions(analysis: Analysis, text: str) -> Answer:
    from graphlaw.language.compiler import compile_query

    query = compile_query(text, analysis.policy)
    names = tuple(column.name for column in query.columns)
    table = Table.union([analysis.database.solve(body, names, query.span) for body in query.alternatives], len(names))
    return Answer("", names, analysis.naming.rows(table.distinct(), query.columns))


def _outputs(analysis: Analysis, path: Path) -> list[Answer]:
    policy = load_policy(*(root.path for root in analysis.policy.roots), path)
    own = dict.fromkeys(each.relation for each in policy.outputs if Path(each.span.source.path).samefile(path))
    if not own:
        raise GraphlawError(f"{path}: nothing to show; mark a relation with .output")
    extended = analysis.under(policy.program, policy)
    answers = []
    for name in own:
        columns = policy.program.relations[name].columns
        rows = extended.naming.rows(extended.database.table(name), columns)
        answers.append(Answer(name, tuple(column.name for column in columns), rows))
    return answers
