"""Writes vetoes and waivers into the rules that they stop, and into those that ask `waived`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from graphlaw.language import program as p
from graphlaw.language.types import NUMBER

Vetoes = Mapping[str, Sequence[p.Rule]]
"""By relation. A veto's head is the pattern that it stops."""


def by_relation(vetoes: Iterable[p.Rule]) -> Vetoes:
    grouped = defaultdict(list)
    for veto in vetoes:
        grouped[veto.head.relation].append(veto)
    return dict(grouped)


def with_vetoes(rules: Sequence[p.Rule], vetoes: Sequence[p.Rule]) -> Iterator[p.Rule]:
    """Each veto becomes one more negation in the rules that it applies to."""
    grouped = by_relation(vetoes)
    depends_on = _dependence([*rules, *vetoes]) if vetoes else lambda _veto, _relation: False
    for rule in rules:
        if asked := _asked_by(rule):
            known = [veto for name in asked for veto in grouped.get(name, ())]
            known = [veto for veto in known if not depends_on(veto, rule.head.relation)]
            rule = _with_body(rule, answered(rule.body, by_relation(known)), known)
        if own := grouped.get(rule.head.relation):
            rule = _with_body(rule, (*rule.body, *(_unless(veto, rule.head) for veto in own)), own)
        yield rule


def asked_about(body: p.Body) -> list[str]:
    return list(dict.fromkeys(literal.relation for literal, _ in p.walk(body) if isinstance(literal, p.Waived)))


@lru_cache(maxsize=1 << 13)
def _asked_by(rule: p.Rule) -> list[str]:
    return asked_about(rule.body)


def answered(body: p.Body, vetoes: Vetoes) -> p.Body:
    """With the vetoes themselves in place of each `waived`."""
    return tuple(each for literal in body for each in _answered(literal, vetoes))


def _answered(literal: p.Literal, vetoes: Vetoes) -> p.Body:
    match literal:
        case p.Negation(body=(p.Waived() as row,)):
            return tuple(_unless(veto, row) for veto in vetoes.get(row.relation, ()) if _leaves_open(veto, row))
        case p.Waived():
            spared = p.Negation((literal,), p.variables_of(literal), literal.span)
            return (replace(spared, body=_answered(spared, vetoes) or (_always(literal),)),)
        case p.Aggregation(function="class", body=(*_, p.Waived() as row)):
            return tuple(_class_of(literal, row, vetoes.get(row.relation, ())))
        case p.Negation() | p.Aggregation():
            return (replace(literal, body=answered(literal.body, vetoes) or (_always(literal),)),)
    return (literal,)


def _always(literal: p.Literal) -> p.Compare:
    true = p.Const(1, literal.span)
    return p.Compare("=", true, true, literal.span)


def _with_body(rule: p.Rule, body: p.Body, vetoes: Sequence[p.Rule]) -> p.Rule:
    digits = {each.result.name: NUMBER for each, _ in p.walk(body) if isinstance(each, p.Aggregation)}
    types = {name: type_ for each in (*vetoes, rule) for name, type_ in each.types.items()}
    return replace(rule, body=body, types=digits | types)


def _is_open(argument: p.Term) -> bool:
    return isinstance(argument, p.Var) and argument.written == "_"


def _leaves_open(veto: p.Rule, row: p.Waived) -> bool:
    """Whether the veto takes any value wherever the row has a `_`."""
    used = [*p.variables_in(veto.head.arguments), *(each for literal in veto.body for each in p.variables_of(literal))]
    uses = Counter(variable.name for variable in used)
    pairs = zip(veto.head.arguments, row.arguments, strict=True)
    return all(isinstance(pattern, p.Var) and uses[pattern.name] == 1 for pattern, each in pairs if _is_open(each))


def _unless(veto: p.Rule, row: p.Atom | p.Waived) -> p.Negation:
    pairs = [pair for pair in zip(veto.head.arguments, row.arguments, strict=True) if not _is_open(pair[1])]
    matches = (p.Compare("=", pattern, argument, pattern.span) for pattern, argument in pairs)
    outer = {variable.name: variable for variable in p.variables_of(row)}
    return p.Negation((*matches, *veto.body), tuple(outer.values()), veto.span, len(pairs))


def _class_of(asked: p.Aggregation, row: p.Waived, vetoes: Sequence[p.Rule]) -> Iterator[p.Literal]:
    """A digit for each veto says whether the row meets what that asks of the given columns alone.

    A veto that relates those to the open columns has no digit. A row that it may match has no class.
    """
    digits: list[p.Expression] = [p.Const("", asked.span)]
    for veto in vetoes:
        conditions, relates = _about_given(veto, row)
        body = (*asked.body[:-1], *_unless(replace(veto, body=conditions), row).body) or (_always(row),)
        unmet = p.Negation(body, asked.outer, veto.span, len(body) - len(conditions))
        if relates:
            yield unmet
        else:
            digit = p.Var(f"{asked.result.name}.{len(digits)}", asked.span)
            yield p.Aggregation(digit, "count", None, (unmet,), asked.outer, asked.span)
            digits.append(p.Apply("to_string", (digit,), asked.span))
    yield p.Compare("=", asked.result, p.Apply("cat", tuple(digits), asked.span), asked.span)


def _about_given(veto: p.Rule, row: p.Waived) -> tuple[p.Body, bool]:
    """Conditions of the veto that can be tested where the row has `_`s, and whether it relates those to the rest."""
    pairs = list(zip(veto.head.arguments, row.arguments, strict=True))
    given = {each.name for each in p.variables_in(pattern for pattern, argument in pairs if not _is_open(argument))}
    unknown = {each.name for each in p.variables_in(pattern for pattern, argument in pairs if _is_open(argument))}
    names = {literal: {each.name for each in p.variables_of(literal)} for literal in veto.body}
    repeats, linked = bool(given & unknown), set[p.Literal]()
    while more := {literal for literal in veto.body if (names[literal] & unknown) - given} - linked:
        linked |= more
        unknown.update(*(names[literal] for literal in more))
    relating = {literal for literal in linked if names[literal] & given}
    kept = (each for each in veto.body if each not in linked or (each in relating and isinstance(each, p.Atom)))
    return tuple(kept), repeats or bool(relating)


def _dependence(rules: Sequence[p.Rule]) -> Callable[[p.Rule, str], bool]:
    """Whether a veto depends on a relation. It then cannot be known while that is derived, but still stops its rows."""
    defining = by_relation(rules)

    @cache
    def reached_from(read: frozenset[str]) -> set[str]:
        reached, fresh = set[str](), set(read)
        while fresh:
            reached |= fresh
            fresh = {each for name in fresh for rule in defining.get(name, ()) for each in _read_by(rule)} - reached
        return reached

    return lambda veto, relation: relation in reached_from(_read_by(veto))


def _read_by(rule: p.Rule) -> frozenset[str]:
    return frozenset(each.relation for each, _ in p.walk(rule.body) if isinstance(each, p.Atom | p.Waived))
