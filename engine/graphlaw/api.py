"""The public interface: all that `graphlaw` exports. Every other module may change without notice."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from types import SimpleNamespace
from typing import TYPE_CHECKING

from graphlaw.analysis.actions import Action
from graphlaw.analysis.analysis import Analysis
from graphlaw.analysis.export import choose_relations, export
from graphlaw.analysis.facts.inputs import Facts, Stores
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.pipeline import Compiler, Result, run_passes
from graphlaw.analysis.queries import answer, as_dicts, prepare
from graphlaw.analysis.verify import verify
from graphlaw.batch.dump_stages import with_first_stages
from graphlaw.batch.files import FileResult, Setup, survey
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.given import Value
from graphlaw.errors import GraphlawError
from graphlaw.explain.reasons import Reason
from graphlaw.files import StrPath
from graphlaw.formats import dumps, load, loads, save
from graphlaw.formats.folders import find_graphs
from graphlaw.formats.storage import Keep
from graphlaw.graph import Graph
from graphlaw.language.cache import PolicyName, load_policy
from graphlaw.language.shipped import DEFAULT_POLICY
from graphlaw.report.explanations import Explanation

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = [
    "Action",
    "Budget",
    "Explanation",
    "FileResult",
    "Finding",
    "Graph",
    "GraphlawError",
    "Reason",
    "Result",
    "check",
    "check_files",
    "dumps",
    "load",
    "loads",
    "optimize",
    "query",
    "query_files",
    "save",
    "to_pydatalog",
    "verify",
    "why",
    "why_not",
]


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


def why(
    graph: Graph,
    fact: str,
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    passes: Iterable[str] | None = None,
    at: str | None = None,
    depth: int | None = None,
    kernel_stores: Stores | None = None,
    facts: Facts | None = None,
    budget: Budget | None = None,
) -> Explanation:
    """A proof of a fact, finding or action if it holds, and otherwise the conditions that failed.

    `at` is a phase, such as "rw.tidy", or "end". The passes run only if the answer depends on them.
    `why_not` is another name for this function.
    """
    from graphlaw.explain.answers import explain
    from graphlaw.explain.timeline import Timeline

    analysis = Analysis(graph, policy, engine=engine, kernel_stores=kernel_stores, facts=facts, budget=budget)
    account = explain(Timeline(analysis, passes), fact, depth, at)
    return Explanation(account.holds, account.reasons, account.notes)


why_not = why


def check_files(
    paths: StrPath | Iterable[StrPath],
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    executor: Executor | None = None,
    keep: Keep = None,
    budget: Budget | None = None,
) -> list[FileResult[Finding]]:
    """`check` on files, and on the graphs in folders. A file that cannot be used gets an `error`, and stops no other.

    An executor's workers must be able to read the graphs. The policy is sent to them.
    """
    setup = Setup.of(policy, keep, engine, None, budget)
    return with_first_stages(survey(find_graphs(paths).paths, setup, Analysis.check, executor))


def query_files(
    paths: StrPath | Iterable[StrPath],
    text: str | PathLike[str],
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    executor: Executor | None = None,
    keep: Keep = None,
    kernel_stores: Stores | None = None,
    budget: Budget | None = None,
) -> list[FileResult[dict[str, Value]]]:
    """`query` on files and folders, in the manner of `check_files`."""
    setup = Setup.of(policy, keep, engine, kernel_stores, budget)
    files = survey(find_graphs(paths).paths, setup, prepare(setup.policy, text), executor)
    return [FileResult(file.path, as_dicts(file.items), file.error, file.notes, file.graph_name) for file in files]


def to_pydatalog(
    graph: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    relations: Iterable[str] | None = None,
    *,
    kernel_stores: Stores | None = None,
) -> SimpleNamespace:
    """Asserts a graph's relations, by default all, in this thread's pyDatalog session, in place of their old facts.

    Each is an attribute of the result, as a term for in-line queries. A node is given by its name.
    """
    from graphlaw.analysis.pydatalog_session import assert_relations

    analysis = Analysis(graph, policy, kernel_stores=kernel_stores)
    return assert_relations(export(analysis, choose_relations(analysis, relations)))
