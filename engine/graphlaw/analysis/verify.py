"""Judges a rewrite by the rules of `verify.dl`."""

from __future__ import annotations

from pathlib import Path

from graphlaw.analysis.findings import Finding, find, rules_of
from graphlaw.analysis.inputs import given_tables
from graphlaw.analysis.naming import Naming
from graphlaw.analysis.world import GraphWorld
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.database import Settings
from graphlaw.datalog.engines import database_class
from graphlaw.datalog.given import GivenFacts
from graphlaw.datalog.profile import Profile
from graphlaw.datalog.table import Table
from graphlaw.graph import Graph
from graphlaw.graph.side_by_side import side_by_side
from graphlaw.language.cache import PolicyName, load_policy
from graphlaw.language.shipped import DEFAULT_POLICY, RULES
from graphlaw.language.syntax import Role


def verify(
    before: Graph,
    after: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    budget: Budget | None = None,
    profile: Profile | None = None,
) -> list[Finding]:
    """The ways in which `after`, on the device, can do what `before` does not mean. None if the rewrite is sound.

    The policy says what operators do with memory. Its own passes and findings play no part.
    """
    compiled = load_policy(policy, RULES / "verify.dl")
    world = _BothGraphs(before, after)
    given = GivenFacts(given_tables(compiled, world, (), {}) | world.sides, world.symbols, world)
    database = database_class(engine)(compiled.program, given, Settings(budget or Budget(), profile))
    rules = rules_of(compiled.program, Role.FINDING, in_phase=False)
    own = [rule for rule in rules if _is_about_rewrite(compiled.program.relations[rule.head.relation].span.source.path)]
    return find(database, Naming(world, database), own)


def _is_about_rewrite(path: str) -> bool:
    return Path(path).parent == RULES / "verify"


class _BothGraphs(GraphWorld):
    """Calls each node what it is called in its own graph."""

    def __init__(self, before: Graph, after: Graph) -> None:
        both, ends = side_by_side(before, after)
        super().__init__(both)
        self._before, self._after = GraphWorld(before), GraphWorld(after)
        old_graphs = len(before.shell.graph)
        self.sides = {
            "compared_roots": Table.of({(0, old_graphs)}, 2),
            "old_graph": Table.of({(graph,) for graph in range(old_graphs)}, 1),
            "graph_end": Table.of(set(enumerate(ends.tolist())), 2),
        }

    def label(self, node: int) -> str:
        for side in (self._before, self._after):
            if node < len(side.graph.ops):
                return side.label(node)
            node -= len(side.graph.ops)
        return f"the end of {self.graph.shell.graph[node].name}"
