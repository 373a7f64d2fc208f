"""Holds graphlaw to the two judges, on a batch of random graphs at a time."""

from collections import Counter, defaultdict
from typing import NamedTuple

import graphlaw
from support.batches import Batch
from support.executor import differences
from support.identity_pass import deleted_by_ge
from support.mutations import edited
from support.needless import ALLOWED, kind_of, needless
from support.operators import COPIES
from support.oracle import faults, hazards, races, violations
from support.plain_graph import Malformed, read_plain

QUESTIONS = ("sound", "run", "verify", "settle", "check", "needless")
LAYOUT_WORDS = ("continuous", "block", "layout")
"""An error with one of these in its name is about something that the judges do not know."""
BEYOND_REPAIR = "constant_overwritten"


class Failure(NamedTuple):
    kind: str
    details: list
    before: object
    after: object = None


class Trial:
    def __init__(self, policy="safe", passes=None, questions=QUESTIONS, schedules=2):
        self.policy, self.passes, self.questions, self.schedules = policy, passes, questions, schedules
        self.totals = Counter()

    def optimize(self, graph):
        return graphlaw.optimize(graph, self.policy, self.passes)

    def apart(self, judge, sketches):
        """The failures that `judge` finds. A batch that graphlaw refuses is halved until one graph is to blame."""
        totals = self.totals.copy()
        try:
            return list(judge(Batch(sketches)))
        except graphlaw.GraphlawError as error:
            self.totals = totals
            if len(sketches) == 1:
                return [Failure("refused", [str(error)], sketches[0])]
            return self.apart(judge, sketches[: len(sketches) // 2]) + self.apart(judge, sketches[len(sketches) // 2 :])

    def rewrites(self, batch):
        """Judges what the policy makes of each graph, and what `check` says of it before and after."""
        result = self.optimize(batch.graph)
        models, parts = list(map(read_plain, batch.sketches)), batch.parts(result.graph)
        self.totals.update(graphs=len(models), nodes=sum(len(model.nodes) for model in models))
        self.totals.update({"copies before": _copies(batch.sketches), "copies after": _copies(parts)})
        if "verify" in self.questions:
            yield from _each(batch, parts, "verify rejects", graphlaw.verify(batch.graph, result.graph, self.policy))
        if "settle" in self.questions:
            yield from _each(batch, parts, "does not settle", self.optimize(result.graph).actions)
        checks = [graphlaw.check(batch.graph, self.policy), result.unrepaired] if "check" in self.questions else []
        checks = [batch.sort(findings) for findings in checks]
        for number, (before, part) in enumerate(zip(models, parts, strict=True)):
            try:
                after = read_plain(part)
            except Malformed as fault:
                yield Failure("unsound", [str(fault)], before.sketch, part)
                continue
            answers = [*self.judge(before, after)]
            if any(kind == "unsound" and details for kind, details in answers):
                # No copy gives a private constant to one that writes a RefMerge of it. `optimize` must say so.
                left = [each.message for each in batch.sort(result.unrepaired)[number] if each.rule == BEYOND_REPAIR]
                if left and any("RefMerge" in node.does.type for node in after.nodes.values()):
                    answers = [("beyond repair, and reported", left)]
            for model, findings, when in zip((before, after), checks, ("", " in the result"), strict=False):
                answers += [(kind + when, details) for kind, details in judge_check(model, findings[number])]
            yield from (Failure(kind, details, before.sketch, part) for kind, details in answers if details)

    def judge(self, before, after):
        wrong = lost = []
        if "sound" in self.questions:
            yield "unsound", (wrong := violations(before, after))
            if not wrong and deleted_by_ge(after):
                yield "unsound once GE has deleted copies", (lost := violations(before, after, identity_pass=True))
        if "run" in self.questions and not races(before):
            self.totals["executed"] += 1
            yield "wrong data", (changed := differences(before, after, self.schedules, identity_pass=True))
            if "sound" in self.questions and not (wrong or lost):
                yield "the judges disagree", changed
        if "check" in self.questions:
            yield "hazard left", hazards(after)
            yield "gains a race", [] if races(before) else [f"{writer} with {other}" for writer, other in races(after)]
        if "needless" in self.questions and not wrong:
            yield from self.judge_copies(before, after)

    def judge_copies(self, before, after):
        kinds = defaultdict(list)
        for key in needless(before, after):
            kinds[kind_of(key, before, after)].append(key)
        for kind, keys in kinds.items():
            if kind in ALLOWED:
                self.totals[f"allowed: {kind}"] += len(keys)
            else:
                self.totals.update({"needless copies": len(keys), f"needless {kind}": len(keys)})
                yield f"needless {kind}", keys

    def edits(self, batch, each, seed):
        """Judges `verify` on `each` random edits of every result or, in turn, of every graph that needs no repair."""
        models = list(map(read_plain, batch.sketches))
        starts = batch.parts(self.optimize(batch.graph).graph)
        self.totals["graphs"] += len(models)
        for turn in range(each):
            sources = [
                model.sketch if turn % 2 and not faults(model) else start
                for model, start in zip(models, starts, strict=True)
            ]
            mutants = [
                edited(one, f"{seed} {turn} {i}", edits=1 + (i + turn) % 3 // 2) for i, one in enumerate(sources)
            ]
            verdicts = batch.sort(graphlaw.verify(batch.graph, Batch(mutants).graph, self.policy))
            for before, mutant, source, findings in zip(models, mutants, sources, verdicts, strict=False):
                if mutant is not source:
                    for kind, details in self.judge_edit(before, read_plain(mutant), findings):
                        yield Failure(kind, details, before.sketch, mutant)

    def judge_edit(self, before, after, findings):
        wrong = violations(before, after)
        changed = [] if races(before) else differences(before, after, self.schedules)
        self.totals.update({"edits": 1, "unsound edits": bool(wrong), "edits with wrong data": bool(changed)})
        if changed and not findings:
            yield "verify accepts wrong data", changed
        if wrong and not findings:
            yield "verify accepts an unsound edit", wrong
        if findings and not wrong:
            yield "verify rejects a sound edit", [finding.message for finding in findings]
        if changed and not wrong:
            yield "the judges disagree", changed


def judge_check(model, findings):
    """An all-gather's overwrite and a hazard deserve a warning at least; any other fault, and a race, an error."""
    gathers = tuple(f"clobbered by {key}:" for key, node in model.nodes.items() if node.does.type == "HcomAllGather")
    wrong = faults(model)
    grave = [fault for fault in wrong if not fault.partition(" can see ")[2].startswith(gathers)]
    grave += [f"race: {writer} with {other}" for writer, other in races(model)]
    slight = wrong + hazards(model)
    errors = [each for each in findings if each.severity == "error" and not any(w in each.rule for w in LAYOUT_WORDS)]
    if grave and not errors:
        yield "check misses an error", grave
    elif slight and all(finding.severity == "note" for finding in findings):
        yield "check misses a warning", slight
    elif errors and not (grave or slight):
        yield f"check gives a false error ({errors[0].rule})", [error.message for error in errors]


def _each(batch, parts, kind, items):
    for before, after, found in zip(batch.sketches, parts, batch.sort(items), strict=True):
        if found:
            yield Failure(kind, [item.message for item in found], before, after)


def _copies(sketches):
    return sum(op.does.type in COPIES for sketch in sketches for ops in sketch.graphs.values() for op in ops)
