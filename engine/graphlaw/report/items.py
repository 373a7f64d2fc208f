"""The findings and actions that a report lists, each with its rule and what became of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from graphlaw.analysis.actions import Action, Stage
from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.findings import Finding, find, rules_of
from graphlaw.analysis.pipeline import Result
from graphlaw.explain.reasons import Reason
from graphlaw.graph import Graph
from graphlaw.language.program import SEVERITIES, Program, Role
from graphlaw.report.drawing import Drawing

ACTION, REPAIRED = "action", "repaired"
MAX_REPAIRS = 12

Versions = Callable[[Graph], Analysis]
"""The policy's analysis of a version of the graph."""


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
    aside: str
    """The remark in parentheses that ends the message, if any."""
    explanation: str
    """A finding's remedy, or an action's reason."""
    status: str
    """What `optimize` does about a finding, or the phase of an action."""
    bytes: int | None
    nodes: Sequence[str]
    framework_names: Mapping[str, Sequence[str]]
    rule: Excerpt
    repairs: Sequence[int] = ()
    """For a repaired finding, the places in the list of the actions that did it."""
    drawings: tuple[Drawing, ...] = ()
    """Before and, if there is a rewritten graph, after."""
    proof: Reason | None = None


class Entry(NamedTuple):
    """An item, and where it comes from."""

    item: Item
    source: Finding | Action
    graph: Graph
    program: Program
    """With `graph`, what derives it."""
    drawn_on: tuple[Graph, ...]


def list_entries(start: Analysis, result: Result, refused: Sequence[Finding], versions: Versions) -> list[Entry]:
    """What is left to do comes first. `refused` are the findings that stopped the passes, whose work then is void."""
    actions = [] if refused else list(_actions(result))
    findings = [*_checked(start, None if refused else result), *_reported(result, refused, versions)]
    findings = list({(each.item.name, each.source.row): each for each in reversed(findings)}.values())[::-1]
    findings.sort(key=lambda each: (each.item.status == REPAIRED, SEVERITIES.index(each.item.category)))
    repaired = {i: each for i, each in enumerate(findings) if each.item.status == REPAIRED}
    for i, places in _repairs(repaired, actions, versions):
        repairs = [len(findings) + place for place in places[:MAX_REPAIRS]]
        findings[i] = findings[i]._replace(item=replace(findings[i].item, repairs=repairs))
    return [*findings, *actions]


def _checked(start: Analysis, result: Result | None) -> Iterator[Entry]:
    """A finding is not repaired either if it comes back with the same subject and other columns."""
    findings, program = start.check(), start.policy.program
    unrepaired = result.unrepaired if result else findings
    graphs = (start.graph, result.graph) if result else (start.graph,)
    found, left = ({(each.rule, each.row) for each in group} for group in (findings, unrepaired))
    new = [each for each in unrepaired if (each.rule, each.row) not in found]
    recast = {(each.rule, each.row[:1]) for each in new}
    for each in findings:
        remains = (each.rule, each.row) in left or (each.rule, each.row[:1]) in recast
        yield _finding(each, "not repaired" if remains else REPAIRED, graphs[0], program, graphs)
    yield from (_finding(each, "only after", graphs[-1], program, graphs) for each in new)


def _reported(result: Result, refused: Sequence[Finding], versions: Versions) -> Iterator[Entry]:
    """The findings of the passes themselves, each on the graph of the first phase that has it."""

    def entry(finding: Finding, status: str, stage: Stage) -> Entry:
        return _finding(finding, status, stage.graph, stage.phase.program, (stage.graph,))

    yield from (entry(each, "stops the passes", result.stages[-1]) for each in refused)
    wanted = set(result.findings)
    for stage in result.stages:
        if wanted and (rules := rules_of(stage.phase.program, Role.FINDING, in_phase=True)):
            analysis = versions(stage.graph).under(stage.phase.program)
            findings = [each for each in find(analysis.database, analysis.naming, rules) if each in wanted]
            wanted.difference_update(findings)
            yield from (entry(each, "from a pass", stage) for each in findings)


def _finding(each: Finding, status: str, graph: Graph, program: Program, drawn_on: tuple[Graph, ...]) -> Entry:
    rule = _excerpt(program, each.rule, each.source)
    texts = (each.rule, each.message, _aside(each), each.remedy, status)
    item = Item(each.severity, *texts, None, each.nodes, each.framework_names, rule)
    return Entry(item, each, graph, program, drawn_on)


def _actions(result: Result) -> Iterator[Entry]:
    """An action is drawn on the graph that its phase saw, and on the one that the phase left."""
    following = dict(pairwise(dict.fromkeys([*(stage.graph for stage in result.stages), result.graph])))
    for each in result.actions:
        seen, program = each.stage.graph, each.stage.phase.program
        texts = (each.kind, each.message, _aside(each), each.reason, each.phase)
        item = Item(ACTION, *texts, each.bytes, each.nodes, {}, _excerpt(program, each.kind, each.source))
        yield Entry(item, each, seen, program, (seen, following.get(seen, seen)))


def _repairs(
    findings: Mapping[int, Entry], actions: Sequence[Entry], versions: Versions
) -> Iterator[tuple[int, list[int]]]:
    """Of the step after which a finding is gone, the actions on its subject, or else those on its other nodes."""
    steps: dict[Graph, list[int]] = defaultdict(list)
    for place, action in enumerate(actions):
        if action.drawn_on[-1] is not action.graph:
            steps[action.drawn_on[-1]].append(place)
    for graph, places in steps.items():
        if not findings:
            return
        owners = dict(zip(graph.subgraphs.graph.tolist(), graph.subgraphs.owner.tolist(), strict=True))
        on, naming = defaultdict(list), defaultdict(list)
        for place in places:
            nodes = actions[place].source.numbers
            for subject in nodes[:1]:
                on[subject].append(place)
                for node in (*nodes, owners.get(int(graph.graph_of[subject]))):
                    naming[node].append(place)
        table = versions(graph).database.table
        rows = {name: set(table(name)) for name in {each.item.name for each in findings.values()}}
        gone = {i: each.source.numbers for i, each in findings.items() if each.source.row not in rows[each.item.name]}
        for i, nodes in gone.items():
            candidates = (index.get(node) for index, some in ((on, nodes[:1]), (naming, nodes)) for node in some)
            yield i, next(filter(None, candidates), [])
        findings = {i: each for i, each in findings.items() if i not in gone}


def _aside(source: Finding | Action) -> str:
    """Parentheses inside names do not count."""
    masked = _masked(source.message, (*source.nodes, *map(str, source.values.values())))
    depth = 0
    for i in range(len(masked) - 1, 0, -1):
        depth += (masked[i] == ")") - (masked[i] == "(")
        if not depth:
            return source.message[i:] if masked[i - 1 : i + 1] == " (" else ""
    return ""


def _masked(text: str, names: Iterable[str]) -> str:
    for name in sorted((name for name in names if "(" in name or ")" in name), key=len, reverse=True):
        text = text.replace(name, "_" * len(name))
    return text


def _excerpt(program: Program, relation: str, citation: str) -> Excerpt:
    """A comment that is the rule's reason is left out, since the item has it with the names filled in."""
    rule = next(rule for rule in program.rules[relation] if rule.span.citation == citation)
    source, first = rule.span.source, rule.span.line
    while not rule.reason and first > 1 and source.line(first - 1).lstrip().startswith("//"):
        first -= 1
    lines = map(source.line, range(first, source.locate(rule.span.end - 1)[0] + 1))
    return Excerpt(source.name, rule.span.line, first, dedent("\n".join(lines)))
