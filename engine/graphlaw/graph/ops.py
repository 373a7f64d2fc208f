"""The ops of a graph, held compactly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import not_
from typing import overload

import numpy as np

from graphlaw.algorithms.columns import Column
from graphlaw.graph.schema import OpDef

HEAVY_BYTES = 1 << 15
NO_KIND = -1


class Ops(Sequence[OpDef]):
    """An immutable sequence of ops.

    A parsed op takes over ten times the memory of its encoding, so each is held encoded and is parsed on every access,
    in some microseconds. An op with weights is held parsed instead, so that no access copies them.
    """

    def __init__(self, ops: Iterable[OpDef | bytes] = ()) -> None:
        self.held = [op if type(op) is bytes and len(op) < HEAVY_BYTES else _compact(op) for op in ops]
        """An entry is the same object in every Ops that shares that op."""

    @cached_property
    def kinds(self) -> Column:
        """Ops of one kind have the same outline. Whoever knows some sets them, as numbers below that of the ops."""
        return np.full(len(self.held), NO_KIND, np.int32)

    def __add__(self, other: Ops) -> Ops:
        result = Ops()
        result.held = self.held + other.held
        result.kinds = np.append(self.kinds, np.where(other.kinds == NO_KIND, NO_KIND, other.kinds + len(self)))
        return result

    def examples(self, nodes: Column) -> tuple[Column, Column]:
        """The first of these nodes of each kind, with all that have none; and the place of each node's example."""
        kinds, places = self.kinds[nodes], np.arange(len(nodes))
        first = np.full(len(self) + 1, len(nodes))
        np.minimum.at(first, kinds, places)
        example = np.where(kinds == NO_KIND, places, first[kinds])
        is_example = example == places
        return nodes[is_example], (np.cumsum(is_example) - 1)[example]

    def __len__(self) -> int:
        return len(self.held)

    @overload
    def __getitem__(self, index: int) -> OpDef: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[OpDef]: ...
    def __getitem__(self, index: int | slice) -> OpDef | Sequence[OpDef]:
        if isinstance(index, slice):
            return Ops(self.held[index])
        return _parsed(self.held[index])

    def __iter__(self) -> Iterator[OpDef]:
        return map(_parsed, self.held)

    def encoded(self, node: int) -> bytes:
        return _encoded(self.held[node])

    def all_encoded(self, nodes: Column) -> list[bytes]:
        """By node number. Only the entries of those nodes count."""
        encoded = [op if isinstance(op, bytes) else b"" for op in self.held]
        for node in nodes[np.fromiter(map(not_, encoded), np.bool_, len(encoded))[nodes]].tolist():
            encoded[node] = self.encoded(node)
        return encoded

    def editable(self, node: int) -> OpDef:
        """A copy of that op, which the caller may change."""
        return OpDef.FromString(self.encoded(node))

    def updated(self, changes: Mapping[int, OpDef | bytes], alike: Iterable[Sequence[int]] = ()) -> Ops:
        """These ops with some replaced, and with those whose numbers follow the last one appended.

        `alike` has groups of the changed ops that have the same outline.
        """
        result = Ops()
        result.held = self.held + [b""] * (max(changes, default=-1) + 1 - len(self))
        result.kinds = kinds = np.append(self.kinds, np.zeros(len(result) - len(self), np.int32))
        kinds[list(changes)] = kinds[len(self) :] = NO_KIND
        unused = np.flatnonzero(np.bincount(kinds[kinds != NO_KIND], minlength=len(kinds)) == 0)
        for kind, nodes in zip(unused.data, alike, strict=False):
            kinds[nodes] = kind
        for node, op in changes.items():
            result.held[node] = _compact(op)
        return result


def _compact(op: OpDef | bytes) -> OpDef | bytes:
    encoded = _encoded(op)
    # A parsed copy, since the op itself would keep alive the whole message that it is part of.
    return encoded if len(encoded) < HEAVY_BYTES else OpDef.FromString(encoded)


def _encoded(op: OpDef | bytes) -> bytes:
    return op if isinstance(op, bytes) else op.SerializeToString(deterministic=True)


def _parsed(op: OpDef | bytes) -> OpDef:
    return OpDef.FromString(op) if isinstance(op, bytes) else op
