"""Answers a question: a rule body, a rule file or a shipped audit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from operator import itemgetter
from os import PathLike, fspath
from pathlib import Path
from typing import NamedTuple

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.doubts import in_a_line, misspelt, rules_read_by, tell, unknown_names
from graphlaw.analysis.phase_only import phase_only, phases_with
from graphlaw.datalog.given import Value
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.language import program as p
from graphlaw.language.cache import load_roots
from graphlaw.language.on_demand import policy_for
from graphlaw.language.policy import Policy, Query
from graphlaw.language.shipped import audits, policy_path
from graphlaw.language.source import Source


class Answer(NamedTuple):
    relation: str
    """Empty for a rule body."""
    columns: tuple[str, ...]
    rows: list[tuple[Value, ...]]
    omitted: int = 0
    """How many rows a limit has cut off."""


Ask = Callable[[Analysis], list[Answer]]


@dataclass(frozen=True)
class Question:
    """It pickles, and needs no rule file to be answered."""

    policy: Policy
    """With the rules of the question's own file, if it has one."""
    ask: Ask
    bodies: Sequence[p.Body] = ()
    """What it asks, to be looked over by `doubts`."""

    def doubts(self, analysis: Analysis) -> list[str]:
        """Why it may have fewer rows than the asker expects."""
        policy, atoms = self.policy, (each for body in self.bodies for each, _ in p.walk(body))
        asked = list(dict.fromkeys(each.relation for each in atoms if isinstance(each, p.Atom)))
        return [
            *(_only_in_phases(name, policy) for name in asked if name in phase_only(policy)),
            *map(in_a_line, misspelt(self.bodies, policy.program)),
            *unknown_names([*self.bodies, *rules_read_by(policy.program, asked)], policy, analysis.database),
        ]

    def __call__(self, analysis: Analysis) -> list[Answer]:
        is_own = analysis.policy is self.policy
        return self.ask(analysis if is_own else analysis.under(self.policy.program, self.policy))


def answer(analysis: Analysis, question: str | PathLike[str]) -> list[Answer]:
    prepared = prepare(analysis.policy, question)
    tell(prepared.doubts(analysis))
    return prepared(analysis)


def prepare(policy: Policy, question: str | PathLike[str]) -> Question:
    """For any analysis under that policy. A file or an audit gives one answer for each of its `.output` relations."""
    text = fspath(question).strip()
    is_name = text.replace("-", "_").isidentifier()
    if is_name and text in audits():
        return _prepare_file(policy, audits()[text])
    if isinstance(question, PathLike) or text.endswith(".dl"):
        return _prepare_file(policy, Path(text))
    if is_name:
        hint = did_you_mean(text, audits()) or "; a rule body looks like this: node(n, type)"
        raise GraphlawError(f"there is no audit named '{text}'{hint}")
    from graphlaw.language.compiler import compile_query

    policy = policy_for(text, policy)
    query = compile_query(text, policy)
    return Question(policy, partial(_solutions, query), query.alternatives)


def arranged(answers: Sequence[Answer], sort: str | Iterable[str] | None, limit: int | None) -> list[Answer]:
    """Sorts by those columns, falling where one is written `-column`, and keeps the first rows of each answer."""
    keys = [sort] if isinstance(sort, str) else list(sort or ())
    known = list(dict.fromkeys(column for each in answers for column in each.columns))
    for name in (key.removeprefix("-") for key in keys):
        if answers and name not in known:
            hint = did_you_mean(name, known) or f"; there are {', '.join(known) or 'none'}"
            raise GraphlawError(f"there is no column '{name}' to sort by{hint}")
    if limit is not None and (not isinstance(limit, Integral) or limit < 0):
        raise GraphlawError(f"a limit is a number of rows, unlike {limit!r}")
    return [_arranged(each, keys, limit) for each in answers]


def _arranged(answer: Answer, keys: Sequence[str], limit: int | None) -> Answer:
    rows = answer.rows
    for key in reversed(keys):
        if (name := key.removeprefix("-")) in answer.columns:
            rows = sorted(rows, key=itemgetter(answer.columns.index(name)), reverse=key != name)
    first = rows[:limit]
    return answer._replace(rows=first, omitted=len(rows) - len(first))


def as_dicts(answers: Sequence[Answer]) -> list[dict[str, Value]]:
    """Where there are several answers, each row says under `relation` which it belongs to."""
    return [
        {**({"relation": each.relation} if len(answers) > 1 else {}), **dict(zip(each.columns, row, strict=True))}
        for each in answers
        for row in each.rows
    ]


def _prepare_file(base: Policy, name: Path) -> Question:
    path = policy_path(name)
    policy = load_roots([*base.roots, Source.read(path)])
    places = ((each.relation, Path(each.span.source.path).resolve()) for each in policy.outputs)
    own = dict.fromkeys(relation for relation, place in places if place == path.resolve())
    if not own:
        raise GraphlawError(f"{path}: nothing to show; mark a relation with .output")
    atoms = tuple(p.Atom(name, (), policy.program.relations[name].span) for name in own)
    return Question(policy, partial(_outputs, tuple(own)), [atoms])


def _only_in_phases(relation: str, policy: Policy) -> str:
    if phases := phases_with(relation, policy):
        return f"'{relation}' has rows only in a phase; ask at one of {', '.join(phases)}, as in --at {phases[0]}"
    return f"'{relation}' has rows only in a phase, and no phase of this policy derives it"


def _solutions(query: Query, analysis: Analysis) -> list[Answer]:
    names = tuple(column.name for column in query.columns)
    table = Table.union([analysis.database.solve(body, names, query.span) for body in query.alternatives], len(names))
    return [Answer("", names, analysis.naming.rows(table.distinct(), query.columns))]


def _outputs(relations: tuple[str, ...], analysis: Analysis) -> list[Answer]:
    answers = []
    for name in relations:
        columns = analysis.policy.program.relations[name].columns
        rows = analysis.naming.rows(analysis.database.table(name), columns)
        answers.append(Answer(name, tuple(column.name for column in columns), rows))
    return answers
