"""The facts that one op holds: its ports, their tensors, and its attributes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from graphlaw.analysis.facts import values
from graphlaw.analysis.facts.templates import Keys, OpRelation, Row
from graphlaw.graph import tensors
from graphlaw.graph.attributes import CONSUMER_ORDER
from graphlaw.graph.schema import OpDef, TensorDescriptor
from graphlaw.graph.views import View

_PORTS = ("input_desc", "output_desc")
_TENSORS = View(_PORTS)
_BARE_TENSORS = View(_PORTS, ("dtype", "size", "reuse_input", "reuse_input_index"))
_NAMED_PORTS = View((*_PORTS, "attr"), ("name",))
_ATTRIBUTES = View(("attr",))
_PLACEHOLDER = re.compile(r"__(input|output)\d+")


class _Side(NamedTuple):
    tensors: Callable[[OpDef], Iterable[TensorDescriptor]]
    name_maps: tuple[str, ...]
    """The prefixes of the pairs of attributes that can name these ports, newest first."""


_INPUTS = _Side(attrgetter("input_desc"), ("_input_name", "_input_name_idx"))
_OUTPUTS = _Side(attrgetter("output_desc"), ("_output_name",))


def _port_names(side: _Side, op: OpDef, _: Keys) -> list[Row]:
    """TorchAir names ports in their descriptors. GE does not, and there a descriptor's name is its tensor's."""
    descriptors = list(side.tensors(op))
    if any(f"{prefix}_key" in op.attr for prefix in _INPUTS.name_maps + _OUTPUTS.name_maps):
        named = _mapped_names(side, op)
    else:
        named = [(port, tensor.name) for port, tensor in enumerate(descriptors)]
    return [
        (port, name)
        for port, name in dict.fromkeys(named)
        if name and 0 <= port < len(descriptors) and not _PLACEHOLDER.fullmatch(name)
    ]


def _mapped_names(side: _Side, op: OpDef) -> list[tuple[int, str]]:
    """Like GE's loader, drops names and ports whose lists differ in length."""
    for prefix in side.name_maps:
        if f"{prefix}_key" in op.attr and f"{prefix}_value" in op.attr:
            names, ports = op.attr[f"{prefix}_key"].list.s, op.attr[f"{prefix}_value"].list.i
            if names and len(names) == len(ports):
                return list(zip(ports, map(values.text, names), strict=True))
    return []


def _attributes(kind: values.Values, holder: OpDef | TensorDescriptor, keys: Keys) -> list[Row]:
    return values.rows(kind, holder.attr, keys)


def _attribute_digest(op: OpDef, _: Keys) -> list[Row]:
    return [(values.digest((key, op.attr[key]) for key in sorted(op.attr) if key != CONSUMER_ORDER),)]


def _port_digest(op: OpDef, _: Keys) -> list[Row]:
    sides = (("input", op.input_desc), ("output", op.output_desc))
    return [(values.digest((side, tensor) for side, descriptors in sides for tensor in descriptors),)]


def _port_rows(
    side: _Side, rows: Callable[[TensorDescriptor, Keys], Iterable[Row]], op: OpDef, keys: Keys
) -> Iterator[Row]:
    return ((port, *row) for port, tensor in enumerate(side.tensors(op)) for row in rows(tensor, keys))


def _bytes(tensor: TensorDescriptor, _: Keys) -> list[Row]:
    size = tensors.byte_count(tensor)
    return [] if size is None else [(size,)]


def _sizes(op: OpDef, _: Keys) -> list[Row]:
    return [(out, tensor.size) for out, tensor in enumerate(op.output_desc) if tensor.size > 0]


def _reuses(op: OpDef, _: Keys) -> list[Row]:
    return [
        (out, tensor.reuse_input_index)
        for out, tensor in enumerate(op.output_desc)
        if tensor.reuse_input and 0 <= tensor.reuse_input_index < len(op.input_desc)
    ]


def _port_relations(name: str, side: _Side) -> dict[str, OpRelation]:
    def each(width: int, rows: Callable[[TensorDescriptor, Keys], Iterable[Row]], view: View = _TENSORS) -> OpRelation:
        return OpRelation(1 + width, partial(_port_rows, side, rows), view)

    return {
        name: each(0, lambda tensor, _: [()], _BARE_TENSORS),
        f"{name}_name": OpRelation(2, partial(_port_names, side), _NAMED_PORTS),
        f"{name}_dtype": each(1, lambda tensor, _: [(tensors.dtype_name(tensor),)], _BARE_TENSORS),
        f"{name}_format": each(1, lambda tensor, _: [(tensors.format_name(tensor),)]),
        f"{name}_dim": each(2, lambda tensor, _: enumerate(tensors.sizes_of(tensor))),
        f"{name}_bytes": each(1, _bytes),
        f"{name}_attr_int": each(2, partial(_attributes, values.integer_or_boolean)),
        f"{name}_attr_str": each(2, partial(_attributes, values.string)),
        f"{name}_attr_ints": each(3, partial(_attributes, values.integers)),
        f"{name}_attr_strs": each(3, partial(_attributes, values.strings)),
    }


def _attribute_relation(width: int, kind: values.Values) -> OpRelation:
    return OpRelation(width, partial(_attributes, kind), _ATTRIBUTES)


OP_RELATIONS: Mapping[str, OpRelation] = {
    **_port_relations("input", _INPUTS),
    **_port_relations("output", _OUTPUTS),
    "output_size": OpRelation(2, _sizes, _BARE_TENSORS),
    "output_reuses": OpRelation(2, _reuses, _BARE_TENSORS),
    "has_attr": _attribute_relation(1, lambda _: [()]),
    "attr_int": _attribute_relation(2, values.integer),
    "attr_bool": _attribute_relation(2, values.boolean),
    "attr_str": _attribute_relation(2, values.string),
    "attr_float": _attribute_relation(3, values.real),
    "attr_ints": _attribute_relation(3, values.integers),
    "attr_strs": _attribute_relation(3, values.strings),
    "attr_floats": _attribute_relation(4, values.reals),
    "attr_tensor_int": _attribute_relation(3, values.tensor_integers),
    "attr_tensor_float": _attribute_relation(4, values.tensor_reals),
    "attr_digest": OpRelation(1, _attribute_digest, _ATTRIBUTES),
    "port_digest": OpRelation(1, _port_digest, _TENSORS),
}
