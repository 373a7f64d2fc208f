"""Lets the policies of one process share the rules that a clause was lowered to, where its names mean the same."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics, Span


@dataclass(frozen=True)
class _Lowered:
    written: tuple[s.Call, s.Clause]
    names: tuple[str, ...]
    meanings: list[object]
    rules: list[p.Rule]


@dataclass
class Reuse:
    scope: Scope
    diagnostics: Diagnostics
    _meanings: dict[str, object] = field(default_factory=dict)

    def rules(self, head: s.Call, clause: s.Clause, phase: str, lower: Callable[[], list[p.Rule]]) -> list[p.Rule]:
        """What has an error is lowered every time, so that it is reported every time."""
        slot = _slot(head.span, head.name.text, clause.span, phase)
        for last in slot[:]:
            if last.written == (head, clause) and last.meanings == self._meanings_of(last.names):
                return last.rules
        errors, rules = self.diagnostics.errors, lower()
        if errors == self.diagnostics.errors:
            names = (*_names(head, clause), *self.scope.types.label_relations.values())
            slot[:] = [_Lowered((head, clause), names, self._meanings_of(names), rules)]
        return rules

    def _meanings_of(self, names: tuple[str, ...]) -> list[object]:
        known = self._meanings
        return [self.scope.types.label_relations, *(known.get(name) or self._meaning(name) for name in names)]

    def _meaning(self, name: str) -> object:
        """All that lowering and checking can learn of a name. It is settled before any clause has that name."""
        scope, relation = self.scope, self.scope.relations.get(name)
        as_relation = relation and (relation.role, relation.columns), name in scope.broken
        as_other = scope.types.named.get(name), name in scope.types.members, scope.parameters.get(name)
        return self._meanings.setdefault(name, (*as_relation, *as_other))


@lru_cache(maxsize=1 << 13)
def _slot(*_key: Span | str) -> list[_Lowered]:
    return []


def _names(head: s.Call, clause: s.Clause) -> set[str]:
    names = set(re.findall(r"\{\s*(\w+)", clause.doc))
    nodes: list[s.Value | s.Condition | None] = [head, clause.body]
    for node in nodes:
        match node:
            case s.Word():
                names.add(node.text)
            case s.Call():
                nodes += (node.name, *node.arguments)
            case s.And() | s.Or():
                nodes += node.parts
            case s.Not():
                nodes.append(node.condition)
            case s.Comparison():
                nodes += (node.left, node.right)
            case s.Choice():
                nodes += node.options
            case s.Aggregate():
                nodes += (node.body, *node.values)
    return names
