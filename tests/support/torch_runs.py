"""Small PyTorch programs on two matrices and an index, their graphs, and all that a caller can see of a run."""

import copy
import random
from functools import cache

import torch
from torch._functorch.aot_autograd import aot_function
from torch._inductor.fx_passes import post_grad, reinplace
from torch._inductor.fx_utils import FakeTensorUpdater
from torch._inductor.virtualized import V
from torch.fx.experimental.proxy_tensor import make_fx

torch.set_num_threads(1)


@torch.library.custom_op("graphlaw_tests::step_", mutates_args={"a"})
def step_(a: torch.Tensor) -> None:
    a.add_(3)


@torch.library.custom_op("graphlaw_tests::blend_", mutates_args={"a"})
def blend_(a: torch.Tensor, b: torch.Tensor) -> None:
    a.neg_().sub_(b)


@torch.library.custom_op("graphlaw_tests::both_", mutates_args={"a", "b"})
def both_(a: torch.Tensor, b: torch.Tensor) -> None:
    a.add_(1)
    b.mul_(2)


def function(text):
    scope = {"torch": torch, "step_": step_, "blend_": blend_, "both_": both_}
    exec(compile(f"def forward(x, y, i):\n    {text}", "program.py", "exec"), scope)
    return scope["forward"]


def inputs():
    cells = torch.arange(16.0).reshape(4, 4)
    return [cells * 3 - 7, cells.flip(0) * 5 + 100, torch.tensor([3, 1])]


def as_written(text, mode="fake"):
    return make_fx(function(text), tracing_mode=mode)(*inputs())


@cache
def exported(text, axis=None):
    """That axis of x is symbolic."""
    shapes = None if axis is None else ({axis: torch.export.Dim.DYNAMIC}, None, None)
    module = type("Program", (torch.nn.Module,), {"forward": staticmethod(function(text))})()
    with torch.no_grad():
        return torch.export.export(module, tuple(inputs()), dynamic_shapes=shapes)


@cache
def functional(text):
    """As a compiler gets it: functional ops, and then a `copy_` into each input that changes."""
    graphs = []

    def keep(module, _):
        graphs.append(module)
        return module

    with torch.no_grad(), torch._inductor.config.patch(enable_auto_functionalized_v2=True):
        aot_function(function(text), keep, keep_inference_input_mutations=True)(*inputs())
    return graphs[0]


def by_inductor(module):
    result = torch.fx.GraphModule(module, copy.deepcopy(module.graph))
    with V.set_fake_mode(next(iter(module.graph.nodes)).meta["val"].fake_mode):
        updater = FakeTensorUpdater(result)
        post_grad.remove_noop_ops(result.graph)
        updater.incremental_update()
        reinplace.reinplace_inplaceable_ops(updater, result.graph)
        post_grad.decompose_auto_functionalized(result.graph)
    result.recompile()
    return result


def observed(run, given=None):
    """The values, strides and sharing of the inputs and results."""
    given = given or inputs()
    tensors = [*given, *torch.utils._pytree.tree_leaves(run(*given))]
    storages = [tensor.untyped_storage()._cdata for tensor in tensors]
    strides = [[step for size, step in zip(t.shape, t.stride(), strict=True) if size > 1] for t in tensors]
    return [tensor.tolist() for tensor in tensors], strides, [storages.index(each) for each in storages]


def ops(module):
    return [node.target.__name__.partition(".")[0] for node in module.graph.nodes if node.op == "call_function"]


def random_program(seed):
    """Each statement works on whole matrices, so that any of them fits with any other."""
    dice, names, lines = random.Random(seed), ["x", "y"], []
    memory = {"x": "x", "y": "y"}
    for number in range(dice.randint(3, 8)):
        a, b, new = dice.choice(names + names[-1:]), dice.choice(names), f"t{number}"
        part = dice.choice(["", "", "[1:3]", "[:, 2]", ".t()[0]", "[::2, 1:]", ".diagonal()", "[2:][1]"])
        writes = [f"{a}{part}.mul_(2)", f"step_({a}{part})", f"{a}[i] = 9.0"]
        if memory[a] != memory[b]:
            writes += [f"{a}{part}.copy_({b}{part})", f"{a}.copy_({b})", f"blend_({a}{part}, {b}{part})"]
        if dice.random() < 0.5:
            lines.append(dice.choice(writes))
            continue
        made = dice.choice([f"{a}.clone()", f"{a}.clone()", f"{a} - {b}", f"{a}.t()", f"{a} + {a}[:1]"])
        lines.append(f"{new} = {made}")
        names.append(new)
        memory[new] = memory[a] if made.endswith(".t()") else new
    results = (name + dice.choice(["", " * 3", "[1] + 1"]) for name in dice.sample(names, 2))
    return "; ".join([*lines, f"return {', '.join(results)}"])
