"""Protobuf's binary framing, to tell formats apart and to pass large messages along without parsing them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from google.protobuf.message import DecodeError

VARINT, BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_VARINT_BITS = 70


class Field(NamedTuple):
    number: int
    kind: int
    start: int
    """The offset of the tag."""
    body: int
    end: int
    """Lies beyond the end of the data if that is cut short."""


def fields(data: bytes, start: int, end: int) -> Iterator[Field]:
    """The fields in data[start:end]. Raises DecodeError where they stop making sense, or after one that overruns."""
    while start < end:
        tag, body = _varint(data, start)
        kind = tag & 7
        if kind == BYTES:
            size, body = _varint(data, body)
        elif kind == VARINT:
            size = _varint(data, body)[1] - body
        elif kind in _FIXED_SIZES:
            size = _FIXED_SIZES[kind]
        else:
            raise DecodeError(f"no field starts at byte {start}")
        yield Field(tag >> 3, kind, start, body, body + size)
        if body + size > end:
            raise DecodeError(f"the field at byte {start} lacks its last {body + size - end} bytes")
        start = body + size


@lru_cache(maxsize=4096)
def header(number: int, size: int) -> bytes:
    """What goes before a nested message of that size, for a field number below 16."""
    encoded = [number << 3 | BYTES]
    while size > 0x7F:
        encoded.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*encoded, size])


def _varint(data: bytes, start: int) -> tuple[int, int]:
    if start + 1 < len(data):
        if (low := data[start]) < 0x80:
            return low, start + 1
        if (high := data[start + 1]) < 0x80:
            return low - 0x80 | high << 7, start + 2
    value = shift = 0
    end = start
    while end < len(data) and shift < _VARINT_BITS:
        byte = data[end]
        value |= (byte & 0x7F) << shift
        end += 1
        if byte < 0x80:
            return value, end
        shift += 7
    raise DecodeError(f"the number at byte {start} does not end")
