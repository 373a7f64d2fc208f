"""A functional update, spelt out as what it is: a copy, and then an update of that copy in place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, Any

import torch
from torch._higher_order_ops.auto_functionalize import auto_functionalized, auto_functionalized_v2, get_mutable_args
from torch._ops import OpOverload
from torch._prims_common import clone_preserve_strides
from torch.fx.node import map_aggregate

if TYPE_CHECKING:
    from graphlaw.formats.pytorch.fx import Program

aten = torch.ops.aten

_SCATTERED_VIEWS = {
    aten.slice_scatter.default: aten.slice.Tensor,
    aten.select_scatter.default: aten.select.int,
    aten.diagonal_scatter.default: aten.diagonal.default,
    aten.as_strided_scatter.default: aten.as_strided.default,
}
# Beside the pointwise ops, these give in place what they give as a new tensor.
_UPDATES = {
    *("index_put", "index_copy", "index_add", "index_fill", "index_reduce", "masked_fill", "masked_scatter"),
    *("scatter", "scatter_add", "scatter_reduce", "put", "fill", "zero"),
}
_OTHER_NAMES = {"prims._unsafe_index_put_": "aten._unsafe_index_put"}


class Mode(Enum):
    """Which functional updates are spelt out."""

    NOTHING = auto()
    PARTIAL = auto()
    """Those that leave some of the copy as it is, or have no op of the same name in place."""
    AS_LOWERED = auto()
    """The same, without the copies that Inductor has noted that it will leave out."""
    ALL = auto()


def read(program: Program, node: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Adds the calls that a node stands for, and gives its result."""
    target, mode = program.overload(node.target, args, kwargs), program.spell_out
    if mode is Mode.NOTHING or node.op != "call_function" or node.meta.get("unbacked_bindings"):
        return program.call(target, args, kwargs)
    if target in _SCATTERED_VIEWS and len(args) > 1:
        base = _copy_with_storage(program, args[0])
        view = program.call(_SCATTERED_VIEWS[target], [base, *args[2:]], kwargs, "view")
        program.call(aten.copy_.default, [view, args[1]], {}, tags=["spelt_out"])
        return base
    if target in (auto_functionalized, auto_functionalized_v2) and _is_plain_op(args[0]):
        copied = node.meta.get("only_clone_these_tensors") if mode is Mode.AS_LOWERED else None
        spell = _with_bases if target is auto_functionalized_v2 else _with_tensors
        return spell(program, args[0], dict(kwargs), copied)
    if target is aten._native_batch_norm_legit_functional.default and not kwargs:
        statistics = [program.call(aten.clone.default, [each], {}, "copy") for each in args[3:5]]
        results = program.call(aten._native_batch_norm_legit.default, [*args[:3], *statistics, *args[5:]], {})
        return (*results, *statistics)
    if target is aten.copy.default and args:
        own = _copy_with_storage(program, args[0])
        return program.call(aten.copy_.default, [own, *args[1:]], kwargs, tags=["spelt_out"])
    if mode is Mode.ALL and (twin := _in_place(target)) and args and _keeps_form(program, target, args, kwargs):
        own = program.call(aten.clone.default, args[:1], {}, "copy")
        return program.call(twin, [own, *args[1:]], kwargs, tags=["spelt_out"])
    return program.call(target, args, kwargs)


def functional_name(target: Any) -> str | None:
    """One name for an op of PyTorch's own and its form in place."""
    if not isinstance(target, OpOverload):
        return None
    name = str(target.overloadpacket)
    if target.namespace in ("aten", "_c10d_functional") and not name.endswith("__"):
        return name.removesuffix("_")
    return _OTHER_NAMES.get(name)


@cache
def _in_place(target: Any) -> Any:
    """The overload that takes the same arguments and writes the first, if there is one."""
    if not isinstance(target, OpOverload) or target.namespace != "aten" or target._schema.is_mutable:
        return None
    name = target.overloadpacket.__name__
    if name not in _UPDATES and torch.Tag.pointwise not in target.tags:
        return None

    def arguments(op: Any) -> list[object]:
        return [(each.name, str(each.type), each.default_value, each.kwarg_only) for each in op._schema.arguments]

    packet = getattr(aten, f"{name}_", None)
    overloads = (getattr(packet, each) for each in (packet.overloads() if packet else ()))
    return next((each for each in overloads if arguments(each) == arguments(target)), None)


def _keeps_form(program: Program, target: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    """Whether the op gives what a clone of its first argument is: no broadcast, promotion or other strides."""
    first = getattr(args[0], "fake", None)
    if not isinstance(first, torch.Tensor):
        return False
    return program.gives_like_of_clone(target, args, kwargs)


def _is_plain_op(op: Any) -> bool:
    return isinstance(op, OpOverload) and not torch._library.utils.is_out(op)


def _copy_with_storage(program: Program, value: Any) -> Any:
    """As PyTorch does it: the copy has the strides and offset of the original, unless that overlaps itself."""
    fake = value.fake
    if any(stride == 0 and size != 1 for size, stride in zip(fake.shape, fake.stride(), strict=True)):
        return program.call(aten.clone.default, [value], {}, "copy")
    return program.call(clone_preserve_strides, [value], {}, "copy")


def _with_tensors(program: Program, op: Any, kwargs: dict[str, Any], copied: Sequence[str] | None) -> Any:
    written, _ = get_mutable_args(op)
    for name in written:
        if copied is None or name in copied:
            kwargs[name] = map_aggregate(kwargs[name], lambda each: each and _copy_with_storage(program, each))
    return _followed_by(program.call(op, [], kwargs), [kwargs[name] for name in written])


def _with_bases(program: Program, op: Any, kwargs: dict[str, Any], copied: Sequence[int] | None) -> Any:
    bases = [
        _copy_with_storage(program, base) if base and (copied is None or place in copied) else base
        for place, base in enumerate(kwargs.pop("_all_bases"))
    ]

    def view(prefix: str) -> Any:
        if (place := kwargs.pop(f"{prefix}_base_index")) is None:
            return None
        kwargs.pop(f"{prefix}_alias", None)
        for target, keys in (
            (aten.as_strided.default, ("size", "stride", "storage_offset")),
            (aten.slice.Tensor, ("slice_dim", "slice_start", "slice_end")),
        ):
            if f"{prefix}_{keys[-1]}" in kwargs:
                bounds = [kwargs.pop(f"{prefix}_{key}") for key in keys]
                return program.call(target, [bases[place], *bounds], {}, "view")
        return bases[place]

    for name in get_mutable_args(op)[0]:
        if f"_{name}_length" not in kwargs:
            kwargs[name] = view(f"_{name}")
        else:
            length = kwargs.pop(f"_{name}_length")
            kwargs[name] = None if length is None else [view(f"_{name}_{i}") for i in range(length)]
    return _followed_by(program.call(op, [], kwargs), bases)


def _followed_by(result: Any, written: Sequence[Any]) -> tuple[Any, ...]:
    return (*result, *written) if isinstance(result, tuple) else (result, *written)
