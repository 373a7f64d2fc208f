"""Reads a run of encoded ops by a few calls into protobuf, with no step in Python for each op.

A function here gives None where it meets anything unusual. The plain way then reads the same, or words the refusal.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import compress, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from graphlaw.algorithms.columns import Column
from graphlaw.formats import wire
from graphlaw.graph.schema import OP_FIELD, partial_op
from graphlaw.graph.views import IDENTIFYING_FIELDS

MAX_OPS, _MAX_BYTES = 1024, 1 << 14
_OP_TAG = wire.header(OP_FIELD, 0)[0]
_OPEN = -(1 << 31)
_NO_ID, _NO_INPUT = -(1 << 63), "\0"
_Identities, _, _ = partial_op(IDENTIFYING_FIELDS, listing=True)
_DIVIDER = _Identities(name=[""], id=[_NO_ID], input=[_NO_INPUT]).SerializeToString()


class Identities(NamedTuple):
    names: list[str]
    ids: Column
    input_counts: Column
    inputs: list[str]
    """Of all the ops, one after the other."""


class Links(NamedTuple):
    edges: Column
    """Rows of source, output, target and input."""
    controls: Column
    """Rows of source and target, each once."""
    control_entries: int


def run_at(data: bytes, start: int, end: int) -> tuple[list[bytes], int]:
    """The ops without weights that follow each other from that place in a GraphDef, and where they end."""
    ops: list[bytes] = []
    for _ in range(MAX_OPS):
        if start + 3 > end or data[start] != _OP_TAG:
            break
        size, body = data[start + 1], start + 2
        if size > 0x7F:
            size, body = size - 0x80 | data[body] << 7, body + 1
        if size >= _MAX_BYTES or body + size > end:
            break
        ops.append(data[body : (start := body + size)])
    return ops, start


def identities(ops: Sequence[bytes]) -> Identities | None:
    """Parses well-framed ops as one message, in which each field lists the values of them all, between dividers."""
    merged, count = _Identities.FromString(_DIVIDER.join([b"", *ops, b""])), len(ops)
    names, ids, inputs = merged.name[:], np.array(merged.id[:], np.int64), merged.input[:]
    is_input = np.fromiter(map(_NO_INPUT.__ne__, inputs), np.bool_, len(inputs))
    id_dividers, input_dividers = np.flatnonzero(ids == _NO_ID), np.flatnonzero(~is_input)
    if len(id_dividers) != count + 1 or len(input_dividers) != count + 1:
        return None
    if len(names) != 2 * count + 1 or any(names[::2]) or not all(names[1::2]):
        return None
    last = ids[id_dividers[1:] - 1]
    return Identities(
        names[1::2], np.where(last == _NO_ID, 0, last), np.diff(input_dividers) - 1, [*compress(inputs, is_input.data)]
    )


def links(first: int, counts: Sequence[int], entries: list[str], numbers: Mapping[str, int]) -> Links | None:
    """The edges into the nodes from `first` on, which have so many of those entries in their `input`."""
    parts = [*map(str.rpartition, entries, repeat(":"))]
    ports = {text: port_number(text) for text in set(map(itemgetter(2), parts))} | {"": _OPEN}
    if "" in numbers or None in ports.values():
        return None
    src = np.fromiter(map(numbers.get, map(itemgetter(0), parts), repeat(-1)), np.int32, len(parts))
    out = np.fromiter(map(ports.__getitem__, map(itemgetter(2), parts)), np.int32, len(parts))
    is_open = out == _OPEN
    if is_open.sum() != entries.count("") or (src[~is_open] < 0).any():
        return None
    dst = np.repeat(np.arange(first, first + len(counts), dtype=np.int32), counts)
    is_control = (out < 0) & ~is_open
    slots_before = np.append(0, np.cumsum(~is_control))
    slot = slots_before[:-1] - slots_before[np.cumsum(counts) - counts][dst - first]
    controls = np.stack([src, dst], axis=1)[is_control]
    once = np.sort(np.unique(controls.view(np.int64).ravel(), return_index=True)[1])
    return Links(np.stack([src, out, dst, slot], axis=1, dtype=np.int32)[out >= 0], controls[once], len(controls))


@lru_cache(maxsize=256)
def port_number(text: str) -> int | None:
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 10 else None
