"""Which ranges come to lie directly on which, if they are laid down one after another."""

import numpy as np

from graphlaw.algorithms.columns import Column


def overlaid(keys: Column, starts: Column, ends: Column) -> tuple[Column, Column]:
    """Pairs (upper, lower) of indexes, where a range covers a place at which `lower` was on top. None may be empty.

    A range hides for good all but two of the runs that it meets, so there are at most three pairs for each.
    """
    _, addresses = np.unique(np.concatenate([starts, ends]), return_inverse=True)
    borders, cells = np.unique(np.tile(keys, 2).astype(np.int64) << 32 | addresses, return_inverse=True)
    # A run of cells with one range on top has that range at its first cell.
    begins, top = bytearray(b"\1") * len(borders), [-1] * len(borders)
    upper, lower = [], []
    for index, (start, end) in enumerate(zip(*(half.tolist() for half in np.split(cells, 2)), strict=True)):
        for border in (end, start):
            if not begins[border]:
                top[border], begins[border] = top[begins.rfind(1, 0, border)], 1
        cell = start
        while cell < end:
            if top[cell] >= 0:
                upper.append(index)
                lower.append(top[cell])
            begins[cell] = 0
            cell = begins.find(1, cell)
        top[start], begins[start] = index, 1
    return np.array(upper, np.int64), np.array(lower, np.int64)
