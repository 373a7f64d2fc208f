"""Commands on the decode step of a model like Llama, written as TorchAir would: hardly two of its ops are alike."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from benchmarks.commands import warm
from benchmarks.measure import Measured, agree, graphlaw, heading, isolated, row

LAYERS = (8, 80)
TOKEN, HEADS, CACHE, WEIGHT = [1, 1, 32], [1, 4, 1, 8], [1, 4, 16, 8], [32, 32]


class Step:
    """Lines of the notation. Each tensor has PyTorch's shape, and the name of its FX node, at both ends of an edge."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.marks: dict[str, str] = {}
        self.uses: Counter[str] = Counter()

    def op(self, type_: str, sizes: list[int], attributes: str = "", result: str = "y", **inputs: str) -> str:
        name = f"{type_}_{self.uses[type_]}"
        self.uses[type_] += 1
        meta = f"Tensor(dtype=torch.float32, shape=torch.Size({sizes})"
        self.marks[name] = f'<_fx_tensor_name="{name.lower()}.OUTPUT.0", _meta="{meta}">'
        ports = ", ".join(f"{port}={source}{self.marks[source]}" for port, source in inputs.items())
        self.lines.append(f"{name} = {type_}({ports}) -> {result}{self.marks[name]} {attributes}")
        return name

    def given(self, sizes: list[int], type_: str = "Data") -> str:
        return self.op(type_, sizes, f"with index={self.uses['Data'] + self.uses['RefData']}")

    def shaped(self, type_: str, x: str, sizes: list[int]) -> str:
        return self.op(type_, sizes, x=x, shape=self.op("Const", [len(sizes)]))

    def both(self, type_: str, x1: str, x2: str, sizes: list[int] = TOKEN) -> str:
        return self.op(type_, sizes, x1=x1, x2=x2)

    def linear(self, x: str) -> str:
        weight = self.shaped("Transpose", self.given(WEIGHT), WEIGHT)
        return self.shaped("Reshape", self.both("MatMul", self.shaped("Reshape", x, [1, 32]), weight, [1, 32]), TOKEN)

    def normed(self, x: str) -> str:
        mean = self.shaped("ReduceMean", self.both("Pow", x, self.op("Const", [])), [1, 1, 1])
        scale = self.op("Rsqrt", [1, 1, 1], x=self.both("Add", mean, self.op("Const", []), [1, 1, 1]))
        return self.both("Mul", self.given([32]), self.op("Cast", TOKEN, x=self.both("Mul", x, scale)))

    def turned(self, x: str, cos: str, sin: str) -> str:
        low, high = (self.shaped("StridedSliceV2", x, [1, 4, 1, 4]) for _ in range(2))
        swapped = self.op("ConcatV2", HEADS, x0=self.op("Neg", [1, 4, 1, 4], x=high), x1=low)
        return self.both("Add", self.both("Mul", x, cos, HEADS), self.both("Mul", swapped, sin, HEADS), HEADS)

    def cached(self, x: str, at: str) -> str:
        """The update is in place, and PyTorch's clone of the whole cache is needless."""
        cache = self.op("Scatter", CACHE, result="var", var=self.given(CACHE, "RefData"), indices=at, updates=x)
        return self.shaped("Reshape", self.op("Identity", CACHE, x=self.shaped("BroadcastTo", cache, CACHE)), CACHE)

    def layer(self, x: str, at: str, cos: str, sin: str) -> str:
        h = self.normed(x)
        q, k, v = (self.shaped("Transpose", self.shaped("Reshape", self.linear(h), HEADS), HEADS) for _ in range(3))
        keys, values = self.cached(self.turned(k, cos, sin), at), self.cached(v, at)
        scores = self.both("BatchMatMul", self.turned(q, cos, sin), keys, [1, 4, 1, 16])
        mixed = self.both("BatchMatMul", self.op("SoftmaxV2", [1, 4, 1, 16], x=scores), values, HEADS)
        x = self.both("Add", x, self.linear(self.shaped("Reshape", mixed, TOKEN)))
        h = self.normed(x)
        gated = self.both("Mul", self.op("Swish", TOKEN, x=self.linear(h)), self.linear(h))
        return self.both("Add", x, self.linear(gated))


def notation(layers: int) -> str:
    step = Step()
    x, at, cos, sin = map(step.given, (TOKEN, [1], [8], [8]))
    for _ in range(layers):
        x = step.layer(x, at, cos, sin)
    return "\n".join([*step.lines, f"NetOutput = NetOutput(input0={x})", ""])


def _write(layers: int, path: Path) -> Measured:
    from graphlaw import loads, save

    save(graph := loads(notation(layers)), path)
    return Measured(answer=len(graph.nodes))


def run(folder: Path, scale: float) -> None:
    commands = ["check"], ["optimize", "--verify", "--no-peak", "-o", folder / "out.air"]
    heading("A decode step as a TorchAir graph", "layers", "nodes", "check", "optimize --verify", "growth")
    warm(folder, "safe")
    before = None
    for layers in (max(1, round(each * scale)) for each in LAYERS):
        nodes = isolated(_write, layers, path := folder / "decode.air").answer
        runs = [graphlaw(*command, path) for command in commands]
        agree("the decode step", 0, *(each.answer for each in runs))
        growth = (f"{now.seconds / then.seconds:.1f}" for now, then in zip(runs, before or (), strict=False))
        row(layers, f"{nodes:,}", *runs, ", ".join(growth))
        before = runs
