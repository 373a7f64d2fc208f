"""Undoing the compression of attributes, by which `atc` turns their keys and strings into places in two tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, AnyStr, TypeVar

from graphlaw.errors import GraphlawError
from graphlaw.formats.protos import parse_binary
from graphlaw.graph.schema import AttrDef, ListValue, ModelDef

if TYPE_CHECKING:
    from google.protobuf.internal.containers import MessageMap

_VERSION = "om_compress_version"
_KEYS, _STRINGS, _HOLDS_STRINGS = "attr_name_enum", "attr_value_enum", "attrs_use_string_value"
_BASE = 127
_MOST_DIGITS = 5
MAX_EXPANDED_BYTES = 2**30

Item = TypeVar("Item")


def expanded(encoded: bytes, path: str) -> bytes:
    """The encoded ModelDef with plain attributes, and without the tables."""
    if _VERSION.encode() not in encoded:
        return encoded
    model = parse_binary(ModelDef, encoded, path)
    if _VERSION not in model.attr:
        return encoded
    tables = _Tables(model, path)
    for graph in model.graph:
        for op in graph.op:
            for attrs in (op.attr, *(tensor.attr for tensor in (*op.input_desc, *op.output_desc))):
                tables.expand(attrs, op.name)
    for key in (_VERSION, _KEYS, _STRINGS, _HOLDS_STRINGS):
        del model.attr[key]
    return model.SerializeToString(deterministic=True)


class _Tables:
    def __init__(self, model: ModelDef, path: str) -> None:
        self._path = path
        self._keys = [key.decode(errors="backslashreplace") for key in model.attr[_KEYS].list.s]
        self._holds_strings = list(model.attr[_HOLDS_STRINGS].list.b)
        self._strings = list(model.attr[_STRINGS].list.s)
        self._allowance = MAX_EXPANDED_BYTES

    def expand(self, attrs: MessageMap[str, AttrDef], node: str) -> None:
        for code in [key for key in attrs if key.startswith("\0")]:
            digits = enumerate(code[1 : _MOST_DIGITS + 1])
            place = sum((ord(digit) - 1) * _BASE**power for power, digit in digits)
            key, packed = self._at(self._keys, place, node), attrs[code]
            plain = attrs[self._spend(key)]
            if not self._at(self._holds_strings, place, node):
                plain.CopyFrom(packed)
            elif packed.HasField("list"):
                strings = [self._spend(self._at(self._strings, each, node)) for each in packed.list.i]
                plain.list.CopyFrom(ListValue(s=strings, val_type=ListValue.VT_LIST_STRING))
            elif packed.HasField("i"):
                plain.s = self._spend(self._at(self._strings, packed.i, node))
            else:
                plain.CopyFrom(packed)
            del attrs[code]

    def _at(self, table: Sequence[Item], place: int, node: str) -> Item:
        if not 0 <= place < len(table):
            raise GraphlawError(
                f"{self._path}: the .om file is damaged: a compressed attribute of node {node!r} "
                f"refers to entry {place} of a table of {len(table)}"
            )
        return table[place]

    def _spend(self, text: AnyStr) -> AnyStr:
        self._allowance -= len(text)
        if self._allowance < 0:
            raise GraphlawError(f"{self._path}: the compressed attributes expand to more than the limit of 1 GiB")
        return text
