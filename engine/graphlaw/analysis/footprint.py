"""Where a graph's memory goes, as `footprint.dl` derives it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nsmallest
from typing import NamedTuple

from graphlaw.analysis.peak import Totals

LISTED = 10


@dataclass(frozen=True, slots=True)
class Tensor:
    node: str
    index: int
    """The number of the node's output, or of its workspace."""
    kind: str
    """`input`, `result`, `temporary`, `copy` or `workspace`."""
    bytes: int
    born: int
    """The place, in the order, of the first node that needs it."""
    dies: int
    """The place of the last."""
    last_node: str
    offset: int | None
    """In the arena, if there is one."""


@dataclass(frozen=True, slots=True)
class IdleRange:
    """A part of the arena that is not alive at the peak, and is never reused."""

    offset: int
    bytes: int
    use: str
    """`unshared` if it is for `tensor` alone, and `unused` if it is a hole just above `tensor`."""
    tensor: Tensor


@dataclass(frozen=True)
class Memory:
    """Variables and weights lie outside the arena, and count only in `bytes_by_kind`."""

    arena_bytes: int | None
    """None unless the graph is built, and has a static plan."""
    peak_bytes: int
    peak_node: str | None
    """None if no tensor has a known size."""
    live: tuple[Tensor, ...]
    """Those alive at the peak, the largest first."""
    largest: tuple[Tensor, ...]
    longest_lived: tuple[Tensor, ...]
    """Without the inputs, which live all along."""
    bytes_by_kind: Mapping[str, int] = field(hash=False)
    """Of all tensors, whenever they live. It has the kinds `variable` and `weight` too."""
    unsized: int
    """So many tensors have no known size, and count in no figure."""
    arena_by_use: Mapping[str, int] = field(hash=False)
    """The arena's bytes that are `live` at the peak, or else for several tensors (`shared`), for one (`unshared`) or
    for none (`unused`)."""
    idle: tuple[IdleRange, ...]
    """The largest."""
    steps: tuple[str, ...]
    """In a framework's file, the step that all this is about, or the steps that were taken as one."""


class Span(NamedTuple):
    """A tensor with a size and a lifetime, as the database codes it."""

    bytes: int
    born: int
    dies: int
    node: int
    number: int
    kind: int
    code: int


class Footprint(Totals):
    """With each tensor."""

    @cached_property
    def spans(self) -> list[Span]:
        """The largest first."""
        lives = {code: life for code, *life in self.table("lifetime")}
        spans = (
            Span(self._sizes[code], lives[code][0], lives[code][1], node, number, kind, code)
            for code, node, number, kind in self.table("tensor")
            if code in lives and self._sizes.get(code)
        )
        return sorted(spans, key=lambda each: (-each.bytes, each.born, each.node, each.number, each.dies))

    @cached_property
    def node_at(self) -> dict[int, int]:
        return {time: node for node, time in self.table("time_of")}

    def tensors(self, spans: Iterable[Span]) -> tuple[Tensor, ...]:
        name, texts = self.analysis.naming.node, self.analysis.world.symbols.texts
        return tuple(
            Tensor(name(node), number, texts[kind], size, born, dies, name(self.node_at[dies]), self._offsets.get(code))
            for size, born, dies, node, number, kind, code in spans
        )

    def memory(self) -> Memory:
        peak, kinds, texts = self.peak, Counter[str](), self.analysis.world.symbols.texts
        for code, _, _, kind in self.table("tensor"):
            kinds[texts[kind]] += self._sizes.get(code, 0)
        made = (each for each in self.spans if texts[each.kind] != "input")
        return Memory(
            arena_bytes=self.arena_bytes,
            peak_bytes=peak.bytes,
            peak_node=None if peak.node is None else self.analysis.naming.node(peak.node),
            live=self.tensors(each for each in self.spans if each.born <= peak.time <= each.dies),
            largest=self.tensors(self.spans[:LISTED]),
            longest_lived=self.tensors(nsmallest(LISTED, made, key=lambda each: each.born - each.dies)),
            bytes_by_kind=_largest_first(kinds.items()),
            unsized=self.unsized,
            arena_by_use=_largest_first((texts[use], size) for use, size in self.table("arena_use")),
            idle=self._idle(),
            steps=self.steps,
        )

    def _idle(self) -> tuple[IdleRange, ...]:
        rows = nsmallest(LISTED, self.table("idle_range"), key=lambda row: (-row[1], row[0]))
        spans, texts = {each.code: each for each in self.spans}, self.analysis.world.symbols.texts
        return tuple(
            IdleRange(start, size, texts[use], *self.tensors([spans[code]])) for start, size, use, code in rows
        )

    @cached_property
    def _offsets(self) -> dict[int, int]:
        return {row[0]: row[1] for row in self.table("tensor_offset")}

    @cached_property
    def _sizes(self) -> dict[int, int]:
        return {row[0]: row[1] for row in self.table("tensor_bytes")}


def _largest_first(sizes: Iterable[tuple[str, int]]) -> dict[str, int]:
    return {name: size for name, size in sorted(sizes, key=lambda pair: (-pair[1], pair[0])) if size}
