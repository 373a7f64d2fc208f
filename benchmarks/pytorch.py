"""`graphlaw.torch.optimize` beside Inductor's two memory passes, on the decode step of a model like Llama."""

from __future__ import annotations

import copy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benchmarks.measure import Measured, agree, heading, isolated, row, stopwatch

LAYERS = (8, 80)
HEADS, HEAD_WIDTH, CACHED = 4, 8, 32
WIDTH = HEADS * HEAD_WIDTH
REPEATS = 3


def run(_: Path, scale: float) -> None:
    if find_spec("torch") is None:
        print("\nPyTorch is not installed, so its graphs are left out: make test-torch")
        return
    heading("A decode step as an FX graph", "Layers", "Nodes", "`optimize`", "Inductor's two passes", "Ratio")
    for layers in (max(1, round(each * scale)) for each in LAYERS):
        ours = isolated(_measured, layers)
        theirs = ours.part.seconds
        row(layers, f"{ours.answer:,}", f"{ours.seconds:.3g} s", f"{theirs:.3g} s", f"{ours.seconds / theirs:.1f}")


def _measured(layers: int) -> Measured:
    """The best of a few runs, so that neither side pays for its imports. Its part is Inductor's time."""
    import torch

    from graphlaw.torch import optimize

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    module, ours, theirs = traced(layers), [], []
    for _ in range(REPEATS):
        with stopwatch() as measured:
            better = optimize(module)
        ours.append(measured)
        theirs.append(_by_inductor(module))
    agree("the decode step", _outcome(module, layers), _outcome(better, layers))
    best = min(ours, key=lambda each: each.seconds)
    best.answer, best.part = len(module.graph.nodes), min(theirs, key=lambda each: each.seconds)
    return best


def _by_inductor(module: Any) -> Measured:
    import torch
    from torch._inductor.fx_passes import post_grad
    from torch._inductor.fx_utils import FakeTensorUpdater
    from torch._inductor.virtualized import V

    own = torch.fx.GraphModule(module, copy.deepcopy(module.graph))
    with V.set_fake_mode(next(iter(module.graph.nodes)).meta["val"].fake_mode), stopwatch() as measured:
        updater = FakeTensorUpdater(own)
        post_grad.remove_noop_ops(own.graph)
        updater.incremental_update()
        post_grad.reinplace_inplaceable_ops(updater, own.graph)
    return measured


def traced(layers: int) -> Any:
    """As a compiler gets it: functional ops, and then a `copy_` into each cache."""
    from torch._functorch.aot_autograd import aot_function

    graphs = []

    def keep(module: Any, _: object) -> Any:
        graphs.append(module)
        return module

    aot_function(_decode, keep, keep_inference_input_mutations=True)(*_inputs(layers))
    return graphs[0]


def _outcome(module: Any, layers: int) -> list[object]:
    given = _inputs(layers)
    return [tensor.tolist() for tensor in (*module(*given), *given)]


def _inputs(layers: int) -> list[Any]:
    """A token, its place and its angles. Then for each layer two caches, two scales and seven matrices."""
    import torch

    torch.manual_seed(0)
    layer = [(1, HEADS, CACHED, HEAD_WIDTH)] * 2 + [(WIDTH,)] * 2 + [(WIDTH, WIDTH)] * 7
    token, cos, sin, *rest = (torch.randn(sizes) / 8 for sizes in [(1, WIDTH), *[(HEAD_WIDTH,)] * 2, *layer * layers])
    return [token, torch.tensor([3]), cos, sin, *rest]


def _decode(x: Any, at: Any, cos: Any, sin: Any, *held: Any) -> Any:
    import torch

    def normed(t: Any, scale: Any) -> Any:
        return t * (t.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt() * scale

    def turned(t: Any) -> Any:
        return t * cos + torch.cat((-t[..., HEAD_WIDTH // 2 :], t[..., : HEAD_WIDTH // 2]), -1) * sin

    for first in range(0, len(held), 11):
        keys, values, first_scale, second_scale, *projections, out, gate, up, down = held[first : first + 11]
        h = normed(x, first_scale)
        q, k, v = ((h @ each).view(1, 1, HEADS, HEAD_WIDTH).transpose(1, 2) for each in projections)
        keys[:, :, at], values[:, :, at] = turned(k), v
        weights = (turned(q) @ keys.transpose(2, 3) * HEAD_WIDTH**-0.5).softmax(-1)
        x = x + (weights @ values).transpose(1, 2).reshape(1, WIDTH) @ out
        h = normed(x, second_scale)
        x = x + (torch.nn.functional.silu(h @ gate) * (h @ up)) @ down
    return x
