"""`check` on a built graph with 8 streams and heavy reuse, beside the same graph without its plan."""

from __future__ import annotations

from pathlib import Path

from benchmarks.commands import EXAMPLE
from benchmarks.graphs import Builder
from benchmarks.measure import Measured, agree, graphlaw, heading, isolated, row
from graphlaw.graph.schema import ModelDef

STREAMS, LAYER, SIZE = 8, 24, 256 * 256 * 4 + 32
SLOT = SIZE // 512 * 512 + 512


def model(size: int) -> ModelDef:
    """In each round, every stream takes its neighbour's last result by an event, and computes a layer from it.

    A stream has three places. Each round shifts two of them, so that its tensors straddle earlier ones.
    """
    build, offsets = Builder(), {}

    def place(name: str, type_: str, stream: int, offset: int, *inputs: str) -> str:
        build.op(name, type_, *inputs)
        op, offsets[name] = build.last, offset
        op.stream_id, op.output_desc[0].size = stream, SIZE
        op.output_i.append(offset)
        op.input_i.extend(offsets[each] for each in inputs)
        return name

    def signal(type_: str, stream: int, event: int) -> None:
        build.op(f"{type_}{event}", type_, outputs=0)
        build.last.stream_id, build.last.attr["event_id"].i = stream, event

    results = [place("x", "Data", 0, 5 * STREAMS * SLOT)] * STREAMS
    for turn in range(max(1, size // (STREAMS * (LAYER + 4)))):
        given, results = results, []
        for stream in range(STREAMS):
            base, event = 5 * stream * SLOT, 2 * (turn * STREAMS + stream)
            neighbour = 2 * ((turn - 1) * STREAMS + (stream + 1) % STREAMS)
            if turn:
                signal("Recv", stream, neighbour)
            last = given[(stream + 1) % STREAMS]
            for i in range(LAYER - 1):
                last = place(f"n{turn}_{stream}_{i}", "Relu", stream, base + i % 2 * SLOT + turn % 7 * 512, last)
                if turn and not i:
                    signal("Send", stream, neighbour + 1)
            # Before it writes a result, a stream waits until the last one has been read.
            if turn:
                signal("Recv", stream, event - 2 * STREAMS + 1)
            results.append(place(f"r{turn}_{stream}", "Relu", stream, base + 3 * SLOT, last))
            signal("Send", stream, event)
    for stream in range(STREAMS):
        signal("Recv", 0, 2 * (turn * STREAMS + stream))
    return build.finish(*results)


def without_plan(built: ModelDef) -> ModelDef:
    plain = ModelDef.FromString(built.SerializeToString())
    for op in plain.graph[0].op:
        for field in ("stream_id", "input_i", "output_i"):
            op.ClearField(field)
        op.attr.pop("event_id", None)
    return plain


def _write(folder: Path, size: int) -> Measured:
    built = model(size)
    (folder / "built.air").write_bytes(built.SerializeToString())
    (folder / "plain.air").write_bytes(without_plan(built).SerializeToString())
    return Measured()


def run(folder: Path, scale: float) -> None:
    heading("Built graphs", "nodes", "check, without the plan", "check, built", "ratio", "growth")
    graphlaw("check", EXAMPLE)  # Compiles the policy.
    before = None
    for size in (int(size * scale) for size in (10**4, 10**5)):
        isolated(_write, folder, size)
        plain, built = (graphlaw("check", folder / f"{name}.air") for name in ("plain", "built"))
        agree("check on a right plan", 0, plain.answer, built.answer)
        growth = f"{built.seconds / before.seconds:.1f}" if before else ""
        row(f"{size:,}", plain, built, f"{built.seconds / plain.seconds:.1f}", growth)
        before = built
