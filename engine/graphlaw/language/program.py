"""Rules in the form that is evaluated: one head, no disjunction, and only variables and constants in atoms."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from graphlaw.language.source import Span
from graphlaw.language.types import Type


class Var(NamedTuple):
    name: str
    """Unique in its rule. A `#` marks one that is local or made by the compiler; before it stands what was written."""
    span: Span

    @property
    def written(self) -> str:
        return self.name.partition("#")[0]


class Const(NamedTuple):
    value: int | str
    span: Span
    is_member: bool = False
    parameter: str = ""
    """If it is a `.param`, its name. `value` is then only the default."""


class Apply(NamedTuple):
    """A function, an operator or a constructor."""

    function: str
    arguments: tuple[Expression, ...]
    span: Span


Term: TypeAlias = Var | Const
Expression: TypeAlias = Var | Const | Apply


@dataclass(eq=False, slots=True)
class Atom:
    """A relation, with a term for each column."""

    relation: str
    arguments: tuple[Term, ...]
    span: Span


@dataclass(eq=False, slots=True)
class Builtin:
    """A test that the host answers."""

    relation: str
    arguments: tuple[Term, ...]
    span: Span


@dataclass(eq=False, slots=True)
class Waived(Builtin):
    """Whether a veto matches that row. It is checked like a built-in, and then gives way to the vetoes."""


@dataclass(eq=False, slots=True)
class OneOf:
    """A variable has one of some constants."""

    variable: Var
    options: tuple[Const, ...]
    span: Span


@dataclass(eq=False, slots=True)
class Compare:
    """A test of two values. An `=` may also give a variable its value."""

    operator: str
    """A comparison, `contains` or `match`."""
    left: Expression
    right: Expression
    span: Span
    on_text: bool = False
    cast: Type | None = None
    """For `as(right, T)`, which is an `=` whose left side has the type T."""


@dataclass(eq=False, slots=True)
class Negation:
    """Its body has no solution."""

    body: Body
    outer: tuple[Var, ...]
    """The variables that it takes from the enclosing body."""
    span: Span
    pattern: int | None = None
    """If it stands for a veto, how many literals match the pattern. What was written after that follows them."""


class Key(NamedTuple):
    variable: Var
    descending: bool
    on_text: bool = False


@dataclass(eq=False, slots=True)
class Aggregation:
    """A result from all the solutions of its body."""

    result: Var
    """Occurs nowhere in the aggregation's own body, and is bound by nothing else."""
    function: str
    target: Var | None
    body: Body
    outer: tuple[Var, ...]
    span: Span
    witnesses: tuple[Var, ...] = ()
    on_text: bool = False
    keys: tuple[Key, ...] = ()
    """With keys it gives each solution a result. It then has no outer variables: all its named ones are witnesses."""
    groups: tuple[Var, ...] = ()

    @property
    def needed(self) -> tuple[Var, ...]:
        """The variables that its body must give values."""
        return (*self.witnesses, *filter(None, [self.target]), *(key.variable for key in self.keys), *self.groups)

    @property
    def selects(self) -> bool:
        """It keeps only the solutions that rank first."""
        return self.function in ("first", "last")


Literal: TypeAlias = Atom | Builtin | OneOf | Compare | Negation | Aggregation
Body: TypeAlias = tuple[Literal, ...]


class Listing(NamedTuple):
    """In a message: the last column of the rows of `relation` that start with the values of `variables`."""

    relation: str
    variables: tuple[str, ...]


class Placeholder(NamedTuple):
    variable: str


Template: TypeAlias = tuple[str | Placeholder | Listing, ...]


Constants: TypeAlias = tuple[int | str, ...]
Demand: TypeAlias = tuple[str, tuple[tuple[int, Constants], ...]]
"""That relation has a row, and has one of the listed constants in each of those columns."""


class Outline(NamedTuple):
    """What can be told of a rule without solving it, in plain values."""

    relation: str
    in_phase: bool
    row: Constants | None
    """If it is a fact without parameters."""
    demands: tuple[Demand, ...]


