"""The notation's values, to and from GE's attributes and tensor descriptors."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from graphlaw.errors import did_you_mean
from graphlaw.formats.notation import defaults
from graphlaw.formats.notation.syntax import Attribute, Fault, Scalar, TensorType, Value
from graphlaw.graph.schema import AttrDef, ListValue, OpDef, TensorDescriptor
from graphlaw.graph.tensors import DESCRIPTOR_FIELDS

_FIELDS: dict[type, str] = {bool: "b", int: "i", float: "f", str: "s"}
_LIST_TYPES = {
    "b": ListValue.VT_LIST_BOOL,
    "i": ListValue.VT_LIST_INT,
    "f": ListValue.VT_LIST_FLOAT,
    "s": ListValue.VT_LIST_STRING,
}
_KIND_NAMES: dict[type, str] = {bool: "true or false", int: "an integer", str: "a word or a string"}


def set_descriptor(descriptor: TensorDescriptor, tensor_type: TensorType, attributes: Iterable[Attribute]) -> None:
    descriptor.dtype, descriptor.layout = tensor_type.dtype, defaults.LAYOUT
    descriptor.shape.dim.extend(tensor_type.dims)
    descriptor.has_out_attr = True
    for key, value in attributes:
        kind = DESCRIPTOR_FIELDS.get(key.text)
        if kind is None:
            set_attribute(descriptor.attr[key.text], Attribute(key, value))
        elif type(value) is kind:
            setattr(descriptor, key.text, value)
        else:
            raise Fault(key, f"{key.text} must be {_KIND_NAMES[kind]}")


def set_fields(op: OpDef, fields: Iterable[Attribute]) -> None:
    given = set()
    for key, value in fields:
        if key.text not in defaults.OP_FIELDS:
            raise Fault(key, f"a node has no field {key.text!r}{did_you_mean(key.text, defaults.OP_FIELDS)}")
        if key.text in given:
            raise Fault(key, f"the field {key.text!r} is given twice")
        given.add(key.text)
        is_list = key.text != "stream_id"
        items = value if isinstance(value, list) and is_list else [value]
        if any(type(item) is not int for item in items):
            raise Fault(key, f"{key.text} must be an integer{' or a list of them' if is_list else ''}")
        if is_list:
            getattr(op, key.text).extend(items)
        else:
            setattr(op, key.text, value)


def fields_of(op: OpDef) -> dict[str, Value]:
    stored = ((key, getattr(op, key)) for key in defaults.OP_FIELDS)
    return {key: value if isinstance(value, int) else list(value) for key, value in stored if value}


def set_attribute(attr: AttrDef, attribute: Attribute) -> None:
    key, value = attribute
    if attr.WhichOneof("value"):
        raise Fault(key, f"the attribute {key.text!r} is given twice")
    if isinstance(value, TensorType):
        set_descriptor(attr.t.desc, value, ())
    elif isinstance(value, list):
        kinds = {type(item) for item in value} or {int}
        if len(kinds) > 1 and kinds != {int, float}:
            raise Fault(key, f"the items of {key.text!r} are not all of one kind")
        field = _FIELDS[float if float in kinds else kinds.pop()]
        attr.list.val_type = _LIST_TYPES[field]
        getattr(attr.list, field).extend(map(_stored, value))
    else:
        setattr(attr, _FIELDS[type(value)], _stored(value))


def type_of(descriptor: TensorDescriptor) -> TensorType:
    return TensorType(descriptor.dtype, tuple(descriptor.shape.dim))


def values_of(attrs: Mapping[str, AttrDef]) -> dict[str, Value]:
    """Those attributes that the notation can hold, by sorted key."""
    return {key: value for key in sorted(attrs) if (value := _value(attrs[key])) is not None}


def _value(attr: AttrDef) -> Value | None:
    field = attr.WhichOneof("value")
    if field == "t":
        return type_of(attr.t.desc)
    if field in _LIST_TYPES:
        return _scalar(getattr(attr, field))
    if field != "list" or any(each.name not in (*_LIST_TYPES, "val_type") for each, _ in attr.list.ListFields()):
        return None
    items = [_scalar(item) for field in _LIST_TYPES for item in getattr(attr.list, field)]
    return None if None in items else [item for item in items if item is not None]


def _stored(value: Scalar) -> Scalar | bytes:
    return value.encode() if isinstance(value, str) else value


def _scalar(stored: int | float | bytes) -> Scalar | None:
    if isinstance(stored, float):
        # The shortest decimal that gives the same 32 bits.
        return float(str(np.float32(stored))) if math.isfinite(stored) else None
    if isinstance(stored, bytes):
        text = stored.decode(errors="surrogateescape")
        return text if text.isprintable() else None
    return stored
