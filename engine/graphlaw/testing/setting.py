"""What a test supplies: graphs, kernel stores and facts."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from itertools import chain
from pathlib import Path

from graphlaw.analysis.facts.inputs import Facts
from graphlaw.analysis.facts.stores import Store, store_facts
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.formats import load
from graphlaw.formats.build import build
from graphlaw.formats.notation import reader as notation
from graphlaw.graph import Graph
from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.imports import Files
from graphlaw.language.parameter_declarations import value_of
from graphlaw.language.policy import Policy
from graphlaw.language.rules import RuleCompiler
from graphlaw.language.shipped import is_shipped
from graphlaw.language.source import Diagnostics, RuleError
from graphlaw.language.strata import stratify


def graph_of(content: s.Content) -> Graph:
    if isinstance(content, s.Constant):
        return load(_path(content))
    path = content.span.source.path
    return build(notation.read(_in_place(content).encode(), path), path)


def store_of(content: s.Content) -> Store:
    if isinstance(content, s.Constant):
        return _path(content)
    try:
        store: Store = json.loads(content.span.text)
        if not isinstance(store, dict):
            raise GraphlawError("a store is one JSON object")
        store_facts([store])
    except json.JSONDecodeError as error:
        start = content.span.start + error.pos
        raise RuleError.at(content.span._replace(start=start, end=start), f"a store is JSON: {error.msg}") from None
    except (GraphlawError, ValueError, RecursionError) as error:
        raise RuleError.at(content.span, str(error).removeprefix("kernel_stores[0]: ")) from None
    return store


def _path(name: s.Constant) -> Path:
    path = Path(name.span.source.path).parent / str(name.value)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise RuleError.at(name.span, f"there is no file {name.span.text} beside this one")
    return path


def _in_place(text: s.Text) -> str:
    """The text after as much space as precedes it in its file, so that a reader's positions are those of the file."""
    line, column = text.span.source.locate(text.span.start)
    return "\n" * (line - 1) + " " * (column - 1) + text.span.text


def param_value(step: s.ParamStep, policy: Policy) -> int | str:
    name, declared = step.name.text, policy.scope.parameters
    if name not in declared:
        raise RuleError.at(step.name.span, f"there is no parameter '{name}'{did_you_mean(name, declared)}")
    return value_of(step.value, declared[name])


def given_rules(step: s.GivenStep, policy: Policy) -> list[p.Rule]:
    diagnostics = Diagnostics()
    clauses = [s.Clause(fact.span, "", (fact,), None) for fact in step.facts]
    rules = RuleCompiler(Files(), policy.scope, diagnostics).compile(clauses).rules
    diagnostics.raise_errors()
    return rules


def with_rules(policy: Policy, rules: list[p.Rule]) -> Policy:
    """The policy with further facts, which hold in every phase too."""

    def extended(program: p.Program) -> p.Program:
        return stratify(program.relations, chain(*program.rules.values(), rules), Diagnostics())

    if not rules:
        return policy
    passes = {
        name: each._replace(phases=tuple(phase._replace(program=extended(phase.program)) for phase in each.phases))
        for name, each in policy.passes.items()
    }
    return replace(policy, program=extended(policy.program), passes=passes)


def no_facts(policy: Policy) -> Facts:
    """For each input that a user's program would supply, no rows. In a test it holds what is given, and no more."""
    inputs = (each for each in policy.program.relations.values() if each.input is not None)
    files = {each.name: each.span.source for each in inputs}
    own = {source for source in set(files.values()) if not is_shipped(source.path)}
    return {name: () for name, source in files.items() if source in own}
