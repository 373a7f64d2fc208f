"""What in a user's rules or question compiles, but cannot do what it seems to say."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from graphlaw.analysis.naming import NODE
from graphlaw.datalog.database import Database
from graphlaw.errors import RuleWarning, did_you_mean
from graphlaw.graph import Graph
from graphlaw.graph.hints import name_hint
from graphlaw.graph.tensors import SPELLINGS
from graphlaw.language import program as p
from graphlaw.language.policy import Policy
from graphlaw.language.source import Diagnostic

LOUD = ("lost-change", "redeclared-hook", "incomplete-table")
"""The compiler's warnings that every run repeats, since its result may not be what the rules' author expects."""
NAME = "name"


def tell(doubts: Iterable[str]) -> None:
    for doubt in dict.fromkeys(doubts):
        warnings.warn(doubt, RuleWarning, stacklevel=2)


@lru_cache(maxsize=16)
def about_policy(policy: Policy) -> list[str]:
    if all(source.is_shipped for source in policy.sources):
        return []
    found = [*(each for each in policy.warnings if each.code in LOUD), *misspelt_in(policy)]
    return [in_a_line(each) for each in found if not each.is_allowed]


def in_a_line(doubt: Diagnostic) -> str:
    return f"{doubt.span.citation}: {doubt.message}"


def misspelt_in(policy: Policy) -> Iterator[Diagnostic]:
    in_turn = dict.fromkeys(rule for each in policy.programs for rules in each.users_rules.values() for rule in rules)
    return misspelt([(rule.head, *rule.body) for rule in in_turn], policy.program)


def misspelt(bodies: Iterable[p.Body], program: p.Program) -> Iterator[Diagnostic]:
    """The strings that stand in the `dtype` or `format` column of a shipped relation about a node, and are none."""
    for atom, i, constant in _strings(bodies):
        relation, text = program.relations[atom.relation], str(constant.value)
        kind = relation.columns[i].name
        is_tensors = relation.span.source.is_shipped and relation.columns[0].type.base == NODE and kind in SPELLINGS
        if is_tensors and text not in SPELLINGS[kind] and not text.isdecimal():
            same = (each for each in SPELLINGS[kind] if _bare(each) == _bare(text))
            hint = did_you_mean(next(same, ""), SPELLINGS[kind]) or f"; they are spelt like '{SPELLINGS[kind][0]}'"
            yield Diagnostic(constant.span, f"GE has no {kind} '{text}'{hint}", "warning", "unknown-spelling")


def _bare(spelling: str) -> str:
    return spelling.upper().removeprefix("DT_").removeprefix("FORMAT_")


def rules_behind(programs: Iterable[p.Program], *roles: p.Role) -> list[p.Body]:
    """The rules that bear on the findings, say."""
    edited = [program for program in programs if program.users_rules]
    named = ((each, [name for name, relation in each.relations.items() if relation.role in roles]) for each in edited)
    return [body for program, names in named for body in rules_read_by(program, names)]


def rules_read_by(program: p.Program, relations: Iterable[str]) -> list[p.Body]:
    """Those that a user had a hand in."""
    own = program.users_rules
    read = sorted(own.keys() & program.read_by(relations)) if own else ()
    return [(rule.head, *rule.body) for name in read for rule in own[name]]


def unknown_names(
    bodies: Iterable[p.Body], policy: Policy, database: Database, earlier: Sequence[Graph] = ()
) -> list[str]:
    """The strings that stand for a node or a graph that is not there, nor in an `earlier` version of the graph."""
    labels = {*policy.scope.types.label_relations.values(), NAME}
    known: dict[str, set[str]] = {}
    doubts = []
    for constant, atom in {each: atom for atom, _, each in _strings(bodies) if atom.relation in labels}.items():
        relation, text = policy.program.relations[atom.relation], str(constant.value)
        if not relation.span.source.is_shipped:
            continue
        table, symbols = database.table(relation.name), database.world.symbols
        names = (text, text.rpartition("::")[2])
        if table.has_any(1, [symbols.code(text)]) or any(name in each.names for each in earlier for name in names):
            continue
        if relation.name not in known:
            known[relation.name] = {symbols.texts[code] for _, code in table}
        kind, hint = relation.columns[0].type.name.lower(), name_hint(text, known[relation.name])
        doubts.append(Diagnostic(constant.span, f"there is no {kind} named '{text}'{hint}", code="unknown-name"))
    return [in_a_line(each) for each in doubts if not each.is_allowed]


def _strings(bodies: Iterable[p.Body]) -> Iterator[tuple[p.Atom, int, p.Const]]:
    """Each string that a user wrote in a column of an atom, or compared with the variable there."""
    for body in bodies:
        literals = [literal for literal, _ in p.walk(body)]
        compared = defaultdict(list)
        for name, value in (pair for literal in literals for pair in _compared(literal)):
            compared[name].append(value)
        for atom in (each for each in literals if isinstance(each, p.Atom)):
            for i, term in enumerate(atom.arguments):
                for value in [term] if isinstance(term, p.Const) else compared.get(term.name, ()):
                    if isinstance(value.value, str) and not value.parameter and not value.span.source.is_shipped:
                        yield atom, i, value


def _compared(literal: p.Literal) -> Iterator[tuple[str, p.Const]]:
    match literal:
        case p.OneOf(variable, options):
            yield from ((variable.name, option) for option in options)
        case p.Compare("=" | "!=", p.Var(name), p.Const() as value):
            yield name, value
        case p.Compare("=" | "!=", p.Const() as value, p.Var(name)):
            yield name, value
