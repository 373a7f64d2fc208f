"""Which relations have no rows outside a phase."""

from functools import lru_cache

from graphlaw.language import program as p
from graphlaw.language.policy import Policy
from graphlaw.language.program import Role


@lru_cache(maxsize=16)
def phase_only(policy: Policy) -> frozenset[str]:
    """The relations that can have rows only in a phase: actions, what phases report, and what follows from those."""
    in_phases = {name for each in policy.passes.values() for phase in each.phases for name in _fertile(phase.program)}
    actions = {name for name, relation in policy.program.relations.items() if relation.role is Role.ACTION}
    return frozenset((in_phases | actions) - _fertile(policy.program))


def _fertile(program: p.Program) -> set[str]:
    """The relations that some input could give a row."""
    found = {name for name, relation in program.relations.items() if relation.input is not None or relation.algorithm}

    def can_hold(rule: p.Rule) -> bool:
        return all(literal.relation in found for literal in rule.body if isinstance(literal, p.Atom))

    for stratum in dict.fromkeys(program.strata.values()):
        while new := {name for name in stratum if name not in found and any(map(can_hold, program.rules[name]))}:
            found |= new
    return found


def phases_with(relation: str, policy: Policy) -> list[str]:
    """Those in which it can have rows, as `pass.phase`."""
    phases = ((f"{each.name}.{phase.name}", phase) for each in policy.passes.values() for phase in each.phases)
    return [name for name, phase in phases if relation in _fertile(phase.program)]
