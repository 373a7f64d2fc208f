"""The functions that `graphlaw` exports."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike

from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.inputs import Facts, Stores
from graphlaw.analysis.pipeline import Compiler, Result, run_passes
from graphlaw.analysis.queries import answer, as_dicts
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.given import Value
from graphlaw.graph import Graph
from graphlaw.language.cache import PolicyName, load_policy
from graphlaw.language.shipped import DEFAULT_POLICY


def optimize(
    graph: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    passes: Iterable[str] | None = None,
    kernel_stores: Stores | None = None,
    engine: str = "numpy",
    *,
    compile: Compiler | None = None,
    facts: Facts | None = None,
    budget: Budget | None = None,
) -> Result:
    """Runs a policy's passes, by default all that apply. The graph that is passed in is never changed."""
    return run_passes(
        Analysis(graph, policy, engine=engine, kernel_stores=kernel_stores, facts=facts, budget=budget), passes, compile
    )


def check(
    graph: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    facts: Facts | None = None,
    budget: Budget | None = None,
) -> list[Finding]:
    """What a policy finds wrong with a graph, the gravest first."""
    return Analysis(graph, policy, engine=engine, facts=facts, budget=budget).check()


def query(
    graph: Graph,
    text: str | PathLike[str],
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    kernel_stores: Stores | None = None,
    facts: Facts | None = None,
    budget: Budget | None = None,
) -> list[dict[str, Value]]:
    """The rows of a rule body, a `.dl` file or a shipped audit, sorted. A node is given by its name.

    The graph keeps what its last query worked out, unless that was given stores or facts.
    """
    if kernel_stores or facts:
        given = Analysis(graph, policy, engine=engine, kernel_stores=kernel_stores, facts=facts, budget=budget)
        return as_dicts(answer(given, text))
    compiled = load_policy(policy)
    key = (compiled, engine, budget)
    # Taken out while in use, so that another thread makes its own.
    analysis = graph.memo.pop(key, None) or Analysis(graph, compiled, engine=engine, budget=budget)
    rows = as_dicts(answer(analysis, text))
    graph.memo.clear()
    graph.memo[key] = analysis
    return rows
