"""Tells whether a recursion with subsumption gives the same rows in any order of evaluation.

It does if each of its relations keeps the best value for each key, and no rule derives less from a better value.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from graphlaw.language import program as p
from graphlaw.language.functions import ON_TEXT
from graphlaw.language.source import Span

Trend = int | None
"""As the rows that a rule reads get better, a value rises (1), falls (-1), stays (0) or may do anything (None)."""

FLATTENING = ("min", "max", "/", *ON_TEXT.values())
"""These can give the same result for a better argument."""


def obstacle(program: p.Program, stratum: Collection[str]) -> tuple[Span, str] | None:
    """Why the order may matter, if it may."""
    for name in stratum:
        relation = program.relations[name]
        if not relation.subsumptions:
            return relation.span, f"'{name.partition('/')[0]}' keeps what it derives from rows that are subsumed later"
        if not relation.best:
            return relation.subsumptions[-1].rule.span, f"'{name}' does not just keep the best value for each key"
    for rule in recursive_rules(program, stratum):
        if span := Flow(rule, program, stratum).fault:
            return span, "a better value may give a worse result here"
    return None


def recursive_rules(program: p.Program, stratum: Collection[str]) -> Iterator[p.Rule]:
    return (rule for name in stratum for rule in program.rules[name] if p.atoms_of(stratum, rule))


class Flow:
    """Follows the values of a rule's recursive atoms to its head."""

    def __init__(self, rule: p.Rule, program: p.Program, stratum: Collection[str]) -> None:
        self._rule = rule
        self._relations = program.relations
        self._atoms = p.atoms_of(stratum, rule)
        self._trends: dict[str, Trend] = {}
        """Only of the variables that depend on more than keys."""
        self._flattens = False
        self.fault = self._read() or self._compute() or self._derive()

    def on_keys(self) -> p.Rule:
        """The rule for the keys alone. It derives every key that the whole rule can."""
        kept = (each for each in self._rule.body if each in self._atoms or not self._depends(each))
        body = tuple(self._keys(each) if isinstance(each, p.Atom) and each in self._atoms else each for each in kept)
        return p.Rule(self._keys(self._rule.head), body, self._rule.span)

    def _keys(self, atom: p.Atom) -> p.Atom:
        return p.Atom(atom.relation, tuple(atom.arguments[i] for i in self._relations[atom.relation].keys), atom.span)

    def _columns(self, atom: p.Atom) -> list[tuple[p.Term, Trend]]:
        relation = self._relations[atom.relation]
        assert relation.best
        trends = {**dict.fromkeys(relation.keys, 0), relation.best.position: 1 if relation.best.greatest else -1}
        return [(term, trends.get(i)) for i, term in enumerate(atom.arguments)]

    def _depends(self, literal: p.Literal) -> bool:
        return any(variable.name in self._trends for variable in p.variables_of(literal))

    def _read(self) -> Span | None:
        for term, trend in (column for atom in self._atoms for column in self._columns(atom) if column[1] != 0):
            if isinstance(term, p.Const) or term.name in self._trends:
                return term.span
            self._trends[term.name] = trend
        return next((atom.span for atom in self._atoms if self._depends(self._keys(atom))), None)

    def _compute(self) -> Span | None:
        bound = {each.name for atom in self._rule.body if isinstance(atom, p.Atom) for each in p.variables_of(atom)}
        waiting = [each for each in self._rule.body if each not in self._atoms]
        while literal := next((each for each in waiting if p.binds(each, bound) is not None), None):
            waiting.remove(literal)
            new = {each.name for each in p.variables_of(literal)} - bound
            bound |= new
            if not self._depends(literal):
                continue
            if not isinstance(literal, p.Compare):
                return literal.span
            gap = _together(self._trend(literal.left), _times(self._trend(literal.right), -1))
            if new:
                [name] = new
                to_left = isinstance(literal.left, p.Var) and literal.left.name == name
                self._trends[name] = self._trend(literal.right if to_left else literal.left)
            elif gap is None or gap != {"<": -1, "<=": -1, ">": 1, ">=": 1}.get(literal.operator):
                return literal.span
        return None

    def _derive(self) -> Span | None:
        columns = [(term, self._trend(term), wanted) for term, wanted in self._columns(self._rule.head)]
        improves = any(wanted and trend == wanted for _, trend, wanted in columns)
        # What comes along with a subsumed value is harmless only if the row that it ends up in is subsumed too.
        may_carry = improves and not self._flattens and len(self._atoms) == 1
        for term, trend, wanted in columns:
            if trend != 0 and not (may_carry if wanted is None else trend == wanted):
                return term.span
        return None

    def _trend(self, expression: p.Expression) -> Trend:
        if not isinstance(expression, p.Apply):
            return self._trends.get(expression.name, 0) if isinstance(expression, p.Var) else 0
        trends = [self._trend(each) for each in expression.arguments]
        if all(trend == 0 for trend in trends):
            return 0
        self._flattens |= expression.function in FLATTENING
        match expression.function, expression.arguments:
            case "-", _:
                return _together(trends[0], _times(trends[1], -1))
            case (("*" | "/"), (_, p.Const(int(factor), parameter=""))) if factor:
                return _times(trends[0], factor)
            case "*", (p.Const(int(factor), parameter=""), _) if factor:
                return _times(trends[1], factor)
            case function, _ if function in ("+", *ON_TEXT, *ON_TEXT.values()):
                return _together(*trends)
        return None


def _times(trend: Trend, factor: int) -> Trend:
    return trend and (trend if factor > 0 else -trend)


def _together(*trends: Trend) -> Trend:
    moving = set(trends) - {0}
    return None if len(moving) > 1 else next(iter(moving), 0)
