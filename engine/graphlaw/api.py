"""The public interface: all that `graphlaw` exports. Every other module may change without notice."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from mmap import mmap
from os import PathLike
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from graphlaw import formats
from graphlaw.analysis.actions import Action
from graphlaw.analysis.coverage import Coverage, Findings
from graphlaw.analysis.export import choose_relations, export, knowing_all
from graphlaw.analysis.facts.inputs import Stores
from graphlaw.analysis.file_result import FileResult
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.footprint import IdleRange, Memory, Tensor
from graphlaw.analysis.pipeline import Compiler, Result
from graphlaw.analysis.queries import arranged, as_dicts
from graphlaw.arguments import FactSources, a_graph, of_kind, paths_in
from graphlaw.batch.files import Batch
from graphlaw.datalog.budget import Budget
from graphlaw.datalog.given import Value
from graphlaw.datalog.profile import Profile
from graphlaw.errors import GraphlawError
from graphlaw.explain.reasons import Reason
from graphlaw.files import StrPath
from graphlaw.formats.folders import find_graphs
from graphlaw.formats.storage import Keep
from graphlaw.graph import Graph
from graphlaw.graph.options import Options, as_text
from graphlaw.language.cache import PolicyName
from graphlaw.language.parameters import Params
from graphlaw.language.shipped import DEFAULT_POLICY
from graphlaw.report.explanations import Explanation
from graphlaw.session import Session

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = [
    "Action",
    "Budget",
    "Coverage",
    "Explanation",
    "FileResult",
    "Finding",
    "Graph",
    "GraphlawError",
    "IdleRange",
    "Memory",
    "Reason",
    "Result",
    "Tensor",
    "check",
    "check_files",
    "dumps",
    "load",
    "loads",
    "memory",
    "optimize",
    "query",
    "query_files",
    "save",
    "to_pydatalog",
    "verify",
    "why",
    "why_not",
]


def load(path: StrPath, keep: Keep = None, *, options: Options | None = None) -> Graph:
    """Reads a graph file of any known format, gzipped or not.

    `keep` names nodes or tensors, and restricts the graph to what they need; "all" loads any file whole.
    `options` are the GE options that the graph is compiled with. They stay with its rewrites, and are not saved.
    """
    return formats.load(of_kind(path, str | PathLike, "the path of a graph file"), keep, options=options)


def loads(content: str | bytes, keep: Keep = None, *, options: Options | None = None) -> Graph:
    """Like `load`, for a file's content."""
    return formats.loads(
        of_kind(content, str | bytes | bytearray | memoryview | mmap, "a file's text or bytes"), keep, options=options
    )


def save(graph: Graph, path: StrPath, *, as_model: bool = False) -> None:
    """Writes the graph, all or nothing.

    The suffixes .air and .pb give a binary ModelDef, .graph the notation, and any other the text of `dumps`.
    A further .gz compresses.
    """
    formats.save(a_graph(graph), of_kind(path, str | PathLike, "a path to write to"), as_model=as_model)


def dumps(graph: Graph, *, as_model: bool = False) -> str:
    """The graph as a ModelDef in protobuf text. One read from a bare GraphDef stays one, unless `as_model` is set."""
    return formats.dumps(a_graph(graph), as_model=as_model)


def optimize(
    graph: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    passes: Iterable[str] | None = None,
    kernel_stores: Stores | None = None,
    engine: str = "numpy",
    *,
    compile: Compiler | None = None,
    facts: FactSources | None = None,
    params: Params | None = None,
    budget: Budget | None = None,
) -> Result:
    """Runs a policy's passes, by default all that apply. The graph that is passed in is never changed."""
    return Session(policy, engine, kernel_stores, facts, budget, params=params).optimize(graph, passes, compile)


def check(
    graph: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    kernel_stores: Stores | None = None,
    facts: FactSources | None = None,
    params: Params | None = None,
    budget: Budget | None = None,
) -> Findings:
    """What a policy finds wrong with a graph, the gravest first. The list's `coverage` says what was checked."""
    return Session(policy, engine, kernel_stores, facts, budget, params=params).check(graph)


def verify(
    before: Graph,
    after: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    kernel_stores: Stores | None = None,
    facts: FactSources | None = None,
    params: Params | None = None,
    budget: Budget | None = None,
    profile: Profile | None = None,
) -> Findings:
    """The ways in which `after`, on the device, can do what `before` does not mean. None if the rewrite is sound.

    The policy says what operators do with memory. Its own passes and findings play no part.
    """
    return Session(policy, engine, kernel_stores, facts, budget, profile=profile, params=params).verify(before, after)


