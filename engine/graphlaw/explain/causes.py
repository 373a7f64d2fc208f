"""Follows a proof under one policy down to where another policy parts from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from graphlaw.analysis.naming import NODE
from graphlaw.datalog.proofs.search import Fact, Goal
from graphlaw.explain.failures import Failures
from graphlaw.explain.phase_choice import moments_of
from graphlaw.explain.phrases import one_line
from graphlaw.explain.proofs import Proofs, Told
from graphlaw.explain.reasons import Reason
from graphlaw.explain.timeline import Moment, Scene, Timeline
from graphlaw.language import program as p
from graphlaw.language.program import Role

MAX_STEPS = 100

Sides = tuple[Timeline, Timeline]


class Claim(NamedTuple):
    """Something that one policy derives and the other does not."""

    fact: Fact
    moment: Moment


class Parting(NamedTuple):
    own: Proofs
    other: Proofs | None
    """None if the other policy has nothing to compare."""
    trail: list[Fact]
    """The claim, then a premise of it that the other policy lacks, and so on."""


def causes(sides: Sides, claims: Sequence[Claim | None], told: Told) -> tuple[Reason, Reason]:
    """A reason for each side. If both have a claim, the one that can be followed further is."""
    partings = {i: _parting(sides[i], sides[1 - i], claim, told) for i, claim in enumerate(claims) if claim}
    side = max(reversed(partings), key=lambda i: len(partings[i].trail))
    own, other = _derived(partings[side]), _lacking(partings[side])
    return (other, own) if side else (own, other)


def _parting(own: Timeline, other: Timeline, claim: Claim, told: Told) -> Parting:
    scene, trail = own.scene(claim.moment), [claim.fact]
    if not _is_comparable(claim.fact, scene, other):
        return Parting(Proofs(own, scene, told), None, trail)
    counterpart = other.scene(_counterpart(claim, other))
    while len(trail) < MAX_STEPS and (premise := _lacking_premise(trail[-1], scene, counterpart, other)):
        trail.append(premise)
    return Parting(Proofs(own, scene, told), Proofs(other, counterpart, told), trail)


def _counterpart(claim: Claim, other: Timeline) -> Moment:
    """The same run of the same phase, or else the one with most of that name."""

    def likeness(moment: Moment) -> tuple[bool, ...]:
        own = claim.moment
        same_pass = moment.name.partition(".")[0] == own.name.partition(".")[0]
        return same_pass, moment.name == own.name, moment.run == own.run

    return max(moments_of(other, [claim.fact.relation]), key=likeness) if claim.moment.stage else other.start


def _lacking_premise(fact: Fact, scene: Scene, counterpart: Scene, other: Timeline) -> Fact | None:
    """Only where the other policy has the same rule, wherever it stands: otherwise it is the rule that differs."""
    derivation = scene.prover.derivation(fact)
    texts = {one_line(rule.span) for rule in counterpart.moment.program.rules[fact.relation]}
    if not derivation or one_line(derivation.solution.rule.span) not in texts:
        return None
    for part in (derivation.solution, *derivation.context):
        for atom in (each for each in part.body if isinstance(each, p.Atom)):
            premise = scene.search.fact(atom, part.bindings)
            if _is_comparable(premise, scene, other) and not counterpart.search.has(premise):
                return premise
    return None


def _is_comparable(fact: Fact, scene: Scene, other: Timeline) -> bool:
    """A node that a pass adds has a number that means something else under the other policy."""
    relation = scene.relations[fact.relation]
    return (
        relation.role is not Role.INTERNAL
        and other.declares(relation)
        and all(_is_shared(code, each, scene, other) for code, each in zip(fact.row, relation.columns, strict=True))
    )


def _is_shared(code: int, column: p.Column, scene: Scene, other: Timeline) -> bool:
    if column.type.is_opaque and code < 0:
        name, arguments = scene.analysis.world.symbols.constructed(code)
        parts = zip(arguments, scene.relations[name].columns, strict=False)
        return other.declares(scene.relations[name]) and all(_is_shared(*part, scene, other) for part in parts)
    return column.type.base != NODE or code < len(other.start.graph.ops)


def _derived(parting: Parting) -> Reason:
    claim, *premises = parting.trail
    reason = parting.own.fact(parting.trail[-1], 1)
    if premises:
        reason = replace(parting.own.fact(claim, 0), omitted="", children=(reason,))
    is_finding = parting.own.scene.relations[claim.relation].role is Role.FINDING
    return replace(reason, note="" if is_finding else reason.note, phase=str(parting.own.scene.moment))


def _lacking(parting: Parting) -> Reason:
    if not parting.other:
        text = parting.own.scene.phrases.fact(parting.trail[0])
        return Reason(text, holds=False, note="this policy has no such relation or node")
    reason = Failures(parting.other).absent(Goal(*parting.trail[-1]), 1)
    return replace(reason, phase=str(parting.other.scene.moment))
