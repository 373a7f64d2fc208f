"""What a report says: a summary, and each finding and action with its rule and its drawings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from graphlaw.analysis.actions import Action
from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.pipeline import Progress, Refusal, Result, run_passes
from graphlaw.graph import Graph
from graphlaw.language.cache import load_policy, load_roots
from graphlaw.language.policy import Policy
from graphlaw.language.program import Program, Relation
from graphlaw.language.shipped import RULES
from graphlaw.language.source import RuleError, Source, Span
from graphlaw.report.drawing import Drawing, draw
from graphlaw.report.neighbourhood import Topic, neighbourhood
from graphlaw.report.scene import Scene

DRAWING_RULES = RULES / "drawing.dl"
MAX_DRAWN = 10_000


class Excerpt(NamedTuple):
    """A rule as it is written, with the comment above it."""

    file: str
    line: int
    first_line: int
    text: str


@dataclass(frozen=True)
class Item:
    category: str
    """A severity, or `action`."""
    name: str
    message: str
    explanation: str
    """A finding's remedy, or an action's reason."""
    status: str
    """What `optimize` does about a finding, or the phase of an action."""
    bytes: int | None
    nodes: Sequence[str]
    framework_names: Mapping[str, Sequence[str]]
    rule: Excerpt
    drawings: tuple[Drawing, Drawing] | None = None
    """Before and after."""


class Totals(NamedTuple):
    nodes: int
    findings: Mapping[str, int]
    """By severity."""
    copies: int
    copy_bytes: int
    unsized_copies: int


class Report(NamedTuple):
    path: str
    policy: str
    notes: Sequence[str]
    before: Totals
    after: Totals
    items: Sequence[Item]


class _Entry(NamedTuple):
    """An item, and where to draw it."""

    item: Item
    topic: Topic
    before: Graph
    after: Graph


def make_report(analysis: Analysis, passes: Iterable[str] | None, progress: Progress) -> Report:
    """A graph that a pass refuses still gets its findings, and a note of the refusal."""
    graph, notes = analysis.graph, list(analysis.graph.origin.notes)
    progress("checking")
    findings = analysis.check()
    try:
        result = run_passes(analysis, passes, progress=progress)
    except Refusal as refusal:
        result = Result(analysis, findings=list(refusal.findings))
        notes.append(f"The graph was not rewritten: {refusal}")
    entries = [*_findings(findings, graph, result), *_actions(result)]
    if len(entries) > MAX_DRAWN:
        notes.append(f"Only the first {MAX_DRAWN:,} of the {len(entries):,} items have drawings.")
    progress("drawing")
    memory = analysis.with_policy(_with_drawing_rules(analysis.policy))
    version = lru_cache(maxsize=4)(memory.of)
    before, after = _totals(version(graph), findings), _totals(version(result.graph), result.unrepaired)
    scene = lru_cache(maxsize=2)(lambda each: Scene(version(each)))
    items = [_drawn(each, scene) if i < MAX_DRAWN else each.item for i, each in enumerate(entries)]
    policy = analysis.policy.roots[-1].name.removesuffix(".dl")
    return Report(graph.origin.path, policy, notes, before, after, items)


def _with_drawing_rules(policy: Policy) -> Policy:
    """On top of the policy, so that its own writers count; or alone, if it has other uses for the library's names."""
    try:
        return load_roots([*policy.roots, Source.read(DRAWING_RULES)])
    except RuleError:
        return load_policy(DRAWING_RULES)


def _totals(analysis: Analysis, findings: Iterable[Finding]) -> Totals:
    copies, sizes = analysis.database.table("drawn_copy").size, analysis.database.table("drawn_copy_bytes")
    severities = dict(Counter(finding.severity for finding in findings))
    return Totals(len(analysis.graph.nodes), severities, copies, sum(size for _, size in sizes), copies - sizes.size)


def _findings(findings: Sequence[Finding], graph: Graph, result: Result) -> Iterator[_Entry]:
    policy = result.analysis.policy
    programs = [policy.program, *(phase.program for each in policy.passes.values() for phase in each.phases)]
    for each, status in _with_status(findings, result):
        rule = _excerpt(_cited(programs, each.rule, each.source))
        item = Item(
            each.severity, each.rule, each.message, each.remedy, status, None, each.nodes, each.framework_names, rule
        )
        yield _Entry(item, _topic(each, policy.program.relations[each.rule]), graph, result.graph)


def _with_status(findings: Sequence[Finding], result: Result) -> Iterator[tuple[Finding, str]]:
    """A finding is not repaired either if it comes back with the same subject and other columns."""
    found, left = ({(each.rule, each.row) for each in group} for group in (findings, result.unrepaired))
    new = [each for each in result.unrepaired if (each.rule, each.row) not in found]
    recast = {(each.rule, each.row[:1]) for each in new}
    for each in findings:
        remains = (each.rule, each.row) in left or (each.rule, each.row[:1]) in recast
        yield each, "not repaired" if remains else "repaired"
    yield from ((each, "only after") for each in new)
    yield from ((each, "from a pass") for each in result.findings if (each.rule, each.row) not in found)


def _actions(result: Result) -> Iterator[_Entry]:
    """An action is drawn on the graph that its phase saw, and on the one that the phase left."""
    graphs = dict.fromkeys([*(stage.graph for stage in result.stages), result.graph])
    following = dict(pairwise(graphs))
    for action in result.actions:
        seen = action.stage.graph
        topic = _topic(action, action.stage.phase.program.relations[action.kind])
        yield _Entry(_action_item(action), topic, seen, following.get(seen, seen))


def _action_item(action: Action) -> Item:
    rule = _excerpt(_cited([action.stage.phase.program], action.kind, action.source))
    return Item(
        "action", action.kind, action.message, action.reason, action.phase, action.bytes, action.nodes, {}, rule
    )


def _topic(source: Finding | Action, relation: Relation) -> Topic:
    columns = list(zip(relation.columns, source.row, strict=True))
    slot = next((code for column, code in columns if column.name == "slot" and column.type.base == "number"), None)
    memory = next((code for column, code in columns if column.type.base == "Buffer"), None)
    return Topic(source.numbers, slot, memory)


def _drawn(entry: _Entry, scene: Callable[[Graph], Scene]) -> Item:
    before, after = scene(entry.before), scene(entry.after)
    area = neighbourhood(entry.topic, before, after)
    drawings = (draw(area, before, after), draw(area, after, before)) if area.nodes else None
    names = entry.item.framework_names or before.framework.of(entry.topic.nodes)
    return replace(entry.item, framework_names=names, drawings=drawings)


def _cited(programs: Iterable[Program], relation: str, citation: str) -> Span:
    spans = (rule.span for program in programs for rule in program.rules.get(relation, ()))
    return next(span for span in spans if span.citation == citation)


def _excerpt(span: Span) -> Excerpt:
    source, first = span.source, span.line
    while first > 1 and source.line(first - 1).lstrip().startswith("//"):
        first -= 1
    lines = map(source.line, range(first, source.locate(span.end - 1)[0] + 1))
    return Excerpt(source.name, span.line, first, dedent("\n".join(lines)))
