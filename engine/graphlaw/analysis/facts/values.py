"""Attribute values as rows, whatever holds the attributes."""

from collections.abc import Callable, Iterable, Mapping
from math import prod

import numpy as np
from google.protobuf.message import Message

from graphlaw.analysis.facts.templates import Keys, Row
from graphlaw.digests import blake2b
from graphlaw.graph import tensors
from graphlaw.graph.schema import AttrDef

Values = Callable[[AttrDef], Iterable[Row]]

MAX_ELEMENTS = 256
"""A tensor with more has no facts for its elements."""

_LARGEST = (1 << 63) - 1
_INTEGERS = {
    "DT_BOOL": "u1",
    **{f"DT_INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"DT_UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
}
_FLOATS = {"DT_FLOAT16": "<f2", "DT_BF16": "<u2", "DT_FLOAT": "<f4", "DT_DOUBLE": "<f8"}


def rows(values: Values, attrs: Mapping[str, AttrDef], keys: Keys) -> list[Row]:
    # Looking up a key that a protobuf map lacks would add it.
    present = sorted(attrs if keys is None else keys.intersection(attrs))
    return [(key, *row) for key in present for row in values(attrs[key])]


def text(value: bytes) -> str:
    return value.decode(errors="backslashreplace")


def integer(value: AttrDef) -> list[Row]:
    return [(value.i,)] if value.HasField("i") else []


def boolean(value: AttrDef) -> list[Row]:
    return [(value.b,)] if value.HasField("b") else []


def integer_or_boolean(value: AttrDef) -> list[Row]:
    return integer(value) + boolean(value)


def string(value: AttrDef) -> list[Row]:
    return [(text(value.s),)] if value.HasField("s") else []


def real(value: AttrDef) -> list[Row]:
    return [_real(np.float32(value.f))] if value.HasField("f") else []


def integers(value: AttrDef) -> Iterable[Row]:
    return enumerate(value.list.i or value.list.b)


def strings(value: AttrDef) -> Iterable[Row]:
    return enumerate(map(text, value.list.s))


def reals(value: AttrDef) -> Iterable[Row]:
    return ((i, *_real(np.float32(item))) for i, item in enumerate(value.list.f))


def tensor_integers(value: AttrDef) -> Iterable[Row]:
    elements = _elements(value, _INTEGERS).tolist()
    return enumerate(elements) if max(elements, default=0) <= _LARGEST else ()


def tensor_reals(value: AttrDef) -> Iterable[Row]:
    elements = _elements(value, _FLOATS)
    if elements.dtype.kind == "u":  # A bfloat16 is the upper half of a float.
        elements = (elements.astype(np.uint32) << 16).view(np.float32)
    return ((i, *_real(item)) for i, item in enumerate(elements))


def digest(parts: Iterable[tuple[str, Message]]) -> str:
    state = blake2b(digest_size=16)
    for key, message in parts:
        for piece in (key.encode(), message.SerializeToString(deterministic=True)):
            state.update(len(piece).to_bytes(8))
            state.update(piece)
    return state.hexdigest()


def _elements(value: AttrDef, storage: Mapping[str, str]) -> np.ndarray:
    """None, unless it is a small tensor of one of these types, and the file holds all its data."""
    dtype, dims = storage.get(tensors.dtype_name(value.t.desc)), value.t.desc.shape.dim
    if dtype and prod(dims) <= MAX_ELEMENTS and len(value.t.data) == tensors.byte_count(value.t.desc):
        return np.frombuffer(value.t.data, dtype)
    return np.empty(0)


def _real(number: np.floating) -> Row:
    """The shortest decimal that gives the same bits, and that decimal in billionths."""
    from decimal import ROUND_UP, Decimal

    written = str(number)
    if np.isnan(number):
        return written, _LARGEST
    billionths = Decimal(written).scaleb(9).to_integral_value(ROUND_UP)
    return written, int(min(abs(billionths), Decimal(_LARGEST)).copy_sign(billionths))
