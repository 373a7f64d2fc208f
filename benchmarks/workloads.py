"""Datalog programs for the evaluator, each in three languages. Each has numbers for facts, and a relation `out`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Facts = dict[str, list[np.ndarray]]


class Workload(NamedTuple):
    facts: Callable[[int], Facts]
    rules: str
    clingo: str
    sql: str
    """Over tables whose columns are a, b, c and d."""


def _layers(nodes: int) -> Facts:
    """A node reads one or two of the last three. Op 0 is a constant, 1 a variable, 2 an allreduce, 3 an Assign."""
    random = np.random.default_rng(1)
    dst = np.concatenate([np.arange(3, nodes), np.arange(3, nodes, 2)])
    slot = (np.arange(len(dst)) >= nodes - 3).astype(np.int64)
    src = dst - random.integers(1, 4, len(dst))
    return {"node": [np.arange(nodes), random.integers(0, 12, nodes)], "edge": [src, np.zeros_like(src), dst, slot]}


def _ladder(nodes: int) -> Facts:
    """Three chains with rungs, so that a search from the top needs a round for every three nodes."""
    src = np.arange(nodes - 4)
    return {"edge": [np.concatenate([src, src[::3]]), np.concatenate([src + 3, src[::3] + 4])]}


def _sparse(rows: int) -> Facts:
    """A random graph in which nearly every node reaches every other."""
    nodes = int(rows**0.5)
    pairs = np.unique(np.random.default_rng(1).integers(0, nodes, (5 * nodes, 2)), axis=0)
    return {"edge": [pairs[:, 0], pairs[:, 1]]}


def _tree(rows: int) -> Facts:
    child = np.arange(1, int((3 * rows) ** 0.5))
    return {"edge": [(child - 1) // 2, child]}


EDGES = ".decl edge(a: number, b: number) .input edge\n"

VERDICTS = Workload(
    _layers,
    """
    .decl node(n: number, op: number) .decl edge(src: number, out: number, dst: number, slot: number) .input node, edge
    .decl shared(n: number, out: number) .decl gives(n: number, out: number, type: number)
    .decl takes(n: number, slot: number, type: number) .decl verdict(gives: number, takes: number, verdict: number)
    .decl out(dst: number, slot: number, verdict: number)
    shared(n, o) :- edge(n, o, _, _), edges = count : edge(n, o, _, _), edges > 1.
    gives(n, o, 2) :- edge(n, o, _, _), node(n, {1, 3}).
    gives(n, o, 0) :- edge(n, o, _, _), node(n, 0).
    gives(n, o, 0) :- shared(n, o), node(n, op), op != 1, op != 3.
    gives(n, o, 1) :- edge(n, o, _, _), node(n, op), op > 1, op != 3, !shared(n, o).
    takes(n, s, 2) :- edge(_, _, n, s), node(n, 2).
    takes(n, 0, 1) :- edge(_, _, n, 0), node(n, 3).
    takes(n, s, 0) :- edge(_, _, n, s), node(n, op), op != 2, (op != 3 ; s != 0).
    verdict(0,0,0). verdict(0,1,2). verdict(0,2,1). verdict(1,0,0). verdict(1,1,2). verdict(1,2,0).
    verdict(2,0,0). verdict(2,1,0). verdict(2,2,1).
    out(d, s, v) :- edge(n, o, d, s), gives(n, o, g), takes(d, s, t), verdict(g, t, v).
    """,
    """
    shared(N,O) :- edge(N,O,D,S), edge(N,O,E,T), (D,S) < (E,T).
    gives(N,O,2) :- edge(N,O,_,_), node(N,(1;3)).
    gives(N,O,0) :- edge(N,O,_,_), node(N,0).
    gives(N,O,0) :- shared(N,O), node(N,P), P != 1, P != 3.
    gives(N,O,1) :- edge(N,O,_,_), node(N,P), P > 1, P != 3, not shared(N,O).
    takes(N,S,2) :- edge(_,_,N,S), node(N,2).
    takes(N,0,1) :- edge(_,_,N,0), node(N,3).
    takes(N,S,0) :- edge(_,_,N,S), node(N,P), P != 2, (P,S) != (3,0).
    verdict(0,0,0; 0,1,2; 0,2,1; 1,0,0; 1,1,2; 1,2,0; 2,0,0; 2,1,0; 2,2,1).
    out(D,S,V) :- edge(N,O,D,S), gives(N,O,G), takes(D,S,T), verdict(G,T,V).
    """,
    """
    WITH ports AS (SELECT a, b, count(*) AS edges FROM edge GROUP BY a, b),
    gives AS (SELECT p.a, p.b, CASE WHEN n.b IN (1, 3) THEN 2 WHEN n.b = 0 OR edges > 1 THEN 0 ELSE 1 END AS t
              FROM ports p JOIN node n ON n.a = p.a),
    takes AS (SELECT DISTINCT e.c, e.d, CASE WHEN n.b = 2 THEN 2 WHEN n.b = 3 AND e.d = 0 THEN 1 ELSE 0 END AS t
              FROM edge e JOIN node n ON n.a = e.c),
    verdict(g, t, v) AS (VALUES (0,0,0), (0,1,2), (0,2,1), (1,0,0), (1,1,2), (1,2,0), (2,0,0), (2,1,0), (2,2,1))
    SELECT DISTINCT e.c, e.d, v FROM edge e JOIN gives g ON (g.a, g.b) = (e.a, e.b)
    JOIN takes t ON (t.c, t.d) = (e.c, e.d) JOIN verdict ON (verdict.g, verdict.t) = (g.t, t.t)
    """,
)

REACHABILITY = Workload(
    _ladder,
    EDGES + ".decl out(n: number) out({0, 1, 2}). out(b) :- out(a), edge(a, b).",
    "out(0..2). out(B) :- out(A), edge(A,B).",
    "WITH RECURSIVE r(n) AS (SELECT * FROM range(3) UNION SELECT b FROM r JOIN edge ON a = n) SELECT * FROM r",
)

CLOSURE = Workload(
    _sparse,
    EDGES + ".decl out(a: number, b: number) out(a, b) :- edge(a, b). out(a, c) :- out(a, b), edge(b, c).",
    "out(A,B) :- edge(A,B). out(A,C) :- out(A,B), edge(B,C).",
    "WITH RECURSIVE r(x, y) AS (SELECT a, b FROM edge UNION SELECT x, b FROM r JOIN edge ON a = y) SELECT * FROM r",
)

SAME_GENERATION = Workload(
    _tree,
    EDGES
    + """.decl out(a: number, b: number)
    out(x, y) :- edge(p, x), edge(p, y), x != y.
    out(x, y) :- edge(a, x), out(a, b), edge(b, y).""",
    "out(X,Y) :- edge(P,X), edge(P,Y), X != Y. out(X,Y) :- edge(A,X), out(A,B), edge(B,Y).",
    """WITH RECURSIVE r(x, y) AS (SELECT e.b, f.b FROM edge e JOIN edge f ON e.a = f.a WHERE e.b != f.b
    UNION SELECT e.b, f.b FROM r JOIN edge e ON e.a = x JOIN edge f ON f.a = y) SELECT * FROM r""",
)

WORKLOADS = {
    "types and verdicts": VERDICTS,
    "deep reachability": REACHABILITY,
    "transitive closure": CLOSURE,
    "same generation": SAME_GENERATION,
}
