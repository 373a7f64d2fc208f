"""TensorFlow's types, shapes, tensors and attributes, in GE's terms."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING

from graphlaw.formats.tensors import UNKNOWN_DTYPE, UNKNOWN_RANK, Tensor, ge_dtype, pack, set_tensor
from graphlaw.graph.attributes import Value, set_value
from graphlaw.graph.schema import AttrDef, DataType

if TYPE_CHECKING:
    from tensorboard.compat.proto.attr_value_pb2 import AttrValue
    from tensorboard.compat.proto.tensor_pb2 import TensorProto
    from tensorboard.compat.proto.tensor_shape_pb2 import TensorShapeProto

MAX_FILLED_BYTES = 2**28

_NUMBER_LISTS = {"half_val", "float_val", "double_val", "scomplex_val", "dcomplex_val"}
_NUMBER_LISTS |= {"bool_val", "int_val", "int64_val", "uint32_val", "uint64_val"}

# Attributes number types as GE's C++ does. From DT_STRING to DT_BF16 that agrees with the schema.
_ATTR_NUMBERS = {
    "DT_FLOAT": 0,
    "DT_FLOAT16": 1,
    "DT_INT8": 2,
    "DT_INT32": 3,
    "DT_UINT8": 4,
    "DT_INT16": 6,
    "DT_UINT16": 7,
    "DT_UINT32": 8,
    "DT_INT64": 9,
    "DT_UINT64": 10,
    "DT_DOUBLE": 11,
    "DT_BOOL": 12,
    **{name: number for name, number in DataType.items() if 13 <= number <= 27},
}
_ATTR_UNDEFINED = 28


@lru_cache
def dtype_of(number: int) -> str:
    """GE has no reference types, so DT_FLOAT_REF is DT_FLOAT."""
    from tensorboard.compat.proto import types_pb2

    found = types_pb2.DataType.DESCRIPTOR.values_by_number.get(number)
    return ge_dtype(found.name.removesuffix("_REF")) if found else UNKNOWN_DTYPE


def dims_of(shape: TensorShapeProto) -> tuple[int, ...]:
    return UNKNOWN_RANK if shape.unknown_rank else tuple(max(dim.size, -1) for dim in shape.dim)


class Values:
    """Converts attributes, within one file's allowance for constants that TensorFlow stores in short."""

    def __init__(self) -> None:
        self._allowance = MAX_FILLED_BYTES
        self.left_empty = 0

    def convert(self, source: AttrValue) -> AttrDef | None:
        attr = AttrDef()
        if source.HasField("tensor") and not source.tensor.string_val:
            tensor = Tensor(dtype_of(source.tensor.dtype), dims_of(source.tensor.tensor_shape))
            set_tensor(attr, tensor, source.tensor.tensor_content or self._filled(source.tensor, tensor))
        elif (value := _plain_value(source)) is not None:
            set_value(attr, value)
        else:
            return None
        return attr

    def _filled(self, stored: TensorProto, tensor: Tensor) -> bytes:
        """A list of numbers may stop early: its last element then repeats, and an empty one means zeros."""
        lists = (list(values) for field, values in stored.ListFields() if field.name in _NUMBER_LISTS)
        data = pack(tensor.dtype, next(lists, []))
        zero = pack(tensor.dtype, [0, 0] if "COMPLEX" in tensor.dtype else [0])
        missing = prod(tensor.dims) * len(zero) - len(data)
        if missing <= 0:
            return data
        if missing > self._allowance:
            self.left_empty += 1
            return b""
        self._allowance -= missing
        return data + (data[-len(zero) :] or zero) * (missing // len(zero))


def _plain_value(source: AttrValue) -> Value | None:
    """A function is kept as its name, and a tensor of strings as their list. Lists of shapes or tensors are dropped."""
    value: Value | None = None
    match source.WhichOneof("value"):
        case "s" | "i" | "f" | "b" as field:
            value = getattr(source, field)
        case "type":
            value = _attr_number(source.type)
        case "shape":
            value = dims_of(source.shape)
        case "func":
            value = source.func.name.encode()
        case "tensor":
            value = list(source.tensor.string_val)
        case "list" if not (source.list.shape or source.list.tensor):
            items = source.list
            value = [*items.s] or [*items.i] or [*items.f] or [*items.b] or [*map(_attr_number, items.type)]
            value = value or [function.name.encode() for function in items.func]
    return value


def _attr_number(number: int) -> int:
    return _ATTR_NUMBERS.get(dtype_of(number), _ATTR_UNDEFINED)
