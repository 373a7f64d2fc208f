"""Seeded random graphs with all that the memory model knows, made without the notation since its parser is slow."""

import random

from support.flow_moves import Scope
from support.graph_writer import Draft
from support.sketch import Sketch

BASIC = {"compute": 3, "copy": 4, "view": 1.2, "update": 3.5, "collective": 2.5, "broadcast": 0.6}
FEATURES = {
    "subgraphs": {"call": 0.5, "branch": 0.7},
    "carries": {"while_loop": 0.6},
    "loops": {"enter_loop": 0.8},
    "merges": {"arms": 0.8},
    "handles": {"read_handle": 2, "write_handle": 2, "hand_on": 1.2},
    "references": {"select": 0.7, "into_variable": 0.6},
    "parts": {"split": 1, "concat": 0.6, "assign_slice": 1.5},
    "reuse": {"reuse": 1.2, "accumulate": 1},
    "non_accesses": {"no_access": 0.8},
    "marks": {"marked_copy": 0.8},
    "round_trips": {"round_trip": 2, "write_back": 1.5},
    "views": {"view": 3},
    "donation": {},
    "blocks": {},
}
"""The moves that each adds, by weight. "blocks" gives broadcasts a continuous input, and fuses collectives."""


def rich_graph(seed, features=tuple(FEATURES), *, always=(), races=0.0, size=6):
    """A Sketch that has the features in `always` and about a third of `features`. Its names start with "g<seed>_".

    Control edges order each write against the other accesses of its buffer, bar a share of `races` of them.
    """
    rng = random.Random(seed)
    draft = Draft(rng, races, f"g{seed}_")
    draft.features = [name for name in FEATURES if name in always or (name in features and rng.random() < 0.35)]
    draft.moves = BASIC | {move: weight for name in draft.features for move, weight in FEATURES[name].items()}
    scope = Scope(draft, "main", depth=0)
    scope.grow(size)
    results = rng.sample(scope.values, min(3, len(scope.values))) or [scope.pick()]
    scope.add("NetOutput", results, (), reads=[])
    donated, returned = scope.give_up(results) if "donation" in draft.features else ((), ())
    return Sketch({name: list(ops.values()) for name, ops in draft.graphs.items()}, donated, returned)
