"""Tensors and attribute values of other formats, in GE's terms."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from graphlaw.graph.schema import AttrDef, DataType, TensorDescriptor

UNKNOWN_DTYPE = "DT_UNDEFINED"
UNKNOWN_RANK = (-2,)

_DTYPES = dict(DataType.items())
_GE_SPELLING = {
    "DT_HALF": "DT_FLOAT16",
    "DT_BFLOAT16": "DT_BF16",
    "DT_FLOAT8E5M2": "DT_FLOAT8_E5M2",
    "DT_FLOAT8E4M3FN": "DT_FLOAT8_E4M3FN",
}

# TensorFlow and ONNX both list a 16-bit float as its bits, and a complex number as two floats.
_STORAGE = {
    "DT_FLOAT": "<f4",
    "DT_DOUBLE": "<f8",
    "DT_COMPLEX64": "<f4",
    "DT_COMPLEX128": "<f8",
    "DT_FLOAT16": "<u2",
    "DT_BF16": "<u2",
    "DT_BOOL": "u1",
    **{f"DT_{quantized}INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8) for quantized in ("", "Q")},
    **{f"DT_{quantized}UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8) for quantized in ("", "Q")},
}


class Tensor(NamedTuple):
    dtype: str = UNKNOWN_DTYPE
    dims: tuple[int, ...] = UNKNOWN_RANK

    def completed_by(self, other: "Tensor") -> "Tensor":
        return Tensor(
            other.dtype if self.dtype == UNKNOWN_DTYPE else self.dtype,
            other.dims if self.dims == UNKNOWN_RANK else self.dims,
        )


def ge_dtype(name: str) -> str:
    """GE's name for a type such as DT_HALF."""
    name = _GE_SPELLING.get(name, name)
    return name if name in _DTYPES else UNKNOWN_DTYPE


@lru_cache(maxsize=4096)
def descriptor(tensor: Tensor) -> TensorDescriptor:
    """Shared between callers: copy it, never change it."""
    return TensorDescriptor(dtype=_DTYPES[tensor.dtype], shape={"dim": tensor.dims}, layout="ND")


def pack(dtype: str, numbers: Sequence[float]) -> bytes:
    """The numbers as a tensor's memory. Empty for a type that has no plain layout."""
    return np.array(numbers).astype(_STORAGE[dtype]).tobytes() if dtype in _STORAGE else b""


def set_tensor(attr: AttrDef, tensor: Tensor, data: bytes) -> None:
    attr.t.desc.CopyFrom(descriptor(tensor))
    attr.t.data = data
