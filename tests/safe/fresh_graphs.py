"""Runs safe's rw pass on cases read from standard input, and judges each result with the brute-force checker.

    generate_cases.py --pass rw --random-only --seed 2026 --count 10000 |
        PYTHONPATH=tests python tests/safe/fresh_graphs.py

A case is a line of JSON with a "name" and an "input" graph. The exit status is 1 if any result is unsound.
"""

import json
import sys
from collections import Counter

import graphlaw
from support.oracle import violations
from support.plain_graph import COPIES


def copies(graph):
    return sum(graph.types[n] in COPIES for n in graph.nodes)


def main():
    totals = Counter(graphs=0, unsound=0)
    for case in map(json.loads, sys.stdin):
        before = graphlaw.loads(case["input"])
        after = graphlaw.optimize(before, passes=["rw"]).graph
        if found := violations(before, after):
            print(case["name"], found, flush=True)
        totals.update(graphs=1, unsound=bool(found), copies_before=copies(before), copies_after=copies(after))
    print(json.dumps(totals))
    return int(totals["unsound"] > 0)


if __name__ == "__main__":
    sys.exit(main())
