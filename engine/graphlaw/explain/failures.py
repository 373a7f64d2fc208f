"""Tells why something does not hold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import groupby

from graphlaw.datalog.proofs.refuter import Failure
from graphlaw.datalog.proofs.search import Fact, Goal, Instance
from graphlaw.datalog.proofs.written import excludes_set, helper_atom, is_intermediate, veto_conditions
from graphlaw.explain.phrases import one_line, quoted
from graphlaw.explain.proofs import EXAMPLES, Proofs
from graphlaw.explain.reasons import Reason
from graphlaw.explain.timeline import Scene
from graphlaw.graph.hints import name_hint
from graphlaw.language import program as p
from graphlaw.language.decisions import row_number
from graphlaw.language.program import Role

MAX_OPTIONS = 4
MAX_COMPARED = 1000
LIKENESS = 0.8
DETOUR = 2
"""A side issue is unfolded this many levels less: a rule that came nowhere near, or the proof of what is negated."""


class Failures:
    """Every method takes the number of levels that it may still unfold."""

    def __init__(self, proofs: Proofs) -> None:
        self._proofs = proofs
        self._scene = proofs.scene
        self._search = proofs.scene.search
        self._phrases = proofs.scene.phrases

    def stop(self, failure: Failure, depth: int, asked: Sequence[int | None]) -> Reason:
        """The failed condition, with the values that led to it, unless it or the row asked for shows them."""
        reason, reached = self._condition(failure, depth), failure.reached
        if reason.holds:
            return reason
        given = (term for term, code in zip(reached.rule.head.arguments, asked, strict=False) if code is not None)
        shown = {each.name for each in (*p.variables_in(given), *p.variables_of(failure.condition.literal))}
        variables = (each for literal in reached.body for each in p.variables_of(literal))
        values = self._phrases.bindings(
            (each for each in variables if each.written and each.name not in shown), reached
        )
        others = f"the first of {failure.cases:,} cases, which all fail" if failure.cases > 1 else ""
        return replace(reason, note="; ".join(filter(None, (reason.note, values and f"where {values}", others))))

    def leads_close(self, failure: Failure) -> bool:
        """Whether some rule for the failed atom nearly fired."""
        refuter = self._scene.refuter
        return any(refuter.is_close(each) for goal in self._goals(failure) for each in refuter.failures(goal))

    def absent(self, goal: Goal, depth: int) -> Reason:
        relation = self._scene.relations[goal.relation]
        reason = Reason(self._phrases.fact(goal), holds=False)
        if subsumed := self._scene.refuter.subsumed(goal):
            return self._proofs.unfold(reason, goal, max(depth, 1), self._subsumed(*subsumed, depth - 1))
        if failures := self._scene.refuter.failures(goal):
            return self._proofs.unfold(reason, goal, depth, self._attempts(goal, failures, depth - 1))
        if relation.algorithm:
            note = f"not computed by {relation.algorithm}({', '.join(relation.operands)})"
            reason = replace(reason, note=note, source=relation.span.citation)
        elif relation.input is None and relation.role is not Role.TABLE:
            reason = replace(reason, note="no rule or fact gives it", source=relation.span.citation)
        instead = list(self._instead(goal))
        return self._proofs.unfold(reason, goal, 1, instead) if instead else reason

    def _subsumed(self, subsumption: p.Subsumption, solution: Instance, depth: int) -> Iterator[Reason]:
        rule = subsumption.rule
        weaker = self._phrases.fact(self._search.fact(rule.head, solution.bindings))
        written = solution.of(tuple(each for each in solution.body if each.span != rule.span))
        premises = tuple(self._proofs.premises(written, depth))
        yield Reason(f"{weaker} is subsumed", source=rule.span.citation, rule=one_line(rule.span), children=premises)

    def _attempts(self, goal: Goal, failures: Sequence[Failure], depth: int) -> Iterator[Reason]:
        yield from self._instead(goal)
        depths = shared_out(depth, list(map(self._scene.refuter.is_close, failures)))
        for span, group in groupby(zip(failures, depths, strict=True), key=lambda pair: pair[0].written.span):
            alternatives = list(group)
            stops: dict[str, Reason] = {}
            for stop in (self.stop(*pair, goal.row) for pair in alternatives):
                stops.setdefault(stop.text, stop)
            rule = self._phrases.rule(alternatives[0][0].written)
            yield Reason("", holds=False, source=span.citation, rule=rule, children=tuple(stops.values()))

    def _instead(self, goal: Goal) -> Iterator[Reason]:
        relation = self._scene.relations[goal.relation]
        if relation.role is Role.ACTION:
            return
        facts, total = self._scene.refuter.nearest(goal, EXAMPLES)
        given = (column for column, code in zip(relation.columns, goal.row, strict=True) if code is not None)
        if total > 1 and not any(column.type.is_opaque for column in given):
            facts = self._misspelt(goal)
            total = len(facts)
        for fact in facts:
            source = self._proofs.fact(fact, 0).source
            yield Reason(self._phrases.fact(fact), note="holds instead", source=source)
        if total > len(facts):
            yield Reason(f"and {total - len(facts):,} more")

    def _misspelt(self, goal: Goal) -> list[Fact]:
        """Among rows that are about none of the goal's nodes, only one with nearly the same text is of interest."""
        texts, columns = self._scene.analysis.world.symbols.texts, self._scene.relations[goal.relation].columns
        wanted, by_text = "", {}
        for fact in self._scene.refuter.nearest(goal, MAX_COMPARED)[0]:
            for column, asked, code in zip(columns, goal.row, fact.row, strict=True):
                if asked is not None and asked != code and column.type.base == "symbol":
                    wanted, by_text[texts[code].lower()] = texts[asked].lower(), fact
        return [by_text[text] for text in get_close_matches(wanted, by_text, 1, LIKENESS)]

    def _condition(self, failure: Failure, depth: int) -> Reason:
        literal, reached = failure.condition.literal, failure.reached
        if not self._search.holds(lookups := reached.of(failure.condition.lookups)):
            return Reason(self._phrases.condition(literal, reached), holds=False, note=self._unknown_label(lookups))
        match literal:
            case p.Atom():
                return self._atom(literal, failure, depth)
            case p.Negation() if not excludes_set(literal):
                return self._negation(literal, reached, depth)
            case p.Aggregation():
                return (self._ranking if literal.keys else self._aggregate)(literal, reached, depth)
            case p.Builtin():
                a, b = self._search.fact(literal, self._search.complete(lookups).bindings).row
                order = self._search.database.tested_by(literal.relation)
                back = self._phrases.path(literal.relation, order.path(b, a))
                note = f"it is the other way round: {back}" if back else "neither waits for the other"
                return Reason(self._phrases.condition(literal, reached), holds=False, note=note)
            case p.Compare(left=p.Var(name)) if is_intermediate(literal):
                return self._expression(literal, name, reached)
        return Reason(self._phrases.condition(literal, reached), False, self._phrases.values(literal, reached))

    def _expression(self, naming: p.Compare, name: str, reached: Instance) -> Reason:
        """One that stands in an atom, where it has no value or another than the atom needs."""
        text = one_line(naming.span)
        note = self._phrases.bindings(p.variables_in([naming.right]), reached)
        if name not in reached.bindings:
            return Reason(text, holds=False, note=", and ".join(filter(None, ("it has no value", note))))
        wanted = self._phrases.value(reached.bindings[name], reached.rule.types[name])
        return Reason(f"{text} = {wanted}", holds=False, note=note)

    def _aggregate(self, aggregation: p.Aggregation, reached: Instance, depth: int) -> Reason:
        """It has no solutions, or else another result or witness than the one wanted."""
        free = reached.only(aggregation.outer).of((aggregation,))
        reason = Reason(self._phrases.condition(aggregation, free), holds=False)
        if not self._search.holds(free):
            return replace(reason, note="there is nothing to take it of")
        wanted = self._phrases.bindings((aggregation.result, *aggregation.witnesses), reached)
        [actual] = self._proofs.premises(self._search.complete(free), max(depth, 1))
        return replace(reason, note=f"it would need: {wanted}", children=(replace(actual, note="holds instead"),))

    def _ranking(self, ranking: p.Aggregation, reached: Instance, depth: int) -> Reason:
        """The values are no solution of its body, or have another result, or another solution comes first."""
        reason = Reason(one_line(ranking.span), holds=False)
        inner = reached.only(each for each in ranking.witnesses if each.name in reached.bindings).of(ranking.body)
        if failure := self._scene.refuter.failure(inner):
            return replace(reason, children=(self._condition(failure, depth - 1),))
        if ranking.selects:
            inner = self._search.complete(inner).only(ranking.groups)
        [actual] = self._proofs.premises(self._search.complete(inner.of((ranking,))), max(depth, 1))
        return replace(reason, children=(replace(actual, note=f"holds instead: {actual.note}"),))

    def _atom(self, atom: p.Atom, failure: Failure, depth: int) -> Reason:
        reason = Reason(self._phrases.condition(atom, failure.reached), holds=False)
        goals = self._goals(failure)
        if len(goals) == 1:
            return replace(self.absent(goals[0], depth), text=reason.text)
        if not any(map(self._scene.refuter.failures, goals)):
            return replace(reason, children=tuple(dict.fromkeys(row for each in goals for row in self._instead(each))))
        if depth <= 0:
            return replace(reason, omitted="depth")
        return replace(reason, children=tuple(self.absent(goal, depth - 1) for goal in goals))

    def _goals(self, failure: Failure) -> list[Goal]:
        """What a failed atom asks for: one goal for each option of its sets, or none if that cannot be told."""
        atom, lookups = failure.condition.literal, failure.reached.of(failure.condition.lookups)
        if not isinstance(atom, p.Atom) or helper_atom(atom, self._search.program):
            return []
        options, total = self._search.some(lookups, lookups.unbound(lookups.body), MAX_OPTIONS)
        goals = list(dict.fromkeys(self._search.goal(atom, option.bindings) for option in options))
        # A goal says less than an atom that repeats a variable, so it may have rows.
        return [] if total > len(options) or any(map(self._search.has, goals)) else goals

    def _unknown_label(self, lookups: Instance) -> str:
        for lookup in lookups.body:
            match lookup:
                case p.Atom(relation, (_, p.Const() as label)) if not self._search.holds(lookups.of((lookup,))):
                    return unknown_label(self._scene, relation, str(self._search.database.values.value(label)))
        return "nothing has those names"

    def _negation(self, negation: p.Negation, reached: Instance, depth: int) -> Reason:
        solution = self._search.complete(reached.of(negation.body))
        if row := helper_atom(negation, self._search.program):
            winner = self._search.fact(row, solution.bindings)
            reason = Reason(f"this row matches, but row {row_number(row.relation)} comes first")
            return replace(reason, children=(self._proofs.fact(winner, depth),))
        if (conditions := veto_conditions(negation)) is not None:
            reason = Reason(f"stopped by {one_line(negation.span)}", source=negation.span.citation)
            solution = solution.of(conditions)
        else:
            text, note = self._phrases.condition(negation, reached), self._phrases.values(negation, reached)
            reason = Reason(text, holds=False, note=note)
        return replace(reason, children=tuple(self._proofs.premises(solution, max(depth - DETOUR, min(depth, 1)))))


def shared_out(depth: int, are_close: Sequence[bool]) -> list[int]:
    """The depth for each of several attempts."""
    return [depth if is_close or not any(are_close) else depth - DETOUR for is_close in are_close]


def unknown_label(scene: Scene, relation: str, label: str) -> str:
    """What to say of a string that stands for no node, or no graph."""
    texts = scene.analysis.world.symbols.texts
    known = (texts[code] for _, code in scene.analysis.database.table(relation))
    kind = scene.relations[relation].columns[0].type.name.lower()
    return f"there is no {kind} named {quoted(label)}{name_hint(label, known)}"
