"""The memory map of a report: a box for each tensor, in time and address, and a lane for each stream."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphlaw.analysis.footprint import Footprint, Memory, Span, Tensor

MAX_BOXES = 12_000
MAX_SIGNALS = 10_000
MAX_POINTS = 20_000


class MemoryMap(NamedTuple):
    memory: Memory
    times: int
    peak_time: int
    tensors: Sequence[Tensor]
    """Those that overlap, and then the largest."""
    codes: Sequence[int]
    """Of their buffers."""
    addresses: Sequence[int]
    overlapping: int
    """So many of the first tensors overlap another."""
    omitted: int
    curve: Sequence[tuple[int, int]]
    """The live bytes from each time on."""
    lanes: Sequence[tuple[int, list[list[int]]]]
    """Each stream, with the first and the last time of each run of its nodes."""
    signals: Sequence[tuple[str, tuple[str, int, int], tuple[str, int, int]]]
    """The means, the sender and the receiver. Each node has its name, its time and its stream."""
    omitted_signals: int


def memory_map(footprint: Footprint) -> MemoryMap:
    overlapping = {code for (code,) in footprint.table("tensor_overlaps")}
    spans = sorted(footprint.spans, key=lambda each: each.code not in overlapping)[:MAX_BOXES]
    tensors, memory = footprint.tensors(spans), footprint.memory()
    time_of = {node: time for time, node in footprint.node_at.items()}
    stream_of = {row[0]: row[1] for row in footprint.table("lane")}
    naming, texts = footprint.analysis.naming, footprint.analysis.world.symbols.texts
    links = sorted(row for row in footprint.table("lane_signal") if row[0] in stream_of and row[1] in stream_of)

    def end(node: int) -> tuple[str, int, int]:
        return naming.node(node), time_of[node], stream_of[node]

    return MemoryMap(
        memory=memory,
        times=len(time_of),
        peak_time=footprint.peak.time,
        tensors=tensors,
        codes=[each.code for each in spans],
        addresses=packed(spans) if memory.arena_bytes is None else [each.offset or 0 for each in tensors],
        overlapping=sum(each.code in overlapping for each in spans),
        omitted=len(footprint.spans) - len(spans),
        curve=_thinned(sorted((time, total) for time, total in footprint.table("live_bytes"))),
        lanes=_lanes(sorted((stream, time_of[node]) for node, stream in stream_of.items())),
        signals=[(texts[by], end(sender), end(receiver)) for sender, receiver, by in links[:MAX_SIGNALS]],
        omitted_signals=len(links[MAX_SIGNALS:]),
    )


def packed(spans: Sequence[Span]) -> list[int]:
    """Addresses without a plan: from the longest-lived on, each tensor gets the lowest that is free all its life."""
    # The rows are start, end, born and dies. The columns are the tensors so far, sorted by start.
    placed = np.zeros((4, len(spans)), np.int64)
    addresses = [0] * len(spans)
    for count, (i, span) in enumerate(sorted(enumerate(spans), key=lambda pair: pair[1].born - pair[1].dies)):
        starts, ends, born, dies = placed[:, :count]
        rivals = np.flatnonzero((born <= span.dies) & (dies >= span.born))
        floors = np.maximum.accumulate(np.concatenate([[0], ends[rivals]]))
        fits = np.append(starts[rivals] - floors[:-1] >= span.bytes, True)
        address = addresses[i] = int(floors[fits.argmax()])
        at = starts.searchsorted(address, side="right")
        placed[:, at + 1 : count + 1] = placed[:, at:count]
        placed[:, at] = address, address + span.bytes, span.born, span.dies
    return addresses


def _thinned(curve: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Points that are merged keep their highest value, so the peak stays."""
    step = -(-len(curve) // MAX_POINTS) or 1
    return [(curve[i][0], max(total for _, total in curve[i : i + step])) for i in range(0, len(curve), step)]


def _lanes(nodes: Sequence[tuple[int, int]]) -> list[tuple[int, list[list[int]]]]:
    """`nodes` are sorted pairs of a stream and a time. In a large graph, a run bridges gaps too small to see."""
    lanes: dict[int, list[list[int]]] = {}
    reach = 1 + len(nodes) // MAX_POINTS * len({stream for stream, _ in nodes})
    for stream, time in nodes:
        runs = lanes.setdefault(stream, [])
        if runs and time - runs[-1][1] <= reach:
            runs[-1][1] = time
        else:
            runs.append([time, time])
    return list(lanes.items())
