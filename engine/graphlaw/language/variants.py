"""Tells which relations two variants of a program can share."""

from functools import lru_cache

from graphlaw.language.program import LazyRules, Program, Rule, parameters_in


@lru_cache(maxsize=256)
def differences(program: Program, base: Program) -> frozenset[str]:
    """The relations that may have other rows under `program` than under `base`."""
    if isinstance(program.rules, LazyRules) and (known := program.rules.differences) and known[0] is base:
        return known[1]
    different: set[str] = set()
    for name, stratum in program.strata.items():
        if not different.isdisjoint(program.needs[name]) or not _defined_alike(name, program, base):
            different.update(stratum)
    return frozenset(different)


def _defined_alike(name: str, program: Program, base: Program) -> bool:
    if name not in base.rules or program.needs[name] != base.needs[name]:
        return False
    if program.relations[name] is base.relations[name] and program.rules[name] == base.rules[name]:
        return True
    if _as_written(name, program) != _as_written(name, base):
        return False
    return program.relations is base.relations or _defaults(name, program) == _defaults(name, base)


def _rules(name: str, program: Program) -> list[Rule]:
    return [*program.rules[name], *(each.rule for each in program.relations[name].subsumptions)]


def _defaults(name: str, program: Program) -> list[int | str]:
    return [each.value for rule in _rules(name, program) for each in parameters_in((rule.head, *rule.body))]


def _as_written(name: str, program: Program) -> list[tuple[str, int, str]]:
    """The declaration, and each rule with its conditions, which include any vetoes."""
    parts = (program.relations[name], *(part for rule in _rules(name, program) for part in (rule, *rule.body)))
    return [(part.span.source.path, part.span.start, part.span.text) for part in parts]
