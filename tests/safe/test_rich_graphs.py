"""`safe`, `lean` and `check` against the two judges, on a few seeded graphs. fresh_graphs.py tries many more."""

import pytest

from support.rich_graphs import rich_graph
from support.trials import Trial

MIXES = {"any": (), "in place": ("round_trips", "views", "donation"), "loops": ("loops", "merges", "subgraphs")}


def sketches(always):
    return [rich_graph(seed, always=always, races=0.3 * (seed % 6 == 0), size=5) for seed in range(30)]


@pytest.mark.parametrize("always", MIXES.values(), ids=MIXES)
def test_results_are_sound_verified_and_settled_and_lean_copies_no_more(always):
    totals = {}
    for policy in ("safe", "lean"):
        trial = Trial(policy, questions=("sound", "run", "verify", "settle", "check"))
        assert [(policy, each.kind, each.details) for each in trial.apart(trial.rewrites, sketches(always))] == []
        assert trial.totals["executed"] >= 20
        totals[policy] = trial.totals["copies after"]
    assert totals["lean"] <= totals["safe"]
