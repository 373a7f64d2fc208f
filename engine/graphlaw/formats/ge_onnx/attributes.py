"""Sorting the flat attributes of a ge_onnx node back into the fields, descriptors and attrs of an OpDef."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from google.protobuf import text_format

from graphlaw.formats.onnx.values import attribute_value, text
from graphlaw.formats.tensors import Tensor, descriptor, ge_dtype
from graphlaw.graph.attributes import Value, set_value
from graphlaw.graph.schema import DataType, OpDef, TensorDescriptor

if TYPE_CHECKING:
    from google.protobuf.internal.containers import MessageMap
    from onnx import AttributeProto

    from graphlaw.graph.schema import AttrDef

# What a value of the wrong kind raises on its way into a field.
MISFITS = (TypeError, ValueError, AttributeError, RecursionError, text_format.ParseError)

_OP_FIELDS = {"id", "stream_id", "input_name", "src_name", "src_index", "dst_name", "dst_index", "input_i", "output_i"}
_OP_FIELDS |= {"workspace", "workspace_bytes", "is_input_const"}
_ORIGIN_ATTRS = {"origin_dtype": "origin_data_type", "origin_layout": "origin_format", "origin_shape": "origin_shape"}
_DESCRIPTOR_FIELDS = {"dtype", "shape", "layout", "size", "weight_size", "reuse_input", "output_tensor", "device_type"}
_DESCRIPTOR_FIELDS |= {"input_tensor", "real_dim_cnt", "data_offset", "cmps_size", "cmps_tab", "cmps_tab_offset"}

# The dump writes these booleans as integers.
_BOOLEANS = {
    "OwnerGraphIsUnknown",
    "_cannot_be_deleted",
    "_hccl_fused_node",
    "_input_mutable",
    "_is_inserted_by_cann",
    "_is_unknown_shape",
    "_no_padding_continuous_input",
    "_no_padding_continuous_output",
    "_node_need_compile",
    "_output_reuse_input",
    "_skip_rw_conflict",
    "continuous_input",
    "continuous_output",
    "is_first_node",
    "is_input_const",
    "is_last_node",
    "no_need_constant_folding",
    "origin_format_is_set",
    "reference",
    "reuse_input",
    "input_tensor",
    "output_tensor",
    "use_locking",
    "use_nesterov",
    "validate_shape",
}

# `input_desc_dtype:0` is one field; `input_desc_attr_shape_range:0_1` is one row of a list of lists; and on a node
# with 20 ports or more, newer dumps write a whole descriptor as JSON under `input_desc_0`.
_PORT_ATTRIBUTE = re.compile(r"(input|output)_desc_(?:(.+):)?(\d{1,9})(_\d+)?", re.DOTALL)
_TENSOR_PART = re.compile(r"(.+)_(?:desc_(dtype|shape|layout|device_type)|data)", re.DOTALL)


class Attributes:
    """The attributes of one node, by what they belong to."""

    def __init__(self, attributes: Iterable[AttributeProto]) -> None:
        self._fields: dict[str, Value] = {}
        self._attrs: dict[str, Value] = {}
        self._ports: defaultdict[tuple[str, int], list[tuple[str | None, bool, Value]]] = defaultdict(list)
        self.port_counts = {"input": 0, "output": 0}
        for attribute in attributes:
            if (value := attribute_value(attribute)) is not None:
                self._sort(text(attribute.name), value)

    def restore(self, op: OpDef, inputs: int, outputs: int) -> None:
        """Fills the op, and gives it that many descriptors."""
        op.MergeFrom(OpDef(**{field: _typed(field, value) for field, value in self._fields.items()}))
        _restore_attrs(op.attr, self._attrs)
        op.input_desc.extend(self._descriptor("input", slot) for slot in range(inputs))
        op.output_desc.extend(self._descriptor("output", out) for out in range(outputs))

    def _sort(self, name: str, value: Value) -> None:
        if found := _PORT_ATTRIBUTE.fullmatch(name):
            side, key, index, row = found.groups()
            self._ports[side, int(index)].append((key, bool(row), value))
            self.port_counts[side] = max(self.port_counts[side], int(index) + 1)
        elif name in ("input_desc_nums", "output_desc_nums") and isinstance(value, int):
            side = name.removesuffix("_desc_nums")
            self.port_counts[side] = max(self.port_counts[side], value)
        elif name in _OP_FIELDS and name not in self._fields and not isinstance(value, bytes | float):
            self._fields[name] = value
        else:
            self._attrs[name] = value

    def _descriptor(self, side: str, index: int) -> TensorDescriptor:
        if (side, index) not in self._ports:
            return descriptor(Tensor())
        restored = TensorDescriptor()
        attrs: dict[str, Value] = {}
        for key, is_row, value in self._ports[side, index]:
            if key is None:
                _restore_json(restored, value)
            elif is_row:
                restored.attr[key.removeprefix("attr_")].list_list_int.list_list_i.add(list_i=value)
            elif key in _DESCRIPTOR_FIELDS:
                _restore_field(restored, key, value)
            else:
                attrs[_ORIGIN_ATTRS.get(key) or key.removeprefix("attr_")] = value
        _restore_attrs(restored.attr, attrs)
        return restored


def _restore_attrs(attrs: MessageMap[str, AttrDef], values: dict[str, Value]) -> None:
    for name, value in values.items():
        part = _TENSOR_PART.fullmatch(name)
        if not part or f"{part[1]}_desc_dtype" not in values:
            set_value(attrs[name], _typed(name, value))
        elif part[2]:
            _restore_field(attrs[part[1]].t.desc, part[2], value)
        elif isinstance(value, bytes):
            attrs[part[1]].t.data = value


def _restore_field(restored: TensorDescriptor, field: str, value: Value) -> None:
    if field == "shape":
        restored.MergeFrom(TensorDescriptor(shape={"dim": value}))
    elif field == "dtype" and isinstance(value, bytes):
        restored.dtype = DataType.Value(ge_dtype(text(value)))
    else:
        setattr(restored, field, text(value) if isinstance(value, bytes) else _typed(field, value))


def _restore_json(restored: TensorDescriptor, encoded: Value) -> None:
    """Each key is a field, or else an attr whose value is an AttrDef in protobuf text."""
    if not isinstance(encoded, bytes):
        raise TypeError("a descriptor is not a string")
    for key, item in json.loads(encoded).items():
        value = item.encode() if isinstance(item, str) else item
        if key in _DESCRIPTOR_FIELDS and not (key == "size" and isinstance(item, str)):
            _restore_field(restored, key, value)
        elif key in _ORIGIN_ATTRS and not (isinstance(item, str) and re.search("[:{]", item)):
            set_value(restored.attr[_ORIGIN_ATTRS[key]], value)
        elif key != "attr_groups":
            text_format.Parse(item, restored.attr[key])


def _typed(name: str, value: Value) -> Value:
    if name not in _BOOLEANS or isinstance(value, bytes | float):
        return value
    return bool(value) if isinstance(value, int) else [bool(item) for item in value]
