"""Orders the conditions of a body into steps.

Tests run as soon as they can. Among the atoms that share a variable with what is bound, the one that is expected to
give the fewest rows comes next; one that shares none is a last resort. After each step, variables that nothing needs
any more are dropped.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple, TypeVar

from graphlaw.datalog.table import Positions
from graphlaw.datalog.values import ARITHMETIC
from graphlaw.language import program as p

Join = TypeVar("Join")


class Task(NamedTuple):
    """Solve `body` for rows of the `given` variables, and return rows of `outputs`."""

    body: p.Body
    given: tuple[str, ...]
    outputs: tuple[str, ...]


@dataclass(eq=False, repr=False, slots=True)
class Reading:
    """An atom or a set, as a table with one column for each variable that matters outside it."""

    literal: p.Atom | p.OneOf
    beside: p.Body
    variables: tuple[str, ...]
    constants: tuple[tuple[int, p.Const], ...]
    equal: tuple[tuple[int, int], ...]
    kept: Positions


class Kind(Enum):
    PROJECT = auto()
    JOIN = auto()
    PRESENT = auto()
    ABSENT = auto()
    FILTER = auto()
    ASSIGN = auto()
    ASK_HOST = auto()
    UNLESS = auto()
    AGGREGATE = auto()


@dataclass(eq=False, repr=False, slots=True)
class Step:
    """Extends rows of the variables `before` by those that it `adds`, and keeps the variables `after`."""

    kind: Kind
    literal: p.Literal | None
    before: tuple[str, ...]
    adds: tuple[str, ...]
    after: tuple[str, ...]
    keep: Positions
    """Where `after` stands in `before + adds`."""
    shared: Positions
    """Where the variables that it looks up by, or hands to its inner task, stand in `before`."""
    reading: Reading | None = None
    key: Positions = ()
    """Where the shared variables stand in the reading, or in the inner task's result."""
    inner: Task | None = None


class Urgency(IntEnum):
    TEST = auto()
    ARITHMETIC = auto()
    ABSENCE = auto()
    COSTLY = auto()
    LAST = auto()


Estimate = Callable[[Reading, Sequence[str], Sequence[Reading]], float]
"""How many rows of a reading each current row would join with, given the current variables and the other readings."""


def head_task(body: p.Body, given: tuple[str, ...], head: Sequence[p.Term]) -> Task:
    """Makes variables of the head's constants."""
    outputs = [term if isinstance(term, p.Var) else p.Var(f"#head{i}", term.span) for i, term in enumerate(head)]
    constants = [p.Compare("=", a, b, b.span) for a, b in zip(outputs, head, strict=True) if a is not b]
    return Task((*body, *constants), given, _names(outputs))


@lru_cache(maxsize=1 << 14)
def rule_task(rule: p.Rule) -> Task:
    return head_task(rule.body, (), rule.head.arguments)


def read(literal: p.Atom | p.OneOf, beside: p.Body, matters: Callable[[str], bool]) -> Reading:
    terms = literal.arguments if isinstance(literal, p.Atom) else (literal.variable,)
    first: dict[str, int] = {}
    constants, equal = [], []
    for position, term in enumerate(terms):
        if isinstance(term, p.Const):
            constants.append((position, term))
        elif first.setdefault(term.name, position) != position:
            equal.append((first[term.name], position))
    kept = {name: position for name, position in first.items() if matters(name)}
    return Reading(literal, beside, tuple(kept), tuple(constants), tuple(equal), tuple(kept.values()))


@lru_cache(maxsize=1 << 14)
def plan_as_written(task: Task) -> tuple[Step, ...]:
    """For small tables, where any connected order will do and planning would take longer than running."""
    return tuple(_steps(task, _first_fork(task), lambda *_: 2))


def plan(task: Task, estimate: Estimate) -> Iterator[Step]:
    """Chooses each step only when it is asked for, so that `estimate` can look at the rows that the last one gave."""
    return _steps(task, _kept_fork(task), estimate)


def _steps(task: Task, fork: _Fork | None, estimate: Estimate) -> Iterator[Step]:
    if not task.body:
        given, outputs = task.given, task.outputs
        yield Step(Kind.PROJECT, None, given, (), outputs, tuple(map(given.index, outputs)), ())
    while fork:
        step, fork = fork.take(fork.choose(estimate))
        yield step


