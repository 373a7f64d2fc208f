"""Where the memory goes, as lines of text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from graphlaw.analysis.footprint import LISTED, Memory, Tensor
from graphlaw.report.text import amount, counted, table_lines

ORDER = "the nodes run one at a time, in the file's order"
ARENA_USES = {
    "live": "alive at the peak",
    "shared": "idle then, and reused by several tensors",
    "unshared": "idle then, and kept for one tensor",
    "unused": "used by no tensor",
}


def memory_lines(memory: Memory) -> Iterator[str]:
    if memory.peak_node is None:
        yield "peak: unknown, since no tensor of the step has a known size"
    else:
        yield f"peak: {'at least ' * bool(memory.unsized)}{amount(memory.peak_bytes)} at {memory.peak_node}, if {ORDER}"
    if memory.steps:
        yield f"step: {memory.steps[0]}" if len(memory.steps) == 1 else f"{len(memory.steps):,} steps are taken as one"
    yield from _arena_lines(memory)
    if memory.unsized:
        yield f"left out: {counted(memory.unsized, 'tensor')} of unknown size"
    if kinds := [(kind, amount(count)) for kind, count in memory.bytes_by_kind.items()]:
        yield "all tensors, by kind (variables and weights are not in the peak)"
        yield from (f"    {line}" for line in table_lines(kinds))
    yield from _tensor_lines("alive at the peak", memory.live)
    yield from _tensor_lines("largest", memory.largest)
    yield from _tensor_lines("longest-lived", memory.longest_lived)


def _arena_lines(memory: Memory) -> Iterator[str]:
    if memory.arena_bytes is None:
        yield "arena: none, since the graph has no static memory plan; the figures are estimates"
        return
    yield f"arena: {amount(memory.arena_bytes)}"
    uses = ((amount(count), ARENA_USES[use]) for use, count in memory.arena_by_use.items())
    yield from (f"    {line}" for line in table_lines(uses))
    if memory.idle:
        yield "largest ranges that are never reused"
        causes = {"unused": "a hole above", "unshared": "kept for"}
        rows = (
            (amount(each.bytes), f"at {each.offset:,}", f"{causes[each.use]} {_name(each.tensor)}")
            for each in memory.idle
        )
        yield from (f"    {line}" for line in table_lines(rows))


def _name(tensor: Tensor) -> str:
    return f"{tensor.node}:{'workspace ' * (tensor.kind == 'workspace')}{tensor.index}"


def _tensor_lines(heading: str, tensors: Sequence[Tensor]) -> Iterator[str]:
    if not tensors:
        return
    yield heading
    rows = (
        (amount(each.bytes), each.kind, f"{each.born:,}-{each.dies:,}", _name(each), each.last_node)
        for each in tensors[:LISTED]
    )
    yield from (f"    {line}" for line in table_lines([("size", "kind", "alive", "tensor", "until"), *rows]))
    if rest := tensors[LISTED:]:
        yield f"    {amount(sum(each.bytes for each in rest))} in {len(rest):,} more"