@dataclass(eq=False, slots=True)
class Rule:
    """Its head holds for each solution of its body."""

    head: Atom
    body: Body
    span: Span
    types: Mapping[str, Type] = field(default_factory=dict)
    reason: Template = ()
    in_phase: bool = False
    outline: Outline | None = field(default=None, init=False, repr=False)
    """Where `outline_of` keeps its answer."""


class Best(NamedTuple):
    """The column of which a relation keeps only the least, or the greatest, value for each key."""

    position: int
    greatest: bool
    on_text: bool


class Subsumption(NamedTuple):
    rule: Rule
    """It derives the rows that are dropped. Its head stands in its body too."""
    stronger: Atom
    keys: tuple[int, ...]
    """The columns in which both sides have the same variable."""
    best: Best | None

    @property
    def conditions(self) -> Body:
        return tuple(each for each in self.rule.body if each not in (self.rule.head, self.stronger))


class Role(StrEnum):
    RELATION = "relation"
    TABLE = "table"
    COMPUTED = "computed"
    BUILTIN = "builtin"
    CONSTRUCTOR = "constructor"
    ACTION = "action"
    FINDING = "finding"
    INTERNAL = "internal"
    """Made by the compiler for one row, or the domain, of a decision list."""


SEVERITIES = ("error", "warning", "note", "fatal")


class Column(NamedTuple):
    name: str
    type: Type


@dataclass(eq=False, slots=True)
class Relation:
    """A declaration, with all that directives say of it."""

    name: str
    columns: tuple[Column, ...]
    role: Role
    span: Span
    doc: str = ""
    input: Mapping[str, str] | None = None
    """The options of its `.input`."""
    algorithm: str = ""
    operands: tuple[str, ...] = ()
    defaults: tuple[str, ...] = ()
    """The operands that were left out."""
    follows: str = ""
    """The order that the host works it out from."""
    severity: str = ""
    message: Template = ()
    remedy: Template = ()
    bytes: str = ""
    hook: bool = False
    private: bool = False
    deprecated: str | None = None
    """What replaces it."""
    alias: str = ""

    @property
    def host_name(self) -> str:
        """What Python knows an input, a built-in or an action by. A user's declaration may have taken that name."""
        return self.alias or self.name

    @property
    def host_reads(self) -> tuple[str, ...]:
        """The relations that must be complete before the host is asked for this one."""
        return *self.operands, *self.defaults, *filter(None, [self.follows])

    @property
    def is_offered(self) -> bool:
        return not self.private and self.deprecated is None and self.role is not Role.INTERNAL

    subsumptions: tuple[Subsumption, ...] = ()

    @property
    def keys(self) -> tuple[int, ...]:
        """The columns in which a row and one that subsumes it always agree."""
        return tuple(i for i in range(len(self.columns)) if all(i in each.keys for each in self.subsumptions))

    @property
    def best(self) -> Best | None:
        return self.subsumptions[0].best if len(self.subsumptions) == 1 else None


class LazyRules(Mapping[str, tuple[Rule, ...]]):
    """Rules that cost something to read, with what is known beforehand."""

    with_users_rules: Iterable[str]
    differences: tuple[Program, frozenset[str]] | None = None
    """For a phase: its policy's program, and the relations that may have other rows than there."""