class _Parts(NamedTuple):
    """What all plans of a task have in common."""

    outputs: tuple[str, ...]
    names: dict[p.Literal, set[str]]
    readings: dict[p.Literal, Reading]
    urgencies: dict[tuple[str, ...], dict[p.Literal, Urgency | None]]
    """By the bound variables. A thousand waivers are as many steps between which those stay the same."""


def names_in(task: Task) -> tuple[dict[p.Literal, set[str]], set[str]]:
    """The variables of each literal, and those that matter beyond one literal."""
    names = {literal: {variable.name for variable in p.variables_of(literal)} for literal in task.body}
    seen, repeated = set(task.outputs), set(task.outputs).intersection(task.given)
    seen.update(task.given)
    for each in names.values():
        repeated |= seen & each
        seen |= each
    return names, repeated


def _first_fork(task: Task) -> _Fork | None:
    names, repeated = names_in(task)
    readings: dict[p.Literal, Reading] = {
        literal: read(literal, task.body, repeated.__contains__)
        for literal in task.body
        if isinstance(literal, (p.Atom, p.OneOf))
    }
    return _Fork(_Parts(task.outputs, names, readings, {}), list(task.body), task.given) if task.body else None


_kept_fork = lru_cache(maxsize=1 << 14)(_first_fork)


class _Fork:
    """A plan so far. It keeps the steps that were tried from it, so planning again costs only the estimates."""

    __slots__ = ("_bound", "_choices", "_first", "_joins", "_parts", "_taken", "_urgency", "_waiting")

    def __init__(self, parts: _Parts, waiting: list[p.Literal], bound: tuple[str, ...]) -> None:
        self._parts, self._waiting, self._bound = parts, waiting, bound
        self._taken: dict[p.Literal, tuple[Step, _Fork | None]] = {}
        self._joins: list[Reading] = []
        self._choices: list[Reading] = []
        self._first: p.Literal | None = None
        self._urgency = Urgency.LAST
        known, urgencies = set(bound), parts.urgencies.setdefault(bound, {})
        for literal in waiting:
            if (reading := parts.readings.get(literal)) and not known.issuperset(reading.variables):
                self._joins.append(reading)
                continue
            if literal not in urgencies:
                urgencies[literal] = Urgency.TEST if reading else urgency_of(literal, bound)
            if (urgency := urgencies[literal]) and (not self._first or urgency < self._urgency):
                self._first, self._urgency = literal, urgency
        if self._joins and self._urgency >= Urgency.COSTLY:
            connected = [reading for reading in self._joins if not known.isdisjoint(reading.variables)]
            self._choices = connected or best_starts({each: each.variables for each in self._joins}, waiting, bound)

    def choose(self, estimate: Estimate) -> p.Literal:
        first, choices = self._first, self._choices
        if first and not choices:
            return first
        if len(choices) == 1 and self._urgency is Urgency.LAST:
            return choices[0].literal
        growths = [estimate(each, self._bound, self._joins) for each in choices]
        if first and self._urgency is Urgency.COSTLY and min(growths) > 1:
            return first
        return choices[growths.index(min(growths))].literal

    def take(self, literal: p.Literal) -> tuple[Step, _Fork | None]:
        if literal not in self._taken:
            outputs, names, readings, _ = self._parts
            waiting = self._waiting.copy()
            waiting.remove(literal)
            needed = set(outputs).union(*map(names.__getitem__, waiting))
            step = _step(literal, readings.get(literal), self._bound, needed, None if waiting else outputs)
            self._taken[literal] = step, _Fork(self._parts, waiting, step.after) if waiting else None
        return self._taken[literal]


def best_starts(
    joins: Mapping[Join, Collection[str]], waiting: Iterable[p.Literal], bound: tuple[str, ...]
) -> list[Join]:
    """Those that leave the fewest others to a product. In `a(x), b(f(x))`, `a` leads on to `b`, but `b` not to `a`."""
    equations = [each for each in waiting if isinstance(each, p.Compare) and each.operator == "="]
    computed = [each for each in equations if p.Apply in (type(each.left), type(each.right))]
    if not computed:
        return [*joins]

    def unreached(start: Join) -> int:
        known, size = {*bound, *joins[start]}, 0
        while size < len(known):
            size = len(known)
            known.update(*[names for names in joins.values() if not known.isdisjoint(names)])
            known.update(*[_names(p.binds(each, known) or ()) for each in equations])
        return sum(map(known.isdisjoint, joins.values()))

    left = list(map(unreached, joins))
    return [start for start, count in zip(joins, left, strict=True) if count == min(left)]


