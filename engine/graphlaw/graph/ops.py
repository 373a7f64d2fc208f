"""The ops of a graph, held compactly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import overload

from graphlaw.graph.schema import OpDef

_HEAVY_BYTES = 1 << 15


class Ops(Sequence[OpDef]):
    """An immutable sequence of ops.

    A parsed op takes over ten times the memory of its encoding, so each is held encoded and is parsed on every access,
    in some microseconds. An op with weights is held parsed instead, so that no access copies them.
    """

    def __init__(self, ops: Iterable[OpDef | bytes] = ()) -> None:
        self.held = [op if type(op) is bytes and len(op) < _HEAVY_BYTES else _compact(op) for op in ops]
        """An entry is the same object in every Ops that shares that op."""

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

    def editable(self, node: int) -> OpDef:
        """A copy of that op, which the caller may change."""
        return OpDef.FromString(self.encoded(node))

    def updated(self, changes: Mapping[int, OpDef]) -> Ops:
        """These ops with some replaced, and with those whose numbers follow the last one appended."""
        result = Ops()
        result.held = self.held + [b""] * (max(changes, default=-1) + 1 - len(self))
        for node, op in changes.items():
            result.held[node] = _compact(op)
        return result


def _compact(op: OpDef | bytes) -> OpDef | bytes:
    encoded = _encoded(op)
    # A parsed copy, since the op itself would keep alive the whole message that it is part of.
    return encoded if len(encoded) < _HEAVY_BYTES else OpDef.FromString(encoded)


def _encoded(op: OpDef | bytes) -> bytes:
    return op if isinstance(op, bytes) else op.SerializeToString(deterministic=True)


def _parsed(op: OpDef | bytes) -> OpDef:
    return OpDef.FromString(op) if isinstance(op, bytes) else op
