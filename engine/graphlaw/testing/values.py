"""Constants as a test writes them, where a node is its name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from graphlaw.analysis.analysis import Analysis
from graphlaw.datalog.given import Value
from graphlaw.datalog.proofs.written import is_lookup
from graphlaw.errors import did_you_mean
from graphlaw.explain.phrases import quoted
from graphlaw.graph.hints import name_hint
from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.functions import TRUTH
from graphlaw.language.source import RuleError
from graphlaw.language.types import Type


def cell_values(cell: s.Cell, type_: Type) -> Iterator[Value]:
    for each in cell.options if isinstance(cell, s.Choice) else [cell]:
        value = TRUTH.get(each.text, each.text) if isinstance(each, s.Word) else each.value
        if type_.members and value not in type_.members:
            hint = did_you_mean(str(value), type_.members)
            raise RuleError.at(each.span, f"{type_.name} has no member {value!r}{hint}")
        is_bare = isinstance(each, s.Word) and isinstance(value, str) and not type_.members
        if is_bare or isinstance(value, int) != (type_.base == "number"):
            raise RuleError.at(each.span, f"expected {'a number' if type_.base == 'number' else 'a string in quotes'}")
        yield value


def spell(value: Value, type_: Type) -> str:
    return quoted(value) if isinstance(value, str) and not type_.members else str(value)


def labelled(analysis: Analysis, relation: str) -> Mapping[str, list[int]]:
    """What each string stands for, by a relation of labels."""
    codes: dict[str, list[int]] = {}
    for code, label in analysis.database.table(relation):
        codes.setdefault(analysis.world.symbols.texts[label], []).append(code)
    return codes


def check_labels(bodies: Sequence[p.Body], analysis: Analysis) -> None:
    """Refuses the name of a node that does not exist, of which every negation would be true."""
    literals = [literal for body in bodies for literal, _ in p.walk(body)]
    sets = {each.variable.name: each.options for each in literals if isinstance(each, p.OneOf)}
    for atom in (each for each in literals if isinstance(each, p.Atom) and is_lookup(each)):
        known, written = labelled(analysis, atom.relation), atom.arguments[1]
        for label in sets[written.name] if isinstance(written, p.Var) else [written]:
            if (text := str(analysis.database.values.value(label))) not in known:
                kind = analysis.policy.program.relations[atom.relation].columns[0].type.name.lower()
                raise RuleError.at(label.span, f"there is no {kind} named {quoted(text)}{name_hint(text, known)}")
