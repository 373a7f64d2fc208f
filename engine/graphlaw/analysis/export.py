"""Whole relations as plain rows, for other tools."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.naming import NODE
from graphlaw.datalog.given import Value
from graphlaw.errors import GraphlawError
from graphlaw.language.program import Relation, Role
from graphlaw.language.types import Type

Rows = list[tuple[Value, ...]]

_WITH_ROWS = (Role.RELATION, Role.TABLE, Role.COMPUTED, Role.FINDING)


def knowing_all(analysis: Analysis, names: Iterable[str]) -> Analysis:
    """With those of the relations that are deprecated."""
    return analysis.knowing(" ".join(f"{name}()" for name in names))


def choose_relations(analysis: Analysis, names: Iterable[str] | None) -> list[Relation]:
    """The named relations, or else all that have rows outside a phase."""
    declared = analysis.policy.program.relations
    known = {name: each for name, each in sorted(declared.items()) if each.role in _WITH_ROWS and name.isidentifier()}
    chosen = list(dict.fromkeys(known if names is None else names))
    for name in chosen:
        if name not in declared:
            raise GraphlawError(f"the policy has no relation '{name}'{analysis.policy.scope.hint(name)}")
        if name not in known:
            raise GraphlawError(f"cannot export the {declared[name].role} '{name}', which has no rows of its own")
    return [known[name] for name in chosen]


def export(analysis: Analysis, relations: Iterable[Relation]) -> Iterator[tuple[Relation, Rows]]:
    """Each relation with its sorted rows, one at a time."""
    spelling = _Spelling(analysis)
    for relation in relations:
        table = analysis.database.table(relation.name)
        decoded = [
            map(spelling.decoder(column.type), codes.tolist())
            for column, codes in zip(relation.columns, table.columns, strict=True)
        ]
        yield relation, sorted(zip(*decoded, strict=True)) if decoded else list(table)


class _Spelling:
    """Spells values as queries do, but no two opaque values of a type alike: the later one gets a `#` appended."""

    def __init__(self, analysis: Analysis) -> None:
        self._naming = analysis.naming
        self._texts: dict[str, dict[int, str]] = {}
        self._taken: dict[str, set[str]] = {}
        # Nodes come first, so that their spelling does not depend on which relations are exported.
        spell = self.decoder(Type(NODE, NODE))
        for node in analysis.graph.nodes.tolist():
            spell(node)

    def decoder(self, type_: Type) -> Callable[[int], Value]:
        plain = self._naming.decoder(type_)
        if not type_.is_opaque:
            return plain
        return partial(
            _unique, plain, self._texts.setdefault(type_.base, {}), self._taken.setdefault(type_.base, set())
        )


def _unique(plain: Callable[[int], Value], texts: dict[int, str], taken: set[str], code: int) -> str:
    if code not in texts:
        text = str(plain(code))
        while text in taken:
            text += "#"
        texts[code] = text
        taken.add(text)
    return texts[code]
