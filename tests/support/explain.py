"""Asks why, of rules and a graph that are given as text."""

import graphlaw
from graphlaw.analysis.analysis import Analysis
from graphlaw.explain.answers import explain
from graphlaw.explain.timeline import Timeline
from graphlaw.report.explanations import explanation_lines
from support.datalog import compiled


def timeline(rules, graph="x = Data()", engine="numpy"):
    """The rules are those of test.dl, from its line 1, and can use graph.dl."""
    policy = compiled(f'{rules.strip()}\n.import "graph.dl"\n')
    return Timeline(Analysis(graphlaw.loads(graph), policy, engine=engine))


def told(where, fact, **options):
    """The text, between line breaks as in a triple-quoted string."""
    return "\n".join(["", *explanation_lines(explain(where, fact, **options)), ""])


def every_reason(reasons):
    for reason in reasons:
        yield reason
        yield from every_reason(reason.children)
