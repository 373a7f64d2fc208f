"""A compiled set of rule files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from graphlaw.language.program import Body, Column, Program, Role, Rule
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostic, Source, Span

Value = TypeVar("Value")


class Phase(NamedTuple):
    name: str
    doc: str
    repeat: bool
    program: Program
    """The policy's own rules and those of the phase."""


class Pass(NamedTuple):
    name: str
    doc: str
    when: str
    """A relation that must have a row for the default pipeline to run the pass, if any."""
    phases: tuple[Phase, ...]


class Directive(NamedTuple):
    """An `.input`, `.output` or `.printsize` of one relation."""

    relation: str
    direction: str
    options: Mapping[str, str]
    span: Span


@dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """Its names, and a program for the rules outside any phase and for each phase."""

    doc: str
    roots: tuple[Source, ...]
    sources: tuple[Source, ...]
    """The roots and all that they import."""
    absent: tuple[str, ...]
    """Paths at which an import was looked for in vain."""
    scope: Scope
    program: Program
    """The rules outside any phase."""
    passes: Mapping[str, Pass]
    inputs: tuple[Directive, ...]
    outputs: tuple[Directive, ...]
    warnings: tuple[Diagnostic, ...]
    vetoes: tuple[Rule, ...] = ()
    """Those outside any phase. The head of each is its pattern."""
    on_demand: frozenset[str] = frozenset()
    """The deprecated names that a question may still bring in."""
    inherited: frozenset[str] = frozenset()
    """In a policy that is cut: the relations on which its last root has no bearing."""

    @property
    def programs(self) -> list[Program]:
        """Its own, then that of each phase."""
        return [self.program, *(phase.program for each in self.passes.values() for phase in each.phases)]

    @property
    def rules(self) -> list[Rule]:
        """Of all its programs, each once."""
        return [*dict.fromkeys(rule for program in self.programs for each in program.rules.values() for rule in each)]

    def cut_to(self, host_names: Iterable[str]) -> Policy:
        """Without passes, and without the rules that do not bear on those relations."""
        whole = self.program
        unlisted = (name for name, each in whole.relations.items() if each.role in (Role.BUILTIN, Role.CONSTRUCTOR))
        kept = whole.read_by([*(whole.by_host_name[name].name for name in host_names), *unlisted])

        def cut(by_name: Mapping[str, Value]) -> dict[str, Value]:
            return {name: value for name, value in by_name.items() if name in kept}

        scope = replace(self.scope, relations=cut(whole.relations))
        program = Program(scope.relations, cut(whole.rules), cut(whole.needs), cut(whole.strata))
        return replace(self, scope=scope, program=program, passes={}, inputs=(), outputs=(), vetoes=())


class Query(NamedTuple):
    columns: tuple[Column, ...]
    """The named variables, in the order in which they are first written."""
    alternatives: tuple[Body, ...]
    span: Span
