"""The graphs that the benchmarks run on: one shaped like a training job, and some that are hostile on purpose."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from graphlaw.formats import loads
from graphlaw.formats.ge.writer import to_model
from graphlaw.graph.schema import ModelDef, OpDef

BUCKET = 8
INPUT_NAMES = {
    "Assign": ("ref", "value"),
    "AssignAdd": ("ref", "value"),
    "StridedSliceAssignD": ("var", "input_value"),
    "ApplyMomentum": ("var", "accum", "lr", "grad", "momentum"),
}


@cache
def _template(type_: str, inputs: int, outputs: int, attributes: str) -> bytes:
    """An op with its port names, descriptors and attributes, as a real dump has them."""
    names = INPUT_NAMES.get(type_, [f"x{i}" for i in range(inputs)])
    results = names[:1] if type_ in INPUT_NAMES else [f"y{i}" for i in range(outputs)]
    ports = ", ".join(f"{name}=source" for name in names)
    tensors = ", ".join(f"{name}: float[256, 256]" for name in results) or "()"
    text = f"source = Data() -> float[256, 256]\nop = {type_}({ports}) -> {tensors} {attributes}"
    op = to_model(loads(text)).graph[0].op[1]
    for field in ("name", "input", "id"):
        op.ClearField(field)
    return op.SerializeToString()


class Builder:
    """Adds nodes to one graph of a model. A node is known by its name, and an output as `name:k`."""

    def __init__(self, model: ModelDef | None = None, name: str = "main") -> None:
        self.model = ModelDef(name="benchmark") if model is None else model
        self.graph = self.model.graph.add(name=name)

    def op(
        self, name: str, type_: str, *inputs: str, after: Sequence[str] = (), outputs: int = 1, marks: str = ""
    ) -> str:
        op = self.graph.op.add()
        op.MergeFromString(_template(type_, len(inputs), outputs, marks))
        op.name, op.id = name, len(self.graph.op)
        op.input.extend([each if ":" in each else f"{each}:0" for each in inputs] + [f"{each}:-1" for each in after])
        return name

    @property
    def last(self) -> OpDef:
        return self.graph.op[-1]

    def finish(self, *results: str, after: Sequence[str] = ()) -> ModelDef:
        self.op("output", "NetOutput", *results, after=after, outputs=0)
        if self.graph.name != "main":
            self.last.input_desc[0].attr["_parent_node_index"].i = 0
        return self.model

    def subgraph(self, owner: OpDef) -> Builder:
        """A new subgraph of `owner`, whose node `argument` receives the owner's last input."""
        inner = Builder(self.model, f"graph{len(self.model.graph)}")
        owner.subgraph_name.append(inner.graph.name)
        inner.op("argument", "Data")
        inner.last.attr["_parent_node_index"].i = len(owner.input_desc) - 1
        return inner


