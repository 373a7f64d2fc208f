"""`verify` against the two judges, on seeded edits of random graphs. tests/safe/fresh_graphs.py tries many more."""

from functools import partial

import pytest

from support.rich_graphs import rich_graph
from support.trials import Trial

MIXES = {"any": (), "in place": ("round_trips", "views", "donation"), "loops": ("loops", "merges", "subgraphs")}


@pytest.mark.parametrize("always", MIXES.values(), ids=MIXES)
def test_no_wrong_edit_is_accepted_and_most_sound_ones_are(always):
    trial = Trial()
    sketches = [rich_graph(seed, always=always, size=5) for seed in range(100, 130)]
    failures = trial.apart(partial(trial.edits, each=3, seed=0), sketches)
    assert [(each.kind, each.details) for each in failures if each.kind != "verify rejects a sound edit"] == []
    sound = trial.totals["edits"] - trial.totals["unsound edits"]
    assert min(sound, trial.totals["edits with wrong data"]) >= 10
    assert len(failures) <= sound // 4
