"""What a tensor descriptor says of its element type, layout and size, and how to change that."""

import re
from collections.abc import Sequence
from math import prod

from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.graph.schema import DataType, TensorDescriptor

DESCRIPTOR_FIELDS = {"layout": str, "size": int, "reuse_input": bool, "reuse_input_index": int}
"""Written like attributes of a descriptor, but fields of it."""

_DTYPE_NAMES = {number: name for name, number in DataType.items()}

# Strings, resources and variants are absent: their shape does not give their size.
_DTYPES_BY_BITS = {
    1: "UINT1",
    2: "INT2 UINT2",
    4: "INT4 FLOAT4_E2M1 FLOAT4_E1M2 HIFLOAT4",
    6: "FLOAT6_E3M2 FLOAT6_E2M3",
    8: "BOOL INT8 UINT8 QINT8 QUINT8 DUAL_SUB_INT8 DUAL_SUB_UINT8 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E8M0",
    16: "FLOAT16 BF16 INT16 UINT16 QINT16 QUINT16",
    32: "FLOAT INT32 UINT32 QINT32 COMPLEX32",
    40: "DUAL",
    64: "DOUBLE INT64 UINT64 COMPLEX64",
    128: "COMPLEX128",
}
_BITS = {DataType.Value(f"DT_{name}"): bits for bits, names in _DTYPES_BY_BITS.items() for name in names.split()}

# GE's enum Format, from 0 up.
_FORMAT_NAMES = """
    NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0
    FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN
    FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK
    LOOKUP_LOOKUPS LOOKUP_KEYS LOOKUP_VALUE LOOKUP_OUTPUT LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ
    NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G
    FORMAT_RESERVED ALL NULL ND_RNN_BIAS FRACTAL_ZN_RNN NYUV NYUV_A NCL FRACTAL_Z_WINO C1HWC0
    FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2 FRACTAL_NZ_C0_4 FRACTAL_NZ_C0_8
"""
_FORMATS = dict(enumerate(_FORMAT_NAMES.split()))
SPELLINGS = {"dtype": tuple(_DTYPE_NAMES.values()), "format": tuple(_FORMATS.values())}

_UNKNOWN_RANK = (-2,)
TORCH_META = "_meta"
_TORCH_SIZE = re.compile(rb"torch\.Size\(\[([^\[\]]*)\]")
_TORCH_LIST = re.compile(rb"<class 'list'>\(\[([^\[\]]*)\]\)")
_TORCH_SCALAR = re.compile(rb"<class '(?:torch\.Sym\w+|int|float|bool)'>")
_NUMBER = re.compile(rb" *\d{1,18} *")


def dtype_name(tensor: TensorDescriptor) -> str:
    return _DTYPE_NAMES.get(tensor.dtype, str(tensor.dtype))


def format_name(tensor: TensorDescriptor) -> str:
    """`format_for_int` wins over `layout`. Its low byte is the format; the others hold variants of it."""
    if "format_for_int" in tensor.attr:
        return _FORMATS.get(tensor.attr["format_for_int"].i & 0xFF, tensor.layout)
    return tensor.layout


def sizes_of(tensor: TensorDescriptor) -> Sequence[int]:
    """TorchAir names its descriptors and gives most of them no shape, but records PyTorch's in an attribute."""
    if tensor.shape.dim:
        return tensor.shape.dim[:]
    if TORCH_META not in tensor.attr:
        return _UNKNOWN_RANK if tensor.name and not tensor.HasField("shape") else ()
    meta = tensor.attr[TORCH_META].s
    if found := _TORCH_SIZE.search(meta):
        return [int(size) if _NUMBER.fullmatch(size) else -1 for size in _items(found[1])]
    if found := _TORCH_LIST.fullmatch(meta):
        return [len(_items(found[1]))]
    return () if _TORCH_SCALAR.match(meta) else _UNKNOWN_RANK


def _items(listed: bytes) -> list[bytes]:
    """A size can be an expression with commas of its own, such as `Max(1, s0)`."""
    items, depth = [b""], 0
    for piece in listed.split(b","):
        items[-1] += piece
        depth += piece.count(b"(") - piece.count(b")")
        if not depth:
            items.append(b"")
    return [item for item in items if item.strip()]


def byte_count(tensor: TensorDescriptor) -> int | None:
    """Without padding. None if unknown, or too large for a number of the rule language."""
    sizes = sizes_of(tensor)
    if tensor.dtype not in _BITS or min(sizes, default=0) < 0:
        return None
    size = (prod(sizes) * _BITS[tensor.dtype] + 7) // 8
    return size if size < 1 << 63 else None


# Where a descriptor has this attribute, GE's loader prefers it to the field.
_OWN_DTYPE = "__tensor_desc_data_type__"


def set_dtype(tensor: TensorDescriptor, name: str) -> None:
    known = dict(DataType.items())
    if name not in known:
        raise GraphlawError(f"{name!r} is not a dtype{did_you_mean('DT_' + name.upper().removeprefix('DT_'), known)}")
    if tensor.dtype != known[name]:
        tensor.dtype, tensor.size = known[name], 0
    if _OWN_DTYPE in tensor.attr:
        del tensor.attr[_OWN_DTYPE]


def set_format(tensor: TensorDescriptor, name: str) -> None:
    known = {text: number for number, text in _FORMATS.items()}
    if name not in known:
        raise GraphlawError(f"{name!r} is not a format{did_you_mean(name.upper(), known)}")
    if format_name(tensor) != name:
        tensor.layout, tensor.size = name, 0
        if "format_for_int" in tensor.attr:
            tensor.attr["format_for_int"].i = known[name]


def set_shape(tensor: TensorDescriptor, dims: Sequence[int]) -> None:
    if min(dims, default=0) < -1 and list(dims) != [-2]:
        raise GraphlawError(f"{list(dims)} is not a shape; an unknown size is -1, and an unknown rank is [-2]")
    if list(sizes_of(tensor)) != list(dims):
        if TORCH_META in tensor.attr:
            del tensor.attr[TORCH_META]
        tensor.shape.SetInParent()
        tensor.shape.dim[:], tensor.size = dims, 0
