"""Checks `weaker(...) <= stronger(...) :- body.`, and recognises the kind that keeps the best value for each key."""

from __future__ import annotations

from graphlaw.language import program as p
from graphlaw.language import syntax as s
from graphlaw.language.inference import Inference
from graphlaw.language.lowering import Lowering
from graphlaw.language.safety import check_safety
from graphlaw.language.scope import Scope
from graphlaw.language.source import Diagnostics
from graphlaw.language.vetoes import asked_about


def add_subsumption(statement: s.Subsumption, scope: Scope, diagnostics: Diagnostics) -> None:
    name, other = statement.weaker.name, statement.stronger.name
    if not (relation := scope.relation(name, diagnostics)):
        return
    if other.text != name.text:
        diagnostics.error(other.span, f"a row of '{name.text}' can be subsumed only by another row of '{name.text}'")
    elif relation.role is not p.Role.RELATION:
        diagnostics.error(name.span, f"'{name.text}' is not declared by a plain .decl, so its rows cannot be subsumed")
    else:
        errors = diagnostics.errors
        parts = (statement.weaker, statement.stronger, *filter(None, [statement.body]))
        bodies = Lowering(scope, diagnostics).query(s.And(parts, statement.span))
        for body in bodies if errors == diagnostics.errors else ():
            relation.subsumptions += (_checked(statement, body, scope, diagnostics),)


def _checked(statement: s.Subsumption, body: p.Body, scope: Scope, diagnostics: Diagnostics) -> p.Subsumption:
    span = statement.span
    atoms = {each.span: each for each in body if isinstance(each, p.Atom)}
    weaker, stronger = atoms[statement.weaker.span], atoms[statement.stronger.span]
    check_safety(body, (), (), diagnostics)
    inference = Inference(scope, diagnostics)
    inference.body(body)
    if asked_about(body):
        diagnostics.error(span, "a subsumption cannot ask what is waived")
    pairs = list(zip(weaker.arguments, stronger.arguments, strict=True))
    keys = tuple(i for i, (a, b) in enumerate(pairs) if _name(a) and _name(a) == _name(b))
    others = [pair for i, pair in enumerate(pairs) if i not in keys]
    outer = {each.name: each for pair in others for each in p.variables_in(pair)}
    differ = p.Negation(tuple(p.Compare("=", a, b, span) for a, b in others), tuple(outer.values()), span)

    best = None
    match [each for each in body if each not in (weaker, stronger)]:
        case [p.Compare("<" | "<=" | ">" | ">=") as test] if _all_free(pairs, len(keys)):
            best = _best(test, pairs)
            if best and len(others) > 1 and test.operator.endswith("="):
                message = f"rows that tie would subsume each other; write '{test.operator[0]}'"
                diagnostics.error(test.span, message)
    if not best and not keys:
        message = "the two sides share no column, so every row is compared with every row"
        diagnostics.warn(span, message, "slow-subsumption")
    return p.Subsumption(p.Rule(weaker, (*body, differ), span, inference.types), stronger, keys, best)


def _name(term: p.Expression) -> str:
    return term.name if isinstance(term, p.Var) else ""


def _all_free(pairs: list[tuple[p.Term, p.Term]], keys: int) -> bool:
    """The sides have no constant, and repeat a variable only as a key."""
    names = {_name(term) for pair in pairs for term in pair}
    return "" not in names and len(names) == 2 * len(pairs) - keys


def _best(test: p.Compare, pairs: list[tuple[p.Term, p.Term]]) -> p.Best | None:
    sides = (_name(test.left), _name(test.right))
    lesser, greater = sides if test.operator.startswith("<") else sides[::-1]
    for position, (weaker, stronger) in enumerate(pairs):
        if lesser != greater and {_name(weaker), _name(stronger)} == {lesser, greater}:
            return p.Best(position, _name(stronger) == greater, test.on_text)
    return None
