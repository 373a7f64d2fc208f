"""Traces a fact about a rewritten graph to the action that made it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from graphlaw.analysis.actions import edits_of
from graphlaw.analysis.naming import NODE
from graphlaw.datalog.proofs.search import Fact
from graphlaw.explain.question import compile_question
from graphlaw.explain.timeline import Moment, Scene, Timeline
from graphlaw.language import program as p
from graphlaw.language.program import Role
from graphlaw.rewrite.naming import new_names
from graphlaw.rewrite.request import Request

_SETS = {
    "attr_int": "set_int(n, key, _)",
    "attr_bool": "set_bool(n, key, _)",
    "attr_str": "set_str(n, key, _)",
    "attr_float": "set_float(n, key, _)",
    "attr_ints": "set_ints(n, key, i, _) ; set_bools(n, key, i, _)",
    "attr_strs": "set_strs(n, key, i, _)",
    "attr_floats": "set_floats(n, key, i, _)",
}
_PORT_SETS = {
    "dtype": "set_{side}_dtype(n, {port}, _)",
    "format": "set_{side}_format(n, {port}, _)",
    "dim": "set_{side}_shape(n, {port}, axis, _)",
    "attr_int": "set_{side}_int(n, {port}, key, _) ; set_{side}_bool(n, {port}, key, _)",
    "attr_str": "set_{side}_str(n, {port}, key, _)",
    "attr_ints": "set_{side}_ints(n, {port}, key, i, _)",
}
MAKERS = {
    "edge": """link(src, out, dst, slot) ; insert_node(src, dst, slot) ; insert_node(dst, _, _)
               ; remove_node(gone), edge(gone, _, dst, slot) ; replace_node(gone, _), edge(gone, out, dst, slot)""",
    "control": """add_control(src, dst) ; remove_node(gone), (edge(gone, _, dst, _) ; control(gone, dst))
                  ; replace_node(gone, _), (control(gone, dst) ; control(src, gone))""",
    "name": "rename_node(n, name)",
    "named_result": "replace_node(gone, n), named_result(gone, out)",
    **_SETS,
    "has_attr": " ; ".join(_SETS.values()),
    **{
        f"{side}_{fact}": text.format(side=side, port=port)
        for side, port in (("input", "slot"), ("output", "out"))
        for fact, text in _PORT_SETS.items()
    },
}
"""How the rewriter comes to make a fact, in terms of its columns. Each alternative starts with the action."""


class Origin(NamedTuple):
    moment: Moment
    action: Fact | None
    """None if the fact is a side effect, such as a new position."""


def origin(timeline: Timeline, moment: Moment, fact: Fact) -> Origin | None:
    """The phase after which a base fact has held ever since. None if the input graph has it."""
    if moment.graph is timeline.start.graph or timeline.scene(timeline.start).search.has(fact):
        return None
    after = moment.graph
    last_runs = list({each.graph: each for each in timeline.phases}.values())
    earlier = next((i for i, each in enumerate(last_runs) if each.graph is after), len(last_runs))
    for before in reversed(last_runs[:earlier]):
        scene = timeline.scene(before)
        if not scene.search.has(fact):
            return Origin(before, _listed(scene, action) if (action := _maker(scene, fact)) else None)
    return None


def _maker(scene: Scene, fact: Fact) -> Fact | None:
    created = _created(scene)
    columns = list(zip(scene.relations[fact.relation].columns, fact.row, strict=True))
    new = {each.name: created[code] for each, code in columns if each.type.base == NODE and code in created}
    if makers := MAKERS.get(scene.relations[fact.relation].host_name):
        hosted = scene.analysis.policy.program.by_host_name
        makers = re.sub(r"\w+(?=\()", lambda name: hosted[name[0]].name, makers)
        given = {each.name: code for each, code in columns} | {name: action.row[0] for name, action in new.items()}
        for alternative in compile_question(makers, scene.analysis.policy).alternatives:
            instance = alternative._replace(bindings=given)
            if scene.search.holds(instance) and isinstance(action := instance.body[0], p.Atom):
                return scene.search.fact(action, scene.search.complete(instance).bindings)
    return next(iter(new.values()), None)


def _created(scene: Scene) -> Mapping[int, Fact]:
    """By the number that each new node gets."""
    graph = scene.moment.graph
    rows = {row[0]: row for row in scene.analysis.database.table("add_node")}
    order = new_names(Request(graph, edits_of(scene.analysis)))
    return {number: Fact("add_node", rows[node]) for number, node in enumerate(order, len(graph.ops))}


def _listed(scene: Scene, action: Fact) -> Fact:
    """The action that `optimize` lists, of which this one may be a detail."""
    while (derivation := scene.prover.derivation(action)) and not derivation.solution.rule.reason:
        atoms = (each for each in derivation.solution.body if isinstance(each, p.Atom))
        whole = next((atom for atom in atoms if scene.relations[atom.relation].role is Role.ACTION), None)
        if whole is None:
            break
        action = scene.search.fact(whole, derivation.solution.bindings)
    return action
