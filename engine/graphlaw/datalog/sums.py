"""Adds numbers up without wrapping. Only a total must fit in 64 bits, so the order of its terms does not matter."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from graphlaw.datalog.budget import OverBudget
from graphlaw.datalog.keys import narrow
from graphlaw.datalog.symbols import Column

TOO_LARGE = "has a sum that does not fit in 64 bits"
HALF = 32
LOW_HALF = (1 << HALF) - 1


def exact_sum(terms: Iterable[int]) -> int:
    if not -1 << 63 <= (total := sum(terms)) < 1 << 63:
        raise OverBudget(TOO_LARGE)
    return total


def exact_sums(terms: Column, add_up: Callable[[Column], Column]) -> Column:
    """`add_up` turns 64-bit terms into totals. It is given each half of wide terms alone, and those cannot wrap."""
    wide = terms.astype(np.int64)
    if terms.itemsize < wide.itemsize:
        return narrow(add_up(wide))
    low = add_up(wide & LOW_HALF)
    high = add_up(wide >> HALF) + (low >> HALF)
    if (high != high.astype(np.int32)).any():
        raise OverBudget(TOO_LARGE)
    return narrow(high << HALF | low & LOW_HALF)
