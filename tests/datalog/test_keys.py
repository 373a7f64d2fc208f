"""Indexes find the rows that a search through them finds, however their keys are packed."""

import numpy as np
import pytest

from graphlaw.datalog.index import Index, Members
from graphlaw.datalog.keys import Ragged, among


@pytest.mark.parametrize("seed", range(4))
def test_pairs_with_one_large_second_value(seed):
    rng = np.random.default_rng(seed)
    rows = [(int(rng.integers(-5, 40)), int(rng.integers(3))) for _ in range(60)] + [(7, 300 + seed)]
    asked = [(a, b) for a in (-(1 << 40), *range(-7, 42)) for b in (-1, 0, 1, 2, 3, 300, 301, 1 << 40)]
    columns, keys = [*np.array(rows, np.int32).T], [*np.array(asked).T]
    index = Index(columns)
    assert isinstance(index.packing, Ragged)
    assert Members(columns, 0).has(keys).tolist() == [pair in rows for pair in asked]
    for pair, start, count in zip(asked, *index.find(keys), strict=True):
        assert index.rows_at(np.arange(start, start + count)).tolist() == [
            i for i, row in enumerate(rows) if row == pair
        ]
        assert np.diff(index.offsets)[index.bucket_finder()(pair)] == count
    for wanted in (columns[0][:1], columns[0][:5], columns[1]):
        assert among(keys[0], wanted).tolist() == np.isin(keys[0], wanted).tolist()
