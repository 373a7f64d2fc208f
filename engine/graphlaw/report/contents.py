"""What a report says: a summary, what was checked, and each finding and action with its drawings and its proof."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.coverage import Coverage, checked
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.footprint import Footprint
from graphlaw.analysis.libraries import library_table, with_library
from graphlaw.analysis.peak import LIBRARY
from graphlaw.analysis.pipeline import Progress, Refusal, Result, advance
from graphlaw.datalog.proofs.search import Fact
from graphlaw.explain.proofs import Proofs
from graphlaw.explain.reasons import Reason
from graphlaw.explain.timeline import Timeline
from graphlaw.formats.caveats import is_built
from graphlaw.graph import Graph
from graphlaw.language.program import Column
from graphlaw.report.drawing import draw
from graphlaw.report.items import ACTION, Entry, Item, Versions, list_entries
from graphlaw.report.memory_map import MemoryMap, memory_map
from graphlaw.report.neighbourhood import Topic, neighbourhood
from graphlaw.report.scene import Scene

MAX_DRAWN = 10_000
MAX_PROVED = 2_000
FINDING_DEPTH, ACTION_DEPTH = 5, 3
"""The levels of a proof. Actions come in thousands."""


class Totals(NamedTuple):
    nodes: int
    findings: Mapping[str, int]
    """By severity. What the passes reported counts both before and after."""
    copies: int
    copy_bytes: int
    unsized_copies: int
    peak_bytes: int | None = None


class Check(NamedTuple):
    name: str
    doc: str
    findings: int


class PassRun(NamedTuple):
    name: str
    doc: str
    outcome: str
    actions: int


class Report(NamedTuple):
    path: str
    policy: str
    notes: Sequence[str]
    before: Totals
    after: Totals | None
    """None if a pass refused the graph."""
    items: Sequence[Item]
    coverage: Coverage
    checks: Sequence[Check]
    passes: Sequence[PassRun]
    memory: MemoryMap | None
    """Of the graph as it was given. Only a page has it."""


def make_report(analysis: Analysis, passes: Iterable[str] | None, progress: Progress, for_page: bool = True) -> Report:
    """A graph that a pass refuses still gets its findings, and a note of the refusal."""
    graph, notes, result = analysis.graph, list(analysis.graph.origin.notes), Result(analysis)
    refused: Sequence[Finding] = ()
    try:
        advance(result, passes, progress=progress)
    except Refusal as refusal:
        refused = refusal.findings
        notes.append(f"The graph was not rewritten: the pass {result.passes[-1]} refused it.")
    if not refused and result.graph is not graph and is_built(graph):
        notes.append(
            "The graph is already built, and a rewrite leaves its offsets and streams stale: repairs are advice."
        )
    progress("checking")
    versions = _versions(analysis)
    found = checked(analysis)
    entries = list_entries(analysis, found, result, refused, versions)
    items = [each.item for each in entries]
    for limit, what in ((MAX_PROVED, "proofs"), (MAX_DRAWN, "drawings")):
        if len(items) > limit:
            notes.append(f"Only the first {limit:,} of the {len(items):,} items have {what}.")
    progress("proving")
    for i, proof in enumerate(_proofs(entries[:MAX_PROVED], versions) if for_page else ()):
        items[i] = replace(items[i], proof=proof)
    progress("drawing")
    drawable = _versions(with_library(analysis, "drawing.dl", LIBRARY))
    reported = [*refused, *result.findings]
    before, memory = _totals(drawable(graph), [*found, *reported]), None
    after = None if refused else _totals(drawable(result.graph), [*result.unrepaired, *reported])
    if for_page:
        memory = memory_map(Footprint.highest(drawable(graph)))
        items = list(_with_tensors(items, entries, memory))
        before = before._replace(peak_bytes=memory.memory.peak_bytes)
        # A rewrite does not keep up a plan, so a built graph has no peak after it.
        if after and memory.memory.arena_bytes is None:
            after = after._replace(peak_bytes=Footprint.highest(drawable(result.graph)).peak.bytes)
    scene = lru_cache(maxsize=2)(lambda each: Scene(drawable(each)))
    for i, entry in enumerate(entries[:MAX_DRAWN]):
        items[i] = _drawn(items[i], entry, scene)
    policy = analysis.policy.roots[-1].name.removesuffix(".dl")
    checks = _checks(analysis, found.coverage, items)
    runs = list(_passes(result, bool(refused), chosen=passes is not None))
    return Report(graph.origin.path, policy, notes, before, after, items, found.coverage, checks, runs, memory)


def _versions(analysis: Analysis) -> Versions:
    return lru_cache(maxsize=4)(lambda graph: analysis if graph is analysis.graph else analysis.of(graph))


def _totals(analysis: Analysis, findings: Iterable[Finding]) -> Totals:
    copies, sizes = library_table(analysis, "drawn_copy").size, library_table(analysis, "drawn_copy_bytes")
    severities = dict(Counter({(each.rule, each.row): each.severity for each in findings}.values()))
    return Totals(len(analysis.graph.nodes), severities, copies, sum(size for _, size in sizes), copies - sizes.size)


def _checks(analysis: Analysis, coverage: Coverage, items: Sequence[Item]) -> list[Check]:
    program, found = analysis.policy.program, Counter(item.name for item in items)
    return [Check(name, program.relations[name].doc, found[name]) for name in coverage.checks]


def _passes(result: Result, refused: bool, chosen: bool) -> Iterator[PassRun]:
    actions = Counter(action.stage.pass_name for action in result.actions)
    idle = "not chosen" if chosen else "does not apply"
    for name, each in result.analysis.policy.passes.items():
        if refused and name == result.passes[-1]:
            outcome, idle = "refused the graph", "not reached"
        else:
            outcome = "ran" if name in result.passes else idle
        yield PassRun(name, each.doc, outcome, 0 if refused else actions[name])


def _proofs(entries: Sequence[Entry], versions: Versions) -> Iterator[Reason]:
    """A proof ends at the facts of the graph that its rule saw, whichever phase made them."""
    timeline_of = lru_cache(maxsize=4)(lambda graph, program: Timeline(versions(graph).under(program)))
    for entry in entries:
        timeline = timeline_of(entry.graph, entry.program)
        depth = ACTION_DEPTH if entry.item.category == ACTION else FINDING_DEPTH
        yield Proofs(timeline, timeline.scene(timeline.start)).fact(Fact(entry.item.name, entry.source.row), depth)


def _with_tensors(items: Sequence[Item], entries: Sequence[Entry], memory: MemoryMap) -> Iterator[Item]:
    places = {code: place for place, code in enumerate(memory.codes)}
    for item, entry in zip(items, entries, strict=True):
        yield replace(item, tensors=[places[code] for code in _buffers(entry) if code in places])


def _drawn(item: Item, entry: Entry, scene: Callable[[Graph], Scene]) -> Item:
    before, after = scene(entry.drawn_on[0]), scene(entry.drawn_on[-1])
    area = neighbourhood(_topic(entry), before, after)
    sides = [(before, after), (after, before)][: len(entry.drawn_on)] if area.nodes else []
    names = item.framework_names or before.framework.of(entry.source.numbers)
    return replace(item, framework_names=names, drawings=tuple(draw(area, *side) for side in sides))


def _topic(entry: Entry) -> Topic:
    slots = (code for column, code in _columns(entry) if column.name == "slot" and column.type.base == "number")
    return Topic(entry.source.numbers, next(slots, None), list(_buffers(entry)))


def _buffers(entry: Entry) -> Iterator[int]:
    return (code for column, code in _columns(entry) if column.type.base == "Buffer")


def _columns(entry: Entry) -> Iterator[tuple[Column, int]]:
    return zip(entry.program.relations[entry.item.name].columns, entry.source.row, strict=True)
