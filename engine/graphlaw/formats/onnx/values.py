"""ONNX's names, types, tensors and attributes as plain values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graphlaw.formats.tensors import UNKNOWN_DTYPE, UNKNOWN_RANK, Tensor, ge_dtype, pack
from graphlaw.graph.attributes import Value

if TYPE_CHECKING:
    from google.protobuf.message import Message
    from onnx import AttributeProto, TensorProto, ValueInfoProto

# By AttributeProto.AttributeType.
_SCALAR_FIELDS = {1: "f", 2: "i", 3: "s"}
_LIST_FIELDS = {6: "floats", 7: "ints", 8: "strings"}


def text(name: str | bytes) -> str:
    """In a proto2 message such as ONNX's, a string that is not UTF-8 arrives as bytes."""
    return name if isinstance(name, str) else name.decode(errors="backslashreplace")


def attribute_value(attribute: AttributeProto) -> Value | None:
    """A number, a string or a list of them; None for anything else."""
    value: Value | None = None
    if attribute.type in _SCALAR_FIELDS:
        value = getattr(attribute, _SCALAR_FIELDS[attribute.type])
    elif attribute.type in _LIST_FIELDS:
        value = list(getattr(attribute, _LIST_FIELDS[attribute.type]))
    return value


def declared_tensor(info: ValueInfoProto) -> Tensor:
    declared = info.type.tensor_type
    dims = tuple(max(dim.dim_value, -1) if dim.HasField("dim_value") else -1 for dim in declared.shape.dim)
    return Tensor(_dtype(declared.elem_type, info), dims if declared.HasField("shape") else UNKNOWN_RANK)


def stored_tensor(stored: TensorProto) -> tuple[Tensor, bytes]:
    dtype = _dtype(stored.data_type, stored)
    numbers = stored.float_data or stored.int32_data or stored.int64_data or stored.double_data or stored.uint64_data
    return Tensor(dtype, tuple(stored.dims)), stored.raw_data or pack(dtype, list(numbers))


def constant_tensor(attribute: AttributeProto) -> tuple[Tensor, bytes] | None:
    """The tensor that an attribute of a Constant node spells, unless it is sparse or holds strings."""
    if attribute.HasField("t"):
        return stored_tensor(attribute.t)
    match attribute.name:
        case "value_float":
            return Tensor("DT_FLOAT", ()), pack("DT_FLOAT", [attribute.f])
        case "value_int":
            return Tensor("DT_INT64", ()), pack("DT_INT64", [attribute.i])
        case "value_floats":
            return Tensor("DT_FLOAT", (len(attribute.floats),)), pack("DT_FLOAT", list(attribute.floats))
        case "value_ints":
            return Tensor("DT_INT64", (len(attribute.ints),)), pack("DT_INT64", list(attribute.ints))
    return None


def _dtype(number: int, within: Message) -> str:
    found = within.DESCRIPTOR.file.pool.FindEnumTypeByName("onnx.TensorProto.DataType").values_by_number.get(number)
    return ge_dtype(f"DT_{found.name}") if found else UNKNOWN_DTYPE
