"""Tells why something holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

import numpy as np

from graphlaw.analysis.naming import bind
from graphlaw.datalog.proofs.prover import Derivation
from graphlaw.datalog.proofs.refuter import Failure
from graphlaw.datalog.proofs.search import Fact, Goal, Instance
from graphlaw.datalog.proofs.written import conditions, is_intermediate, veto_conditions
from graphlaw.explain.origins import origin
from graphlaw.explain.phrases import one_line
from graphlaw.explain.reasons import Reason
from graphlaw.explain.timeline import Moment, Scene, Timeline
from graphlaw.graph.cycles import forward_dependencies
from graphlaw.language import program as p
from graphlaw.language.decisions import row_number
from graphlaw.language.program import Role

EXAMPLES = 3
LONG_RECURSION = 8
"""The middle of a longer one is skipped, unless the depth allows all of it."""

Told = set[tuple[Moment, Fact | Goal]]
"""What has been unfolded so far in one explanation."""


@dataclass
class Proofs:
    """Every method takes the number of levels that it may still unfold."""

    timeline: Timeline
    scene: Scene
    told: Told = field(default_factory=set)

    def fact(self, fact: Fact, depth: int) -> Reason:
        relation = self.scene.relations[fact.relation]
        message = self.scene.analysis.naming.text(relation.message, bind(relation.columns, fact.row))
        reason = Reason(self.scene.phrases.fact(fact), note=message)
        if relation.algorithm:
            note = f"computed by {relation.algorithm}({', '.join(relation.operands)})"
            reason = replace(reason, note=note, source=relation.span.citation)
            return self.unfold(reason, fact, depth, self._operands(fact, depth - 1))
        if not (derivation := self.scene.prover.derivation(fact)):
            return self._given(reason, fact, depth)
        rule = derivation.solution.rule
        reason = replace(reason, source=rule.span.citation)
        if relation.role is Role.TABLE:
            return replace(reason, note="table cell")
        if rule.head.relation == fact.relation and not conditions(rule.body):
            return reason
        if rule.reason:
            values = {name: (code, rule.types[name]) for name, code in derivation.solution.bindings.items()}
            reason = replace(reason, note=self.scene.analysis.naming.text(rule.reason, values))
        reason = replace(reason, rule=self.scene.phrases.rule(rule, with_cases=True))
        return self.unfold(reason, fact, depth, self._steps(fact, derivation, depth - 1))

    def unfold(self, reason: Reason, about: Fact | Goal, depth: int, children: Iterable[Reason]) -> Reason:
        """`children` is read only if they are to be shown."""
        if (self.scene.moment, about) in self.told:
            return replace(reason, omitted="repeated", rule="")
        if depth <= 0:
            return replace(reason, omitted="depth", rule="")
        self.told.add((self.scene.moment, about))
        return replace(reason, children=tuple(children))

    def premises(self, solution: Instance, depth: int, far: Fact | None = None) -> Iterator[Reason]:
        """One for each condition that was written. The premise `far` starts a recursion that is too long to show."""
        results = {each.result.name for each in solution.body if isinstance(each, p.Aggregation)}
        for literal, _ in conditions(solution.body):
            if isinstance(literal, p.Atom):
                fact = self.scene.search.fact(literal, solution.bindings)
                if self.scene.relations[fact.relation].role is not Role.INTERNAL:
                    yield self._skip_recursion(fact, depth) if fact == far else self.fact(fact, depth)
            elif isinstance(literal, p.Aggregation):
                yield (self._ranking if literal.keys else self._aggregate)(literal, solution, depth)
            elif not is_intermediate(literal) and not _names_result(literal, results):
                yield self._test(literal, solution, depth)

    def _steps(self, fact: Fact, derivation: Derivation, depth: int) -> Iterator[Reason]:
        descent = self.scene.prover.descent(fact)
        far = descent[1] if len(descent) > max(LONG_RECURSION, depth + 1) else None
        parts = (derivation.solution, *derivation.context)
        yield from dict.fromkeys(reason for part in parts for reason in self.premises(part, depth, far))
        for row in derivation.passed_over:
            if failures := self.scene.refuter.failures(row):
                note = "; ".join(dict.fromkeys(map(self._in_short, failures)))
                text = f"row {row_number(row.relation)} does not match"
                yield Reason(text, note=note, source=failures[0].written.span.citation)

    def _in_short(self, failure: Failure) -> str:
        phrases, literal = self.scene.phrases, failure.condition.literal
        text = phrases.condition(literal, failure.reached)
        if isinstance(literal, p.Atom | p.Builtin):
            return f"no {text}"
        return ", but ".join(filter(None, (f"needs {text}", phrases.values(literal, failure.reached))))

    def _skip_recursion(self, fact: Fact, depth: int) -> Reason:
        *skipped, last, _ = self.scene.prover.descent(fact)
        reason = Reason(self.scene.phrases.fact(fact), note=f"by {len(skipped):,} more steps of recursion, from")
        return self.unfold(reason, fact, depth, (self.fact(each, depth - 1) for each in [last]))

    def _given(self, reason: Reason, fact: Fact, depth: int) -> Reason:
        if not (made := origin(self.timeline, self.scene.moment, fact)):
            return reason
        if not made.action:
            return replace(reason, note=f"since phase {made.moment}")
        earlier = replace(self, scene=self.timeline.scene(made.moment))
        action = (replace(earlier.fact(each, depth - 1), phase=str(made.moment)) for each in [made.action])
        return self.unfold(replace(reason, note=f"made in phase {made.moment}"), fact, depth, action)

    def _operands(self, fact: Fact, depth: int) -> Iterator[Reason]:
        """An algorithm gives no proof, so these are the rows of its inputs that name only the fact's nodes."""
        relation = self.scene.relations[fact.relation]
        named = {(each.type.base, code) for each, code in zip(relation.columns, fact.row, strict=True)}
        for operand in dict.fromkeys(relation.operands):
            for each in self.scene.search.among(operand, named)[:EXAMPLES]:
                yield self.fact(each, depth)

    def _aggregate(self, aggregation: p.Aggregation, solution: Instance, depth: int) -> Reason:
        search, phrases = self.scene.search, self.scene.phrases
        result = solution.bindings[aggregation.result.name]
        value = phrases.value(result, solution.rule.types[aggregation.result.name])
        inner = solution.of(aggregation.body)
        outside = solution.only(aggregation.outer)
        text = f"{phrases.condition(aggregation, outside)} = {value}"
        reason = Reason(text, note=phrases.values(aggregation, outside))
        if depth <= 0:
            return replace(reason, omitted="depth")
        if aggregation.target and aggregation.function != "sum":
            examples = [search.complete(inner.given([aggregation.target.name], (result,)))]
            total = 1
        else:
            examples, total = search.some(inner, inner.unbound(inner.body), EXAMPLES)
        rows = [each for example in examples for each in self.premises(example, depth - 1)]
        more = [Reason(f"and {total - len(examples):,} more")] if total > len(examples) else []
        return replace(reason, children=(*rows, *more))

    def _ranking(self, ranking: p.Aggregation, solution: Instance, depth: int) -> Reason:
        """Shows the solution that has this result, and how many it was sorted with."""
        search, phrases = self.scene.search, self.scene.phrases
        result = "" if ranking.selects else f" = {solution.bindings[ranking.result.name]}"
        own = search.complete(solution.of(ranking.body))
        group = own.only(ranking.groups)
        size = search.solutions(group, group.unbound(group.body)).size
        keys = phrases.bindings((*(key.variable for key in ranking.keys), *ranking.groups), own)
        reason = Reason(one_line(ranking.span) + result, note=", ".join(filter(None, (keys, f"among {size:,}"))))
        if depth <= 0:
            return replace(reason, omitted="depth")
        return replace(reason, children=tuple(self.premises(own, depth - 1)))

    def _test(self, literal: p.Literal, solution: Instance, depth: int) -> Reason:
        phrases = self.scene.phrases
        if veto_conditions(literal) is not None:
            return Reason(f"not stopped by {one_line(literal.span)}", source=literal.span.citation)
        reason = Reason(phrases.condition(literal, solution), note=phrases.values(literal, solution))
        if isinstance(literal, p.Builtin):
            return self._path(reason, self.scene.search.fact(literal, solution.bindings), depth)
        return reason

    def _path(self, reason: Reason, fact: Fact, depth: int) -> Reason:
        """Names the nodes on the way, and proves each step that is no edge of the graph."""
        search, order = self.scene.search, self.scene.relations[fact.relation].follows
        nodes = search.database.tested_by(fact.relation).path(*fact.row)
        reason = replace(reason, note=self.scene.phrases.path(fact.relation, nodes))
        src, dst = forward_dependencies(self.scene.analysis.graph)
        near = np.isin(src, nodes)
        edges = set(zip(src[near].tolist(), dst[near].tolist(), strict=True))
        steps = (Fact(order, step) for step in pairwise(nodes) if order and step not in edges)
        if not (added := list(filter(search.has, steps))):
            return reason
        more = [Reason(f"and {len(added) - EXAMPLES:,} more")] if len(added) > EXAMPLES else []
        return self.unfold(reason, fact, depth, chain((self.fact(each, depth - 1) for each in added[:EXAMPLES]), more))


def _names_result(literal: p.Literal, results: set[str]) -> bool:
    """As in `n = count : ...`, which the aggregate's own line tells."""
    if not isinstance(literal, p.Compare) or literal.operator != "=":
        return False
    sides = [side.name for side in (literal.left, literal.right) if isinstance(side, p.Var)]
    return len(sides) == 2 and not results.isdisjoint(sides)