def urgency_of(literal: p.Literal, bound: tuple[str, ...]) -> Urgency | None:
    """Of a literal that is no atom or set. None if it cannot run yet."""
    if p.binds(literal, bound) is None:
        return None
    match literal:
        case p.Negation((p.Atom() | p.OneOf(),)):
            return Urgency.ABSENCE
        case p.Aggregation() if literal.keys and bound and set(bound).isdisjoint(_names(literal.witnesses)):
            return Urgency.LAST
        case p.Compare(left=p.Var(name)) if name.startswith("#head"):
            return Urgency.LAST
        case p.Compare() if literal.operator not in ("contains", "match") and not literal.on_text:
            if _is_arithmetic(literal.left) and _is_arithmetic(literal.right):
                return Urgency.TEST if _assigned(literal, bound) is None else Urgency.ARITHMETIC
    return Urgency.COSTLY


def _is_arithmetic(expression: p.Expression) -> bool:
    if not isinstance(expression, p.Apply):
        return True
    return expression.function in ARITHMETIC and all(map(_is_arithmetic, expression.arguments))


def _assigned(compare: p.Compare, bound: tuple[str, ...]) -> str | None:
    sides = (compare.left, compare.right)
    return next((side.name for side in sides if isinstance(side, p.Var) and side.name not in bound), None)


def step_between(literal: p.Literal, body: p.Body, before: tuple[str, ...], after: tuple[str, ...]) -> Step:
    """One step of an order that was chosen elsewhere."""
    reading = read(literal, body, {*before, *after}.__contains__) if isinstance(literal, (p.Atom, p.OneOf)) else None
    return _step(literal, reading, before, set(), after)


def _step(
    literal: p.Literal, reading: Reading | None, bound: tuple[str, ...], needed: set[str], last: tuple[str, ...] | None
) -> Step:
    inner = None
    columns: tuple[str, ...] = ()
    match literal:
        case _ if reading:
            kind = Kind.PRESENT if set(bound).issuperset(reading.variables) else Kind.JOIN
        case p.Negation((p.Atom() | p.OneOf() as negated,)):
            kind, reading = Kind.ABSENT, read(negated, (), _names(literal.outer).__contains__)
        case p.Negation():
            kind, columns = Kind.UNLESS, _names(literal.outer)
            inner = Task(literal.body, columns, columns)
        case p.Aggregation():
            kind, inner = Kind.AGGREGATE, solutions_task(literal)
            columns = _names((*literal.outer, literal.result, *literal.witnesses))
        case p.Compare() if (assigned := _assigned(literal, bound)) is not None:
            kind, columns = Kind.ASSIGN, (assigned,)
        case p.Compare():
            kind = Kind.FILTER
        case _:
            kind = Kind.ASK_HOST
    columns = reading.variables if reading else columns
    looked_up = [*filter(bound.__contains__, columns)]
    key = tuple([position for position, name in enumerate(columns) if name in bound])
    adds = tuple(filterfalse(bound.__contains__, columns))
    every = bound + adds
    after = tuple(filter(needed.__contains__, every)) if last is None else last
    shared = tuple(map(bound.index, looked_up))
    return Step(kind, literal, bound, adds, after, tuple(map(every.index, after)), shared, reading, key, inner)


def solutions_task(aggregation: p.Aggregation) -> Task:
    """Its rows are the outer variables, the target if any, and then what tells solutions apart."""
    outer = _names(aggregation.outer)
    target = (aggregation.target.name,) if aggregation.target else ()
    rest = _names(aggregation.witnesses)
    if aggregation.keys or aggregation.function in ("count", "sum"):
        every = _names([variable for literal in aggregation.body for variable in p.variables_of(literal)])
        rest = tuple(name for name in dict.fromkeys(every) if name not in outer + target)
    return Task(aggregation.body, outer, outer + target + rest)


def _names(variables: Sequence[p.Var]) -> tuple[str, ...]:
    return tuple([variable.name for variable in variables])