def training(nodes: int) -> ModelDef:
    """Dense layers with their gradients, allreduced in buckets and applied with momentum, and an If on the loss.

    Each layer reads its weight through an Identity, and one gradient of each bucket is also logged.
    """
    g, layers = Builder(), max(1, nodes * BUCKET // (11 * BUCKET + 2))
    rate, activations = g.op("rate", "Const"), [g.op("batch", "Data")]
    for i in range(layers):
        read = g.op(f"{i}/read", "Identity", g.op(f"{i}/weight", "Variable"))
        activations.append(g.op(f"{i}/relu", "Relu", g.op(f"{i}/dense", "MatMul", activations[-1], read)))
    loss = error = g.op("loss", "If", g.op("scaled", "Data"), activations[-1])
    for type_ in ("Square", "Abs"):
        branch = g.subgraph(g.last)
        branch.finish(branch.op("value", type_, "argument"))
    logged, updates = [], []
    for top in range(layers - 1, -1, -BUCKET):
        bucket = range(top, max(top - BUCKET, -1), -1)
        for i in bucket:
            gated = g.op(f"{i}/gate", "ReluGrad", error, activations[i + 1])
            g.op(f"{i}/packed", "Cast", g.op(f"{i}/gradient", "MatMul", activations[i], gated))
            error = g.op(f"{i}/error", "MatMul", gated, f"{i}/read")
        logged.append(g.op(f"{top}/norm", "L2Loss", f"{top}/packed"))
        marks = "with _hccl_fused_node=true, continuous_input=true"
        total = g.op(f"{top}/sum", "HcomAllReduce", *(f"{i}/packed" for i in bucket), outputs=len(bucket), marks=marks)
        for out, i in enumerate(bucket):
            gradient, momentum = g.op(f"{i}/unpacked", "Cast", f"{total}:{out}"), g.op(f"{i}/momentum", "Variable")
            inputs = (f"{i}/weight", momentum, rate, gradient, rate)
            updates.append(g.op(f"{i}/update", "ApplyMomentum", *inputs, after=[error]))
    return g.finish(loss, *logged, after=updates)


def _with_a_call() -> Builder:
    """GE's 2020 pass does nearly nothing to a graph without a subgraph."""
    g = Builder()
    g.op("call", "PartitionedCall", g.op("input", "Data"))
    body = g.subgraph(g.last)
    body.finish(body.op("relu", "Relu", "argument"))
    return g


def identities(count: int) -> ModelDef:
    g = _with_a_call()
    last = g.op("weight", "Variable")
    for i in range(count):
        last = g.op(f"copy{i}", "Identity", last)
    return g.finish(g.op("sum", "HcomAllReduce", last))


def consumers(count: int) -> ModelDef:
    """One variable, read by many and then assigned. One reader in a hundred overwrites its input."""
    g = _with_a_call()
    weight = g.op("weight", "Variable")
    readers = [g.op(f"reader{i}", "Relu" if i % 100 else "HcomAllReduce", weight) for i in range(count)]
    return g.finish(g.op("assign", "Assign", weight, "call", after=readers))


def assigns(count: int) -> ModelDef:
    g = _with_a_call()
    weight, reader = g.op("weight", "Variable"), "call"
    for i in range(count):
        reader = g.op(f"reader{i}", "Relu", weight, after=[g.op(f"assign{i}", "Assign", weight, reader)])
    return g.finish(reader)


def subgraphs(count: int) -> ModelDef:
    g = Builder()
    last = g.op("weight", "Variable")
    for i in range(count):
        last = g.op(f"call{i}", "PartitionedCall", last)
        body = g.subgraph(g.last)
        body.finish(body.op("sum", "HcomAllReduce", "argument"))
    return g.finish(last)


def nesting(depth: int) -> ModelDef:
    g = Builder()
    g.op("argument", "Variable")
    for _ in range(depth):
        g.op("call", "PartitionedCall", "argument")
        inner = g.subgraph(g.last)
        g.finish("call")
        g = inner
    return g.finish(g.op("sum", "HcomAllReduce", "argument"))


def diamonds(count: int) -> ModelDef:
    g = _with_a_call()
    last = g.op("sum", "HcomAllReduce", "call", marks="with _hccl_fused_node=true")
    for i in range(count):
        last = g.op(f"join{i}", "Add", g.op(f"left{i}", "Relu", last), g.op(f"right{i}", "Identity", last))
    return g.finish(last)


def weights(megabytes: int) -> ModelDef:
    g = _with_a_call()
    sums = []
    for i in range(megabytes // 10):
        constant = g.op(f"constant{i}", "Const")
        g.last.attr["value"].t.data = bytes(10**7)
        sums.append(g.op(f"sum{i}", "HcomAllReduce", constant))
    return g.finish(*sums)


def skips(nodes: int) -> ModelDef:
    """A chain in which each node also reads the third before it, so that paths of many lengths lead to each."""
    g = Builder()
    names = [g.op("input", "Data")] * 3
    for i in range(nodes - 2):
        names.append(g.op(f"add{i}", "Add", names[-1], names[-3]))
    return g.finish(names[-1])


PLAIN = {"training": training, "skips": skips}
HOSTILE = {
    "Identities in a chain": (identities, 50_000),
    "consumers of one output": (consumers, 50_000),
    "ordered Assigns": (assigns, 10_000),
    "subgraphs": (subgraphs, 5_000),
    "levels of nesting": (nesting, 100),
    "diamonds": (diamonds, 10_000),
    "MB of weights": (weights, 1_000),
}


def write(shape: str, size: int, path: Path) -> None:
    model = PLAIN[shape](size) if shape in PLAIN else HOSTILE[shape][0](size)
    path.write_bytes(model.SerializeToString())
