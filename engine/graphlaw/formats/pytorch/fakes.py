"""Fake tensors, which have a layout and no elements."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch._dispatch.python import enable_python_dispatcher, no_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode, disable_fake_tensor_cache
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols, has_free_symbols, statically_known_true
from torch.fx.node import map_aggregate

from graphlaw.formats.pytorch.layouts import Layout, Size

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


def examples_of(nodes: Iterable[Any]) -> list[Any]:
    return [leaf for node in nodes for leaf in leaves(node.meta.get("val", node.meta.get("example_value")))]


@contextmanager
def faking(graph: Any) -> Iterator[Any]:
    """The fake mode of an FX graph. Leaves no guard or symbol behind in a compilation that is under way."""
    examples = examples_of(graph.nodes)
    mode = next((leaf.fake_mode for leaf in examples if isinstance(leaf, FakeTensor)), None) or FakeTensorMode()
    with ExitStack() as stack:
        stack.enter_context(mode)
        stack.enter_context(torch.no_grad())
        # Symbols need the decompositions in Python, though those can copy where eager mode does not.
        stack.enter_context(enable_python_dispatcher() if any(map(_has_symbols, examples)) else no_python_dispatcher())
        if mode.shape_env:
            stack.enter_context(mode.shape_env.suppress_guards())
            stack.enter_context(mode.shape_env.ignore_fresh_unbacked_symbols())
        yield mode


@contextmanager
def assumptions(mode: Any) -> Iterator[list[str]]:
    """Collects what calls take from the example sizes and the trace has no guard for, as that `x[:5]` is all of x."""
    assumed: list[str] = []

    def note(question: Any, answer: Any) -> None:
        assumed.append(f"{question} is {answer}")

    # Neither cache asks again.
    mode.shape_env._inner_evaluate_expr.cache_clear()
    with disable_fake_tensor_cache(mode), patch.object(mode.shape_env, "_check_frozen", note):
        yield assumed


def _has_symbols(leaf: Any) -> bool:
    if isinstance(leaf, FakeTensor):
        return bool(leaf._has_symbolic_sizes_strides and has_free_symbols(leaf))
    return isinstance(leaf, SYMBOLIC) and has_free_symbols(leaf)


def leaves(nest: Any) -> list[Any]:
    found: list[Any] = []
    map_aggregate(nest, found.append)
    return found


def layout_of(fake: Any) -> Layout:
    if not isinstance(fake, torch.Tensor):
        return Layout(f"scalar {fake}" if isinstance(fake, (int, float, *SYMBOLIC)) else "scalar")
    sizes, strides = tuple(map(_size, fake.shape)), tuple(map(_size, fake.stride()))
    offset, places = _size(fake.storage_offset()), _size(fake.untyped_storage().nbytes() // fake.element_size())
    device = str(fake.device) + " conjugated" * fake.is_conj() + " negated" * fake.is_neg()
    dtype, whole = str(fake.dtype).removeprefix("torch."), offset == 0 and _fills(sizes, strides, places)
    example = tuple(map(_example, fake.shape))
    return Layout(dtype, device, sizes, strides, offset, example, whole, places, not whole and _may_repeat(fake))


def _fills(sizes: tuple[Size, ...], strides: tuple[Size, ...], places: Size) -> bool:
    """Whether those axes, in some order, go through that many places without a gap."""
    axes = [(stride, size) for size, stride in zip(sizes, strides, strict=True) if size != 1]
    by_stride, reached = dict(axes), 1
    for _ in axes:
        if reached not in by_stride:
            return False
        reached = _expanded(reached * by_stride.pop(reached))
    return bool(reached == places)


def _may_repeat(fake: Any) -> bool:
    """False if, whatever the symbols are, each stride steps over all that the shorter ones reach."""
    reach = 0
    for size, stride in sorted(zip(fake.shape, fake.stride(), strict=True), key=lambda axis: _example(axis[1])):
        if not statically_known_true(size == 1) and not statically_known_true(stride > reach):
            return True
        reach += (size - 1) * stride
    return False


def _size(size: Any) -> Size:
    """The ranges of the symbols make `n` of the `Max(1, n)` that some kernels give for a stride."""
    return size if isinstance(size, int) else _expanded(size.node.shape_env.simplify(size.node.expr))


def _expanded(size: Size) -> Size:
    """One form for `n * n` and `n * (n - 1) + n`, of which PyTorch gives either."""
    return int(size) if getattr(size, "is_Integer", True) else size.expand()


def _example(size: Any) -> int:
    hint = size if isinstance(size, int) else size.node.hint
    return -1 if hint is None else int(hint)


def is_plain(tensor: Any) -> bool:
    own = type(tensor) in (torch.Tensor, torch.nn.Parameter, FakeTensor)
    own = own and not torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    return own and tensor.layout == torch.strided and not tensor.is_nested and not tensor.is_quantized


def is_backed(value: Any) -> bool:
    return isinstance(value, SYMBOLIC) and not free_unbacked_symbols(value)


def storage_of(fake: Any) -> int:
    return int(fake.untyped_storage()._cdata) if isinstance(fake, torch.Tensor) else 0
