"""Finds atoms that no order of a body can join, so that every row of one meets every row of the other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set

from graphlaw.datalog.proofs.written import is_lookup
from graphlaw.language import program as p


def unjoined_atoms(body: p.Body, needed: Iterable[p.Var], outer: Sequence[p.Var] = ()) -> Iterator[p.Atom]:
    """At most one atom of the body, and of each body inside it. `needed` are the variables that the body must give.

    Only a shared variable or an `=` joins: `<`, `!=` and the built-ins test each pair. An atom that shares nothing with
    the rest of the rule merely asks whether there is a row, and is left out.
    """
    uses = Counter(name for literal in body for name in _names(p.variables_of(literal)))
    uses.update(_names([*needed, *outer]))
    others = [literal for literal in body if not isinstance(literal, p.Atom)]
    named = (p.variables_of(each)[0] for each in body if isinstance(each, p.Atom) and is_lookup(each))
    constant = _with_computed(_names(named), others)
    columns = {atom: _names(p.variables_of(atom)) - constant for atom in body if isinstance(atom, p.Atom)}
    atoms = {atom: names for atom, names in columns.items() if any(uses[name] > 1 for name in names)}

    given = _names(outer)
    starts = [given] if given else list(atoms.values())
    left_over = (_not_reached(start | constant, atoms, others) for start in starts)
    yield from _fewest(left_over)[:1]

    for literal in body:
        if isinstance(literal, p.Negation):
            yield from unjoined_atoms(literal.body, (), literal.outer)
        elif isinstance(literal, p.Aggregation):
            yield from unjoined_atoms(literal.body, literal.needed, literal.outer)


def _fewest(candidates: Iterable[list[p.Atom]]) -> list[p.Atom]:
    fewest: list[p.Atom] = []
    for atoms in candidates:
        if not atoms:
            return []
        fewest = atoms if not fewest or len(atoms) < len(fewest) else fewest
    return fewest


def _not_reached(start: Set[str], atoms: dict[p.Atom, set[str]], others: Sequence[p.Literal]) -> list[p.Atom]:
    bound, waiting = set(start), list(atoms)
    while True:
        bound = _with_computed(bound, others)
        still = []
        for atom in waiting:
            if atoms[atom].isdisjoint(bound):
                still.append(atom)
            else:
                bound |= atoms[atom]
        if len(still) == len(waiting):
            return still
        waiting = still


def _with_computed(bound: set[str], literals: Sequence[p.Literal]) -> set[str]:
    while new := _names(variable for literal in literals for variable in p.binds(literal, bound) or ()) - bound:
        bound = bound | new
    return bound


def _names(variables: Iterable[p.Var]) -> set[str]:
    return {variable.name for variable in variables}
