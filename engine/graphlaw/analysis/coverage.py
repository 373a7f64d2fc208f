"""What a verdict rests on. The rules of `coverage.dl` say what counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from graphlaw.analysis.findings import Finding, relations_of, rules_of
from graphlaw.datalog.database import Database
from graphlaw.datalog.symbols import Row
from graphlaw.graph import Graph
from graphlaw.graph.steps import Steps, in_steps
from graphlaw.language.program import Atom, Program, Relation, Role, Rule

if TYPE_CHECKING:
    from graphlaw.analysis.analysis import Analysis

WRITERS, DOUBTFUL_WRITERS, LEFT_OUT = "known_writer", "doubtful_writer", "left_out"
NOT_LOADED = "not loaded"


@dataclass(frozen=True)
class Coverage:
    """What was checked, and what was not."""

    file_nodes: int
    analysed_nodes: int
    """How many of the file's nodes the checks looked at."""
    steps: tuple[str, ...]
    """The names of the steps that were checked apart. None if the graph was checked as a whole."""
    writers: int
    """How many of the analysed nodes are known to write an input."""
    may_write: Mapping[str, int] = field(hash=False)
    """By op type, how many more may write one, for all that the rules know."""
    checks: Mapping[str, str] = field(hash=False)
    """The name of each finding that was looked for, with the file that declares it."""
    left_out: Mapping[str, int] = field(hash=False)
    """By the reason, how many nodes were left out of some checks or of all."""
    caveat: str
    """Why finding nothing says little here. Empty if there is no such reason."""


class Findings(list[Finding]):
    """A list that says what was checked."""

    def __init__(self, findings: Iterable[Finding], coverage: Coverage) -> None:
        super().__init__(findings)
        self.coverage = coverage


def checked(analysis: Analysis, original: Graph | None = None) -> Findings:
    """Of a rewritten graph, the coverage counts the nodes of the `original`."""
    findings, graph = analysis.check(), analysis.graph
    part = in_steps(graph)
    database = (analysis if len(part.nodes) == len(graph.nodes) else analysis.of_part(part)).database
    rules = rules_of(database.program, Role.FINDING, in_phase=False)
    return Findings(findings, coverage_of(in_steps(original) if original else part, database, rules, graph.steps))


def coverage_of(graph: Graph, database: Database, checks: Sequence[Rule], steps: Steps | None = None) -> Coverage:
    """`graph` is what was analysed. Nodes that only the database has, such as those of a rewrite, do not count."""
    program, texts = database.program, database.world.symbols.texts

    def own(name: str) -> list[Row]:
        return [row for row in shipped_rows(database, name) if row[0] < len(graph.ops)]

    def tally(name: str) -> Counter[str]:
        return Counter(sorted(texts[code] for _, code in own(name)))

    total = graph.origin.counts.nodes
    analysed, writers = min(_of_the_file(graph), total), len(own(WRITERS))
    apart = Counter(dict(steps.left_out if steps else ()))
    apart[NOT_LOADED] = total - analysed - apart.total()
    sources = {name: program.relations[name].span.source.name for name in relations_of(checks)}
    return Coverage(
        file_nodes=total,
        analysed_nodes=analysed,
        steps=steps.names if steps else (),
        writers=writers,
        may_write=dict(tally(DOUBTFUL_WRITERS).most_common()),
        checks=dict(sorted(sources.items())),
        left_out=dict(apart + tally(LEFT_OUT)),
        caveat=_caveat(program, sources, writers),
    )


def shipped_rows(database: Database, name: str) -> Iterable[Row]:
    """None if the policy does not import that relation."""
    relation = _shipped(database.program, name)
    return database.table(relation.name) if relation else ()


def _shipped(program: Program, name: str) -> Relation | None:
    relation = program.by_host_name.get(name)
    return relation if relation and relation.span.source.is_shipped else None


def _of_the_file(graph: Graph) -> int:
    """How many of its nodes the file has. A function that is used twice is in the file once."""
    if not (sources := graph.sources):
        return len(graph.nodes)
    nodes = graph.nodes[graph.nodes < len(sources.names)]
    nodes = nodes[~sources.made_up[nodes]]
    if len(set(sources.functions)) == len(sources.functions):
        return len(nodes)
    return len({(source.function, source.name or node) for node in nodes.tolist() if (source := sources.of(node))})


def _caveat(program: Program, checks: Collection[str], writers: int) -> str:
    """A check looks at writes if it depends on a relation from which the shipped rules take the writers."""
    if not checks:
        return "the policy has no checks"
    relation = _shipped(program, WRITERS)
    rules = (rule for rule in (program.rules[relation.name] if relation else ()) if rule.span.source.is_shipped)
    if program.read_by(checks).isdisjoint(each.relation for rule in rules for each in rule.body if type(each) is Atom):
        return "no check of the policy looks at writes"
    return "" if writers else "no node is known to write"
