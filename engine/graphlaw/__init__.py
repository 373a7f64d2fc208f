"""Finds and repairs memory conflicts in Ascend GraphEngine graphs, by Datalog rules."""

from graphlaw.analysis.actions import Action
from graphlaw.analysis.explain.reasons import Reason
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.pipeline import Result
from graphlaw.analysis.survey import FileResult
from graphlaw.analysis.verify import verify
from graphlaw.api import check, check_files, optimize, query, query_files, to_pydatalog, why, why_not
from graphlaw.datalog.budget import Budget
from graphlaw.errors import GraphlawError
from graphlaw.graph import Graph, dumps, load, loads, save
from graphlaw.report.explanations import Explanation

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
