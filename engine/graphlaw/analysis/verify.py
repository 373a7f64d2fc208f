"""Judges a rewrite by the rules of `verify.dl`."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress

from graphlaw.analysis.bare_model import bare_tables
from graphlaw.analysis.coverage import Findings, coverage_of
from graphlaw.analysis.doubts import rules_read_by, tell, unknown_names
from graphlaw.analysis.facts.inputs import Facts, given_tables
from graphlaw.analysis.facts.world import GraphWorld
from graphlaw.analysis.findings import Finding, find, relations_of, rules_of
from graphlaw.analysis.naming import Naming
from graphlaw.analysis.setup import Setup
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.database import Database, Settings
from graphlaw.datalog.engines import database_class
from graphlaw.datalog.given import GivenFacts
from graphlaw.datalog.table import Table
from graphlaw.graph import Graph
from graphlaw.graph.side_by_side import side_by_side
from graphlaw.language.cache import PolicyName, load_policy
from graphlaw.language.outlines import outline_of
from graphlaw.language.policy import Policy
from graphlaw.language.program import Program, Role, Rule
from graphlaw.language.shipped import JUDGE, RULES
from graphlaw.language.source import Source


def verify(before: Graph, after: Graph, setup: Setup) -> Findings:
    """`setup` has a verifying policy."""
    compiled, settings = setup.policy, Settings(setup.budget or Budget(), setup.profile, setup.params)
    database, naming = comparison(before, after, compiled, setup.engine, settings, setup.facts)
    judged = rules_read_by(compiled.program, relations_of(rewrite_rules(compiled.program)))
    tell(unknown_names(judged, compiled, database))
    first_end = len(before.ops) + len(after.ops)
    rules = rewrite_rules(compiled.program)
    findings = (_without_ends(found, first_end) for found in find(database, naming, rules))
    return Findings(findings, coverage_of(before, database, rules))


def _without_ends(finding: Finding, first_end: int) -> Finding:
    """A message may speak of the end of a graph, but that is no node."""
    real = [number < first_end for number in finding.numbers]
    return replace(finding, nodes=tuple(compress(finding.nodes, real)), numbers=tuple(compress(finding.numbers, real)))


def verifying_policy(policy: PolicyName) -> Policy:
    return load_policy(policy, RULES / "verify.dl", JUDGE)


def comparison(
    before: Graph, after: Graph, policy: Policy, engine: str, settings: Settings, facts: Facts
) -> tuple[Database, Naming]:
    """Both graphs side by side, under a verifying policy."""
    world = _BothGraphs(before, after)
    tables = given_tables(policy, world, (), facts, (before.nodes, after.nodes + len(before.ops)))

    def evaluate(program: Program) -> Database:
        return database_class(engine)(program, GivenFacts(tables | world.sides, world.symbols, world), settings)

    tables |= bare_tables(policy.program, evaluate)
    database = evaluate(policy.program)
    return database, Naming(world, database)


def rewrite_rules(program: Program) -> list[Rule]:
    """Those that derive the findings of `verify.dl`."""
    rules = rules_of(program, Role.FINDING, in_phase=False)
    return [rule for rule in rules if _is_about_rewrite(program.relations[outline_of(rule).relation].span.source)]


def _is_about_rewrite(source: Source) -> bool:
    return source.is_shipped and source.name.rpartition("/")[0] == "verify"


class _BothGraphs(GraphWorld):
    """Calls each node what it is called in its own graph."""

    def __init__(self, before: Graph, after: Graph) -> None:
        both, ends = side_by_side(before, after)
        super().__init__(both)
        self._before, self._after = GraphWorld(before), GraphWorld(after)
        old_graphs = before.graph_count
        self.sides = {
            "compared_roots": Table.of({(0, old_graphs)}, 2),
            "main_graph": Table.of({(0,), (old_graphs,)}, 1),
            "old_graph": Table.of({(graph,) for graph in range(old_graphs)}, 1),
            "graph_end": Table.of(set(enumerate(ends.tolist())), 2),
        }

    def label(self, node: int) -> str:
        for side in (self._before, self._after):
            if node < len(side.graph.ops):
                return side.label(node)
            node -= len(side.graph.ops)
        return f"the end of {self.graph.graph_names[node]}"
