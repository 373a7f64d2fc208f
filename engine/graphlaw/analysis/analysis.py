"""One graph under one policy."""

from __future__ import annotations

import copy
from functools import cached_property

from graphlaw.analysis.doubts import rules_behind, unknown_names
from graphlaw.analysis.facts.inputs import Facts, Stores, given_tables
from graphlaw.analysis.facts.world import GraphWorld
from graphlaw.analysis.findings import Finding, find, rules_of
from graphlaw.analysis.naming import Naming
from graphlaw.analysis.steps import check_steps
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.database import Settings
from graphlaw.datalog.engines import database_class
from graphlaw.datalog.given import GivenFacts
from graphlaw.datalog.profile import Profile
from graphlaw.datalog.symbols import Symbols
from graphlaw.graph import Graph
from graphlaw.language.cache import PolicyName, load_policy
from graphlaw.language.on_demand import policy_for
from graphlaw.language.parameters import Params, checked_params
from graphlaw.language.policy import Policy
from graphlaw.language.program import Program, Role
from graphlaw.language.shipped import DEFAULT_POLICY


class Analysis:
    """Keeps every fact, index and relation that it has worked out, so a further question costs only what is new.

    It belongs to one thread at a time.
    """

    def __init__(
        self,
        graph: Graph,
        policy: PolicyName | Policy = DEFAULT_POLICY,
        *,
        engine: str = "numpy",
        kernel_stores: Stores | None = None,
        facts: Facts | None = None,
        budget: Budget | None = None,
        profile: Profile | None = None,
        symbols: Symbols | None = None,
        params: Params | None = None,
    ) -> None:
        """Two analyses of a graph that share their `symbols` give the same values the same codes."""
        self.policy = policy if isinstance(policy, Policy) else load_policy(policy)
        self.world = GraphWorld(graph, symbols)
        self._given = given_tables(self.policy, self.world, kernel_stores or (), facts or {})
        settings = Settings(budget or Budget(), profile, checked_params(params or {}, self.policy.scope.parameters))
        self.database = database_class(engine)(self.policy.program, self._facts(), settings)

    @property
    def graph(self) -> Graph:
        return self.world.graph

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.world, self.database)

    def check(self) -> list[Finding]:
        """The findings of each step that the graph has."""
        return check_steps(self, Analysis._check_whole)

    def _check_whole(self) -> list[Finding]:
        return find(self.database, self.naming, rules_of(self.database.program, Role.FINDING, in_phase=False))

    def doubts(self) -> list[str]:
        """The names that the rules behind `check` look for in vain."""
        return unknown_names(rules_behind([self.policy.program], Role.FINDING), self.policy, self.database)

    def knowing(self, question: str) -> Analysis:
        """With the deprecated names that a question mentions."""
        policy = policy_for(question, self.policy)
        return self if policy is self.policy else self.under(policy.program, policy)

    def under(self, program: Program, policy: Policy | None = None) -> Analysis:
        """The same graph under a phase, or under a policy that extends this one, sharing what that leaves alone."""
        variant = self._copy()
        variant.policy = policy or self.policy
        variant.database = self.database.under(program)
        return variant

    def with_policy(self, policy: Policy) -> Analysis:
        """The same graph and given facts under any other policy, where the same values have the same codes."""
        other = self._copy()
        other.policy = policy
        other._given = given_tables(policy, self.world, (), {}) | self._given
        other.database = type(self.database)(policy.program, other._facts(), self.database.settings)
        return other

    def of(self, rewritten: Graph) -> Analysis:
        """The same rules on another version of the graph, where the same values have the same codes."""
        return self._in(GraphWorld(rewritten, self.world.symbols, self.world))

    def afresh(self) -> Analysis:
        """Without the relations and orders, whose memory is then free for other work."""
        return self._in(GraphWorld(self.graph, self.world.symbols))

    def of_part(self, part: Graph) -> Analysis:
        """Like `of`, for some of this graph's nodes, which are called what they are called in the whole."""
        successor = self.of(part)
        successor.world.name_like(self.world)
        return successor

    def _in(self, world: GraphWorld) -> Analysis:
        successor = self._copy()
        successor.world = world
        successor.database = self.database.over(successor._facts())
        return successor

    def _facts(self) -> GivenFacts:
        return GivenFacts(self._given, self.world.symbols, self.world)

    def _copy(self) -> Analysis:
        twin = copy.copy(self)
        vars(twin).pop("naming", None)
        return twin
