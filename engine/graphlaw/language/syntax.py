"""Rule files as they are written. `program` has the smaller form that they are lowered to."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from graphlaw.language.program import Role as Role
from graphlaw.language.source import Diagnostic, Source, Span


@dataclass(frozen=True, slots=True)
class Word:
    """A name. As a value it is a variable, `_`, an enum member, `true` or `false`."""

    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Constant:
    value: int | str
    span: Span


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple[Word | Constant, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Call:
    """An atom where a condition is expected; a function, operator or constructor where a value is."""

    name: Word
    arguments: tuple[Value, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Waived(Call):
    """Asks whether a veto or a waiver matches that row."""


@dataclass(frozen=True, slots=True)
class Key:
    value: Value
    descending: bool


@dataclass(frozen=True, slots=True)
class Aggregate:
    function: str
    target: Value | None
    body: Condition
    span: Span
    keys: tuple[Key, ...] = ()
    """What follows `by`, and then what follows `per`."""
    groups: tuple[Value, ...] = ()

    @property
    def values(self) -> tuple[Value, ...]:
        """All that is written before the colon."""
        return (*filter(None, [self.target]), *(key.value for key in self.keys), *self.groups)


@dataclass(frozen=True, slots=True)
class Comparison:
    operator: str
    left: Value
    right: Value
    span: Span


@dataclass(frozen=True, slots=True)
class Not:
    condition: Condition
    span: Span


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Condition, ...]
    span: Span


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Condition, ...]
    span: Span


Cell: TypeAlias = Word | Constant | Choice
Value: TypeAlias = Word | Constant | Choice | Call | Aggregate
Condition: TypeAlias = Call | Comparison | Not | And | Or
Grid: TypeAlias = tuple[tuple[Cell, ...], ...]


@dataclass(frozen=True, slots=True)
class Statement:
    span: Span
    doc: str


@dataclass(frozen=True, slots=True)
class Import(Statement):
    path: Constant


@dataclass(frozen=True, slots=True)
class Export(Statement):
    names: tuple[Word, ...]


@dataclass(frozen=True, slots=True)
class Deprecation(Statement):
    name: Word
    advice: Constant


@dataclass(frozen=True, slots=True)
class Parameter(Statement):
    name: Word
    type: Word
    default: Word | Constant


class TypeForm(StrEnum):
    SUBTYPE = "subtype"
    UNION = "union"
    ENUM = "enum"
    MORE_MEMBERS = "more members"
    OPAQUE = "opaque"


@dataclass(frozen=True, slots=True)
class TypeDeclaration(Statement):
    form: TypeForm
    name: Word
    parts: tuple[Word, ...]
    """The supertype, the alternatives, the members, or the relation of labels."""


@dataclass(frozen=True, slots=True)
class Column:
    name: Word
    type: Word


@dataclass(frozen=True, slots=True)
class Declaration(Statement):
    role: Role
    name: Word
    columns: tuple[Column, ...]
    """For a table or a constructor, the result comes last."""
    grid: Grid = ()
    algorithm: Word | None = None
    operands: tuple[Word, ...] = ()
    severity: Word | None = None
    message: Constant | None = None
    remedy: Constant | None = None
    bytes: Word | None = None
    hook: bool = False
    follows: Word | None = None


@dataclass(frozen=True, slots=True)
class Operand:
    name: Word
    columns: tuple[Column, ...]
    default: Word | None


@dataclass(frozen=True, slots=True)
class Algorithm(Statement):
    name: Word
    inputs: tuple[Operand, ...]
    columns: tuple[Column, ...]
    follows: Word | None


@dataclass(frozen=True, slots=True)
class InputOutput(Statement):
    direction: str
    names: tuple[Word, ...]
    options: tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Facts(Statement):
    name: Word
    grid: Grid


@dataclass(frozen=True, slots=True)
class Clause(Statement):
    heads: tuple[Call, ...]
    body: Condition | None


@dataclass(frozen=True, slots=True)
class Subsumption(Statement):
    weaker: Call
    stronger: Call
    body: Condition | None


@dataclass(frozen=True, slots=True)
class DecisionRow(Statement):
    value: Value
    condition: Condition | None


@dataclass(frozen=True, slots=True)
class Decision(Statement):
    head: Call
    domain: Condition | None
    rows: tuple[DecisionRow, ...]


@dataclass(frozen=True, slots=True)
class Veto(Statement):
    pattern: Call
    body: Condition | None


@dataclass(frozen=True, slots=True)
class OverrideRelation(Statement):
    name: Word


@dataclass(frozen=True, slots=True)
class OverrideCell(Statement):
    name: Word
    row: tuple[Cell, ...]


@dataclass(frozen=True, slots=True)
class OverrideCells(Statement):
    name: Word
    grid: Grid


@dataclass(frozen=True, slots=True)
class OverridePass(Statement):
    name: Word
    phase: Word | None


@dataclass(frozen=True, slots=True)
class Place:
    after: bool
    neighbour: Word


@dataclass(frozen=True, slots=True)
class Phase(Statement):
    name: Word
    place: Place | None
    repeat: bool
    statements: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Pass(Statement):
    name: Word
    place: Place | None
    when: Word | None
    phases: tuple[Phase, ...]


@dataclass(frozen=True, slots=True)
class Text:
    """What stands between triple quotes. The span leaves the quotes out."""

    span: Span


Content: TypeAlias = Text | Constant
"""Written in place, or the path of a file."""
Pattern: TypeAlias = Word | Call | Constant
"""A finding, with or without its columns, or a part of its message."""


@dataclass(frozen=True, slots=True)
class GraphStep(Statement):
    content: Content


@dataclass(frozen=True, slots=True)
class StoreStep(Statement):
    content: Content


@dataclass(frozen=True, slots=True)
class ParamStep(Statement):
    name: Word
    value: Word | Constant


@dataclass(frozen=True, slots=True)
class GivenStep(Statement):
    facts: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class ExpectStep(Statement):
    body: Condition
    rows: Grid | None


@dataclass(frozen=True, slots=True)
class RunStep(Statement):
    passes: tuple[Word, ...]
    refusals: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True)
class ResultStep(Statement):
    content: Content | None
    """None for `unchanged`."""


@dataclass(frozen=True, slots=True)
class CheckStep(Statement):
    findings: tuple[Pattern, ...]


@dataclass(frozen=True, slots=True)
class VerifyStep(Statement):
    rewrite: Content | None
    findings: tuple[Pattern, ...]


Step: TypeAlias = (
    GraphStep | StoreStep | ParamStep | GivenStep | ExpectStep | RunStep | ResultStep | CheckStep | VerifyStep
)


@dataclass(frozen=True, slots=True)
class Test(Statement):
    """The compiler passes over it. Only `graphlaw.testing` looks inside."""

    name: Constant
    steps: tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class File:
    source: Source
    doc: str
    statements: tuple[Statement, ...]
    errors: tuple[Diagnostic, ...]
    unreadable: frozenset[str]
    """The words of the statements that were left out for their errors."""
