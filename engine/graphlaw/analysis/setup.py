"""A policy with all that it is given besides a graph."""

from __future__ import annotations

from typing import NamedTuple

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.facts.inputs import Facts
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.profile import Profile
from graphlaw.datalog.symbols import Symbols
from graphlaw.graph import Graph
from graphlaw.language.parameters import Params
from graphlaw.language.policy import Policy


class Setup(NamedTuple):
    """It pickles and holds no path, so a worker needs no rule file, store or fact file."""

    policy: Policy
    engine: str
    facts: Facts
    budget: Budget | None
    profile: Profile | None
    params: Params

    def analyse(self, graph: Graph, symbols: Symbols | None = None) -> Analysis:
        return Analysis(
            graph,
            self.policy,
            engine=self.engine,
            facts=self.facts,
            budget=self.budget,
            profile=self.profile,
            symbols=symbols,
            params=self.params,
        )