@dataclass(eq=False, repr=False)
class Program:
    """Rules that are evaluated together: those of a policy, or of one of its phases."""

    relations: Mapping[str, Relation]
    rules: Mapping[str, tuple[Rule, ...]]
    """By the relation that they derive."""
    needs: Mapping[str, tuple[str, ...]]
    """The relations that each one's rules, or algorithm, read."""
    strata: Mapping[str, tuple[str, ...]]
    """For each relation, those that are evaluated together with it. A key comes after the keys that it needs."""

    @cached_property
    def by_host_name(self) -> Mapping[str, Relation]:
        return {relation.host_name: relation for relation in self.relations.values()}

    @cached_property
    def inputs(self) -> Mapping[str, Relation]:
        return {name: relation for name, relation in self.relations.items() if relation.input is not None}

    @cached_property
    def users_rules(self) -> Mapping[str, list[Rule]]:
        """Those that a user had a hand in, if only by a veto. The shipped rules' tests count as users' files."""
        names = self.rules.with_users_rules if isinstance(self.rules, LazyRules) else self.rules
        return {name: own for name in names if (own := [*filter(_is_users, self.rules[name])])}

    def is_recursive(self, relation: str) -> bool:
        return relation in self.needs[relation] or len(self.strata[relation]) > 1

    def read_by(self, relations: Iterable[str]) -> set[str]:
        """Those relations, and all that they depend on."""
        found = set(relations)
        queue = list(found)
        while queue:
            queue = [*set().union(*map(self.needs.__getitem__, queue)) - found]
            found.update(queue)
        return found


@lru_cache(maxsize=1 << 13)
def _is_users(rule: Rule) -> bool:
    return any(each.span.source.is_users for each, _ in walk((rule.head, *rule.body)))


def variables_in(expressions: Iterable[Expression]) -> Iterator[Var]:
    for expression in expressions:
        if isinstance(expression, Var):
            yield expression
        elif isinstance(expression, Apply):
            yield from variables_in(expression.arguments)


def parameters_in(literals: Iterable[Literal]) -> Iterator[Const]:
    waiting: list[Expression] = []
    for literal, _ in walk(tuple(literals)):
        if isinstance(literal, Atom | Builtin | OneOf):
            waiting += literal.options if isinstance(literal, OneOf) else literal.arguments
        elif isinstance(literal, Compare):
            waiting += (literal.left, literal.right)
    for expression in waiting:
        if isinstance(expression, Apply):
            waiting += expression.arguments
        elif isinstance(expression, Const) and expression.parameter:
            yield expression


def variables_of(literal: Literal) -> tuple[Var, ...]:
    """The variables that a literal shares with the body that it stands in."""
    if isinstance(literal, Waived):
        return tuple(term for term in literal.arguments if isinstance(term, Var) and term.written != "_")
    if isinstance(literal, (Atom, Builtin)):
        return tuple([term for term in literal.arguments if isinstance(term, Var)])
    match literal:
        case OneOf():
            return (literal.variable,)
        case Compare():
            return tuple(variables_in((literal.left, literal.right)))
        case Negation():
            return literal.outer
        case Aggregation():
            return (literal.result, *literal.outer, *literal.witnesses)


def walk(body: Body, nested: bool = False) -> Iterator[tuple[Literal, bool]]:
    """Every literal, and whether it stands inside a negation or an aggregation."""
    for literal in body:
        yield literal, nested
        if isinstance(literal, Negation | Aggregation):
            yield from walk(literal.body, True)


def atoms_of(relations: Container[str], rule: Rule) -> list[Atom]:
    return [literal for literal in rule.body if isinstance(literal, Atom) and literal.relation in relations]


def binds(literal: Literal, bound: Container[str]) -> tuple[Var, ...] | None:
    """The variables that have values after the literal, or None if it needs more than `bound` to run."""
    if isinstance(literal, Atom | OneOf):
        return variables_of(literal)
    if isinstance(literal, Compare) and literal.operator == "=":
        for target, value in ((literal.left, literal.right), (literal.right, literal.left)):
            if isinstance(target, Var) and all(variable.name in bound for variable in variables_in([value])):
                return (target,)
    needed = literal.outer if isinstance(literal, Aggregation) else variables_of(literal)
    return variables_of(literal) if all(variable.name in bound for variable in needed) else None


def variables_in_text(template: Template) -> Iterator[str]:
    for part in template:
        if not isinstance(part, str):
            yield from part.variables if isinstance(part, Listing) else [part.variable]
