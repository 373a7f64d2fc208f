"""Finds and repairs memory conflicts in Ascend GraphEngine graphs, by Datalog rules."""

from graphlaw.analysis.actions import Action
from graphlaw.analysis.findings import Finding
from graphlaw.analysis.pipeline import Result
from graphlaw.api import check, optimize, query
from graphlaw.datalog.budget import Budget
from graphlaw.errors import GraphlawError
from graphlaw.graph import Graph, dumps, load, loads, save

__all__ = [
    "Action",
    "Budget",
    "Finding",
    "Graph",
    "GraphlawError",
    "Result",
    "check",
    "dumps",
    "load",
    "loads",
    "optimize",
    "query",
    "save",
]
