"""Orders relations so that each is complete before anything negates, aggregates or computes from it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse
from typing import TypeVar

from graphlaw.language import program as p
from graphlaw.language.monotony import obstacle
from graphlaw.language.program import Role
from graphlaw.language.source import Diagnostics, Span

Needs = Mapping[str, Sequence[str]]
Vertex = TypeVar("Vertex")
USE_SUBSUMPTION = "; to keep the best value in a recursion, write a subsumption: r(key, a) <= r(key, b) :- a < b."


def stratify(relations: Mapping[str, p.Relation], rules: Iterable[p.Rule], diagnostics: Diagnostics) -> p.Program:
    by_head: dict[str, list[p.Rule]] = {name: [] for name in relations}
    reads = {name: dict.fromkeys(relation.host_reads) for name, relation in relations.items()}
    complete = [(name, read, relation.span) for name, relation in relations.items() for read in relation.host_reads]
    for rule in rules:
        by_head[rule.head.relation].append(rule)
        atoms, builtins, nested = _uses(rule)
        if builtins:
            atoms = {name: None for name in atoms if name not in builtins or relations[name].follows}
        reads[rule.head.relation] |= atoms
        complete += nested
    compared = [
        (name, literal)
        for name, relation in relations.items()
        for subsumption in relation.subsumptions
        for literal, _ in p.walk(subsumption.conditions)
        if isinstance(literal, p.Atom) or (isinstance(literal, p.Builtin) and relations[literal.relation].follows)
    ]
    for name, atom in compared:
        reads[name][atom.relation] = None
    needs = {name: tuple(read) for name, read in reads.items()}
    strata = {name: component for component in components(needs) for name in component}
    reported: set[str] = set()
    for name, atom in compared:
        if strata[name] is strata[atom.relation]:
            reported.add(strata[name][0])
            steps = " -> ".join([name, *_path(atom.relation, name, needs)])
            diagnostics.error(atom.span, f"what subsumes a row of '{name}' cannot depend on '{name}' itself: {steps}")
    for reader, read, span in complete:
        if strata[reader] is strata[read] and strata[read][0] not in reported:
            reported.add(strata[read][0])
            cycle = [relations[name] for name in (reader, *_path(read, reader, needs))]
            if read == relations[reader].follows:
                _report_order(cycle[1:], by_head, diagnostics)
            else:
                hint = USE_SUBSUMPTION if span in _in_extremes(by_head[reader]) else ""
                diagnostics.error(span, _cycle_in_words(cycle) + hint)
    program = p.Program(relations, {name: tuple(found) for name, found in by_head.items()}, needs, strata)
    for stratum in dict.fromkeys(strata[name] for name, relation in relations.items() if relation.subsumptions):
        if not diagnostics.errors and program.is_recursive(stratum[0]) and (found := obstacle(program, stratum)):
            effect = "so the recursion goes round by round: that can be slow, and its rows can depend on the rounds"
            diagnostics.warn(found[0], f"{found[1]}, {effect}", "slow-subsumption")
    return program


@lru_cache(maxsize=1 << 13)
def _uses(rule: p.Rule) -> tuple[dict[str, None], set[str], list[tuple[str, str, Span]]]:
    """The relations that it names, those that are built in, and the atoms that need theirs complete."""
    uses = [(each, nested) for each, nested in p.walk(rule.body) if isinstance(each, p.Atom | p.Builtin)]
    return (
        {each.relation: None for each, _ in uses},
        {each.relation for each, _ in uses if isinstance(each, p.Builtin)},
        [(rule.head.relation, each.relation, each.span) for each, nested in uses if nested and type(each) is p.Atom],
    )


def _in_extremes(rules: Iterable[p.Rule]) -> set[Span]:
    aggregates = (each for rule in rules for each, _ in p.walk(rule.body) if isinstance(each, p.Aggregation))
    return {part.span for each in aggregates if each.selects or each.function in ("min", "max") for part in each.body}


def _report_order(path: list[p.Relation], rules: Mapping[str, list[p.Rule]], diagnostics: Diagnostics) -> None:
    """`path` leads from an order to what follows it. Blames the order's rule that takes the first step."""
    literals = (literal for rule in rules[path[0].name] for literal, _ in p.walk(rule.body))
    uses = (each.span for each in literals if isinstance(each, p.Atom | p.Builtin) and each.relation == path[1].name)
    steps = " -> ".join(each.doc if each.role is Role.INTERNAL else each.name for each in path)
    message = f"the order '{path[0].name}' cannot depend on '{path[-1].name}', which follows it: {steps}"
    diagnostics.error(next(uses, path[0].span) if len(path) > 1 else path[0].span, message)


def _cycle_in_words(cycle: list[p.Relation]) -> str:
    names = [each.doc if each.role is Role.INTERNAL else each.name for each in cycle]
    steps = " -> ".join([names[0], f"!{names[1]}", *names[2:]])
    return f"'{cycle[0].name.partition('/')[0]}' depends on itself through a negation or an aggregate: {steps}"


def _path(start: str, goal: str, needs: Needs) -> list[str]:
    reached_from = {start: start}
    queue = deque([start])
    while goal not in reached_from:
        name = queue.popleft()
        for needed in needs[name]:
            if needed not in reached_from:
                reached_from[needed] = name
                queue.append(needed)
    path = [goal]
    while path[-1] != start:
        path.append(reached_from[path[-1]])
    return path[::-1]


def components(needs: Mapping[Vertex, Sequence[Vertex]]) -> Iterator[tuple[Vertex, ...]]:
    """The strongly connected components, each after those that it needs (Tarjan's algorithm, without recursion)."""
    low: dict[Vertex, int] = {}
    stack: list[Vertex] = []
    finished = len(needs)
    for root in needs:
        if root in low:
            continue
        low[root] = 0
        stack.append(root)
        trail = [(root, 0, iter(needs[root]))]
        while trail:
            name, height, rest = trail[-1]
            if (following := next(filterfalse(low.__contains__, rest), None)) is not None:
                low[following] = len(stack)
                trail.append((following, len(stack), iter(needs[following])))
                stack.append(following)
                continue
            trail.pop()
            low[name] = min([height, *map(low.__getitem__, needs[name])])
            if low[name] == height:
                yield tuple(stack[height:])
                low.update(dict.fromkeys(stack[height:], finished))
                del stack[height:]
