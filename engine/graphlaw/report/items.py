"""The findings and actions that a report lists, each with its rule and what became of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from graphlaw.analysis.actions import Action
from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.pipeline import Result
from graphlaw.explain.reasons import Reason
from graphlaw.graph import Graph
from graphlaw.graph.steps import Runs, in_steps
from graphlaw.language.program import SEVERITIES, Program
from graphlaw.report.drawing import Drawing
from graphlaw.report.text import lacks_size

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
    lacks_size: bool = False
    repairs: Sequence[int] = ()
    """For a repaired finding, the places in the list of the actions that did it."""
    drawings: tuple[Drawing, ...] = ()
    """Before and, if there is a rewritten graph, after."""
    proof: Reason | None = None
    tensors: Sequence[int] = ()
    """The places on the memory map of the buffers in its columns."""


class Entry(NamedTuple):
    """An item, and where it comes from."""

    item: Item
    source: Finding | Action
    graph: Graph
    program: Program
    """With `graph`, what derives it."""
    drawn_on: tuple[Graph, ...]


def list_entries(
    start: Analysis, found: Sequence[Finding], result: Result, refused: Sequence[Finding], versions: Versions
) -> list[Entry]:
    """What is left to do comes first. `refused` are the findings that stopped the passes, whose work then is void."""
    actions = [] if refused else list(_actions(result))
    findings = [*_checked(start, found, None if refused else result, versions), *_reported(result, refused, versions)]
    once: dict[object, Entry] = {}
    findings = [each for each in findings if once.setdefault((each.item.name, each.source.row), each) is each]
    findings.sort(key=lambda each: (each.item.status == REPAIRED, SEVERITIES.index(each.item.category)))
    repaired = {i: each for i, each in enumerate(findings) if each.item.status == REPAIRED}
    for i, places in _repairs(repaired, actions, versions):
        repairs = [len(findings) + place for place in places[:MAX_REPAIRS]]
        findings[i] = findings[i]._replace(item=replace(findings[i].item, repairs=repairs))
    return [*findings, *actions]


def _checked(
    start: Analysis, findings: Sequence[Finding], result: Result | None, versions: Versions
) -> Iterator[Entry]:
    """A finding is not repaired either if it comes back with the same subject and other columns."""
    unrepaired = result.unrepaired if result else findings
    graphs, program = (start.graph, result.graph) if result else (start.graph,), start.policy.program
    found, left = ({(each.rule, each.row) for each in group} for group in (findings, unrepaired))
    new = [each for each in unrepaired if (each.rule, each.row) not in found]
    recast = {(each.rule, each.row[:1]) for each in new}
    for each, part, _ in _located(findings, ((part, program) for part in _parts(graphs[0])), versions):
        remains = (each.rule, each.row) in left or (each.rule, each.row[:1]) in recast
        yield _finding(each, "not repaired" if remains else REPAIRED, part, program, graphs)
    for each, part, _ in _located(new, ((part, program) for part in _parts(graphs[-1])), versions):
        yield _finding(each, "only after", part, program, graphs)


def _parts(graph: Graph) -> Iterator[Graph]:
    """Where a finding of `check` may hold: in all steps together, or else in one."""
    yield in_steps(graph)
    if graph.steps:
        runs = Runs(graph, graph.steps)
        yield from (runs.part([step]) for step in runs.steps)


def _reported(result: Result, refused: Sequence[Finding], versions: Versions) -> Iterator[Entry]:
    """The findings of the passes themselves, each on the graph of the first phase that has it."""
    places = [(stage.graph, stage.phase.program) for stage in result.stages]
    for status, findings, among in (
        ("stops the passes", refused, places[-1:]),
        ("from a pass", result.findings, places),
    ):
        for each, graph, program in _located(findings, among, versions):
            yield _finding(each, status, graph, program, (graph,))


def _located(
    findings: Sequence[Finding], places: Iterable[tuple[Graph, Program]], versions: Versions
) -> list[tuple[Finding, Graph, Program]]:
    """Each with the first graph and program that derive it, or with the last if none does."""
    where: dict[int, tuple[Graph, Program]] = {}
    pending = dict(enumerate(findings))
    for graph, program in places if findings else ():
        where.update(dict.fromkeys(pending, (graph, program)))
        rules = (rule for name in {each.rule for each in pending.values()} for rule in program.rules.get(name, ()))
        cited = {(rule.head.relation, rule.span.citation) for rule in rules}
        rows = {name: set(versions(graph).under(program).database.table(name)) for name in dict(cited)}
        pending = {i: f for i, f in pending.items() if (f.rule, f.source) not in cited or f.row not in rows[f.rule]}
        if not pending:
            break
    return [(each, *where[i]) for i, each in enumerate(findings)]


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
        item = Item(
            ACTION, *texts, each.bytes, each.nodes, {}, _excerpt(program, each.kind, each.source), lacks_size(each)
        )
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
        left = {(each.rule, each.row) for each in versions(graph).check()}
        gone = {i: each.source.numbers for i, each in findings.items() if (each.item.name, each.source.row) not in left}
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
