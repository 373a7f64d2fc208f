"""Each thing that graphlaw does with a policy, written once. The public functions and the commands both call it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.coverage import Findings, checked
from graphlaw.analysis.doubts import about_policy, tell
from graphlaw.analysis.facts.inputs import Facts, Stores, with_stores
from graphlaw.analysis.facts.stores import store_facts
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.setup import Setup
from graphlaw.arguments import FactSources, a_graph, given_facts, of_kind
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.engines import database_class
from graphlaw.datalog.profile import Profile
from graphlaw.errors import GraphlawError
from graphlaw.graph import Graph
from graphlaw.interpreter import collector_paused, with_room_for_frames
from graphlaw.language.cache import PolicyName, load_policy
from graphlaw.language.parameters import Params, checked_params
from graphlaw.language.policy import Policy
from graphlaw.language.shipped import DEFAULT_POLICY

if TYPE_CHECKING:
    from graphlaw.analysis.file_result import FileResult
    from graphlaw.analysis.footprint import Memory
    from graphlaw.analysis.pipeline import Compiler, Progress, Result
    from graphlaw.analysis.queries import Answer, Question
    from graphlaw.batch.files import Batch
    from graphlaw.explain.reasons import Account

Passes = Iterable[str] | None


@dataclass(frozen=True)
class Session:
    """A policy and its inputs, as the caller gave them. Nothing is read or compiled until it is needed."""

    policy: PolicyName = DEFAULT_POLICY
    engine: str = "numpy"
    kernel_stores: Stores | None = None
    facts: FactSources | None = None
    budget: Budget | None = None
    profile: Profile | None = None
    params: Params | None = None

    @cached_property
    def setup(self) -> Setup:
        return self._setups(load_policy(self.policy))[0]

    def analyse(self, graph: Graph) -> Analysis:
        a_graph(graph)
        return self.setup.analyse(graph)

    def analyse_beside(self, graph: Graph, other: PolicyName) -> tuple[Analysis, Analysis]:
        """Under this policy and another, so that their rows can be compared."""
        first, second = self._setups(load_policy(self.policy), load_policy(other))
        analysis = first.analyse(a_graph(graph))
        return analysis, second.analyse(graph, analysis.world.symbols)

    @collector_paused()
    @with_room_for_frames
    def check(self, graph: Graph) -> Findings:
        analysis = self.analyse(graph)
        tell(analysis.doubts())
        return checked(analysis)

    def check_files(self, batch: Batch) -> list[FileResult[Finding]]:
        from graphlaw.batch.checking import check_all

        return check_all(batch, self.setup)

    @collector_paused()
    @with_room_for_frames
    def optimize(
        self, graph: Graph, passes: Passes, compiler: Compiler | None = None, progress: Progress = lambda _: None
    ) -> Result:
        from graphlaw.analysis.pipeline import doubts_about, run_passes

        result = run_passes(self.analyse(graph), passes, compiler, progress)
        tell(doubts_about(result))
        return result

    @collector_paused()
    @with_room_for_frames
    def memory(self, graph: Graph) -> Memory:
        from graphlaw.analysis.footprint import Footprint

        return Footprint.of(self.analyse(graph)).memory()

    @collector_paused()
    @with_room_for_frames
    def verify(self, before: Graph, after: Graph) -> Findings:
        from graphlaw.analysis.verify import verify, verifying_policy

        graphs = a_graph(before), a_graph(after)
        own = [load_policy(self.policy)] if self.facts or self.params else []
        return verify(*graphs, self._setups(verifying_policy(self.policy), *own)[0])

    @with_room_for_frames
    def explain(self, graph: Graph, fact: str, passes: Passes, at: str | None, depth: int | None) -> Account:
        from graphlaw.explain.answers import explain
        from graphlaw.explain.timeline import Timeline

        return explain(Timeline(self.analyse(graph), passes), of_kind(fact, str, "a fact as text"), depth, at)

    @with_room_for_frames
    def query(self, graph: Graph, text: str | PathLike[str], passes: Passes, at: str | None) -> list[Answer]:
        """The graph keeps what its last query worked out, unless that was given stores or facts."""
        a_graph(graph)
        setup, question = self._prepare(text, passes, at)
        if setup.facts:
            return _answers(question, setup.analyse(graph))
        key = (setup.policy, setup.engine, setup.budget, frozenset(setup.params.items()))
        # Taken out while in use, so that another thread makes its own.
        analysis = graph.memo.pop(key, None) or setup.analyse(graph)
        answers = _answers(question, analysis)
        graph.memo.clear()
        graph.memo[key] = analysis
        return answers

    def query_files(
        self, batch: Batch, text: str | PathLike[str], passes: Passes, at: str | None
    ) -> list[FileResult[Answer]]:
        return batch.run(*self._prepare(text, passes, at))

    def _prepare(self, text: str | PathLike[str], passes: Passes, at: str | None) -> tuple[Setup, Question]:
        """A file of questions may declare inputs of its own."""
        from graphlaw.analysis.queries import prepare

        policy = load_policy(self.policy)
        question = prepare(policy, of_kind(text, str | PathLike, "a rule body, a .dl file or the name of an audit"))
        if passes is not None and at is None:
            raise GraphlawError("passes run for a query only if it is asked at a phase, or at the 'end'")
        if at is not None:
            from graphlaw.explain.phase_rows import at_phase

            question = replace(question, ask=partial(at_phase(question.policy, passes, at), question.ask), bodies=())
        tell(about_policy(question.policy))
        return self._setups(question.policy if self.facts or self.params else policy)[0], question

    @cached_property
    def _store_facts(self) -> Facts:
        return store_facts(self.kernel_stores) if self.kernel_stores else {}

    def _setups(self, *policies: Policy) -> Sequence[Setup]:
        """Refuses here, once, what would fail on every graph. Each policy gets the facts that it has inputs for."""
        database_class(self.engine)
        tell(doubt for policy in policies for doubt in about_policy(policy))
        facts = given_facts(self.facts or (), policies)
        own = (with_stores(facts, self._store_facts, policy) for policy in policies)
        checked_params(self.params or {}, ChainMap(*(policy.scope.parameters for policy in policies)))
        return [
            Setup(policy, self.engine, given, self.budget, self.profile, self._params_of(policy))
            for policy, given in zip(policies, own, strict=True)
        ]

    def _params_of(self, policy: Policy) -> Params:
        declared = policy.scope.parameters
        return checked_params(
            {name: value for name, value in (self.params or {}).items() if name in declared}, declared
        )


def _answers(question: Question, analysis: Analysis) -> list[Answer]:
    tell(question.doubts(analysis))
    return question(analysis)
