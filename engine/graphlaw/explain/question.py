"""A fact, or any rule body, that someone asks about."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from graphlaw.datalog.proofs.search import Instance
from graphlaw.datalog.proofs.written import conditions, is_intermediate, is_lookup
from graphlaw.errors import GraphlawError
from graphlaw.language import program as p
from graphlaw.language.compiler import compile_query
from graphlaw.language.inference import Inference
from graphlaw.language.policy import Policy
from graphlaw.language.source import Diagnostics, Span


class Question(NamedTuple):
    alternatives: tuple[Instance, ...]
    """Each is the body of a rule whose head has the named variables."""
    span: Span

    @property
    def is_simple(self) -> bool:
        return len(self._written()) == 1

    @property
    def atom(self) -> p.Atom | None:
        """If the question is no more than that."""
        first = self._written()[0]
        return first if self.is_simple and isinstance(first, p.Atom) else None

    @property
    def relations(self) -> set[str]:
        return {atom.relation for atom in self._atoms()}

    @property
    def labels(self) -> Iterator[tuple[str, p.Const]]:
        """Each string that stands for a node or a graph, with the relation that it is looked up in."""
        literals = [literal for each in self.alternatives for literal, _ in p.walk(each.body)]
        sets = {each.variable.name: each.options for each in literals if isinstance(each, p.OneOf)}
        for atom in filter(is_lookup, self._atoms()):
            label = atom.arguments[1]
            yield from ((atom.relation, each) for each in (sets[label.name] if isinstance(label, p.Var) else [label]))

    def _atoms(self) -> Iterator[p.Atom]:
        return (atom for each in self.alternatives for atom, _ in p.walk(each.body) if isinstance(atom, p.Atom))

    def _written(self) -> list[p.Literal]:
        literals = (each.literal for alternative in self.alternatives for each in conditions(alternative.body))
        return [literal for literal in literals if not is_intermediate(literal)]


def compile_question(text: str, policy: Policy) -> Question:
    """The name of a relation stands for any row of it."""
    if relation := policy.scope.relations.get(text.strip()):
        text = f"{relation.name}({', '.join('_' * len(relation.columns))})"
    elif text.strip().isidentifier():
        hint = policy.scope.hint(text.strip()) or '; a fact looks like this: input_rw("relu", 0, ReadOnly)'
        raise GraphlawError(f"there is no relation '{text.strip()}'{hint}")
    query = compile_query(text, policy)
    inference = Inference(policy.scope, Diagnostics())
    for body in query.alternatives:
        inference.body(body)
    head = p.Atom("", tuple(p.Var(column.name, query.span) for column in query.columns), query.span)
    rules = (p.Rule(head, body, query.span, inference.types) for body in query.alternatives)
    return Question(tuple(Instance(rule, rule.body, {}) for rule in rules), query.span)