def query(
    graph: Graph,
    text: str | PathLike[str],
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    sort: str | Iterable[str] | None = None,
    limit: int | None = None,
    passes: Iterable[str] | None = None,
    at: str | None = None,
    kernel_stores: Stores | None = None,
    facts: FactSources | None = None,
    params: Params | None = None,
    budget: Budget | None = None,
) -> list[dict[str, Value]]:
    """The rows of a rule body, a `.dl` file or a shipped audit, sorted. A node is given by its name.

    `sort` names columns, as in "-bytes" for the largest first. `at` is a phase, such as "rw.tidy", or "end".
    The graph keeps what its last query worked out, unless that was given stores or facts.
    """
    answers = Session(policy, engine, kernel_stores, facts, budget, params=params).query(graph, text, passes, at)
    return as_dicts(arranged(answers, sort, limit))


def memory(
    graph: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    facts: FactSources | None = None,
    params: Params | None = None,
    budget: Budget | None = None,
) -> Memory:
    """Where the memory goes: by its plan if the graph is built, and otherwise as an estimate."""
    return Session(policy, engine, None, facts, budget, params=params).memory(graph)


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
    facts: FactSources | None = None,
    params: Params | None = None,
    budget: Budget | None = None,
) -> Explanation:
    """A proof of a fact, finding or action if it holds, and otherwise the conditions that failed.

    `at` is a phase, such as "rw.tidy", or "end". The passes run only if the answer depends on them.
    `why_not` is another name for this function.
    """
    account = Session(policy, engine, kernel_stores, facts, budget, params=params).explain(
        graph, fact, passes, at, depth
    )
    return Explanation(account.holds, account.reasons, account.notes)


why_not = why


def check_files(
    paths: StrPath | Iterable[StrPath],
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    executor: Executor | None = None,
    keep: Keep = None,
    options: Options | None = None,
    kernel_stores: Stores | None = None,
    facts: FactSources | None = None,
    params: Params | None = None,
    budget: Budget | None = None,
) -> list[FileResult[Finding]]:
    """`check` on files, and on the graphs in folders. A file that cannot be used gets an `error`, and stops no other.

    An executor's workers must be able to read the graphs. The policy is sent to them.
    """
    return Session(policy, engine, kernel_stores, facts, budget, params=params).check_files(
        _batch(paths, keep, options, executor)
    )


def query_files(
    paths: StrPath | Iterable[StrPath],
    text: str | PathLike[str],
    policy: PolicyName = DEFAULT_POLICY,
    engine: str = "numpy",
    *,
    executor: Executor | None = None,
    keep: Keep = None,
    options: Options | None = None,
    passes: Iterable[str] | None = None,
    at: str | None = None,
    kernel_stores: Stores | None = None,
    facts: FactSources | None = None,
    params: Params | None = None,
    budget: Budget | None = None,
) -> list[FileResult[dict[str, Value]]]:
    """`query` on files and folders, in the manner of `check_files`."""
    session = Session(policy, engine, kernel_stores, facts, budget, params=params)
    files: list[FileResult[Any]] = session.query_files(_batch(paths, keep, options, executor), text, passes, at)
    return [replace(file, items=as_dicts(file.items)) for file in files]


def to_pydatalog(
    graph: Graph,
    policy: PolicyName = DEFAULT_POLICY,
    relations: Iterable[str] | None = None,
    *,
    kernel_stores: Stores | None = None,
    facts: FactSources | None = None,
    params: Params | None = None,
) -> SimpleNamespace:
    """Asserts a graph's relations, by default all, in this thread's pyDatalog session, in place of their old facts.

    Each is an attribute of the result, as a term for in-line queries. A node is given by its name.
    """
    from graphlaw.analysis.pydatalog_session import assert_relations

    analysis = Session(policy, kernel_stores=kernel_stores, facts=facts, params=params).analyse(graph)
    names = None if relations is None else [relations] if isinstance(relations, str) else list(relations)
    analysis = knowing_all(analysis, names or ())
    return assert_relations(export(analysis, choose_relations(analysis, names)))


def _batch(paths: StrPath | Iterable[StrPath], keep: Keep, options: Options | None, executor: Executor | None) -> Batch:
    kept = keep if isinstance(keep, str) else list(keep or ())
    read = partial(formats.load, keep=kept, options=dict(as_text(options or {})))
    return Batch(find_graphs(paths_in(paths)).paths, read, executor)
