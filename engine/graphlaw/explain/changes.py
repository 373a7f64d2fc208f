"""What two policies decide differently about one graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from graphlaw.datalog.proofs.search import Fact
from graphlaw.explain.causes import Claim, Sides, causes
from graphlaw.explain.proofs import Told
from graphlaw.explain.reasons import Reason
from graphlaw.explain.timeline import Timeline

DECISIONS = ("input_rw", "output_rw")
"""Every policy that types ports does so in these. The last column is the decision."""


@dataclass(frozen=True)
class Change:
    kind: str
    """One of DECISIONS, `finding` or `action`."""
    subject: str
    """The port, or the whole finding or action, as it would be asked about."""
    outcomes: tuple[str, str]
    """Under each policy: the port's type, or the message. Empty where there is none."""
    reasons: tuple[Reason, ...]
    """One for each policy, or none."""


class Outcome(NamedTuple):
    text: str
    claim: Claim


Outcomes = Mapping[str, Outcome]
"""By subject."""


def changes(sides: Sides, explained: int) -> Iterator[Change]:
    """The first few of each kind get reasons. The two analyses must share their graph and their symbols."""
    first, second = sides
    kinds = {name: (_decisions(first, second, name), _decisions(second, first, name)) for name in DECISIONS}
    kinds["finding"] = _in_one_only(_findings(first), _findings(second))
    kinds["action"] = _in_one_only(_actions(first), _actions(second))
    told: Told = set()
    for kind, (old, new) in kinds.items():
        for i, subject in enumerate(dict.fromkeys([*old, *new])):
            pair = old.get(subject), new.get(subject)
            before, after = (each.text if each else "" for each in pair)
            reasons = causes(sides, [each.claim if each else None for each in pair], told) if i < explained else ()
            yield Change(kind, subject, (before, after), reasons)


def _decisions(own: Timeline, other: Timeline, name: str) -> Outcomes:
    """The rows that only one side has."""
    if not (relation := own.start.program.relations.get(name)) or not relation.columns:
        return {}
    table = own.analysis.database.table(name)
    if table.size and other.declares(relation) and (others := other.analysis.database.table(name)).size:
        table = table.where(~others.has(table.columns), tuple(range(table.width)))
    phrases = own.scene(own.start).phrases
    found: dict[str, Outcome] = {}
    for row in sorted(table):
        subject, text = phrases.fact(Fact(name, row[:-1])), phrases.value(row[-1], relation.columns[-1].type)
        if subject in found:
            text = f"{found[subject].text} and {text}"
        found[subject] = Outcome(text, Claim(Fact(name, row), own.start))
    return found


def _findings(side: Timeline) -> Outcomes:
    """Those of `check`, then those of the passes."""
    found: dict[str, Outcome] = {}
    reported = ((each, moment) for moment in side.phases for each in side.findings_at(moment))
    for finding, moment in (*((each, side.start) for each in side.analysis.check()), *reported):
        fact = Fact(finding.rule, finding.row)
        outcome = Outcome(f"{finding.severity}: {finding.message}", Claim(fact, moment))
        found.setdefault(side.scene(moment).phrases.fact(fact), outcome)
    return found


def _actions(side: Timeline) -> Outcomes:
    moments = {id(moment.stage): moment for moment in side.phases}
    found: dict[str, Outcome] = {}
    for action in side.result.actions:
        fact, moment = Fact(action.kind, action.row), moments[id(action.stage)]
        outcome = Outcome(f"{action.message}, in {action.phase}", Claim(fact, moment))
        found.setdefault(side.scene(moment).phrases.fact(fact), outcome)
    return found


def _in_one_only(old: Outcomes, new: Outcomes) -> tuple[Outcomes, Outcomes]:
    return {key: old[key] for key in old if key not in new}, {key: new[key] for key in new if key not in old}
