"""Setting attributes, and the names of those that are part of a graph's structure."""

from collections.abc import Sequence

from graphlaw.graph.schema import AttrDef, ListValue

PARENT_INDEX = "_parent_node_index"

# Gives each edge's place among the consumers of its source, so one changed edge can falsify it on any node.
CONSUMER_ORDER = "_src_out_peer_index_for_ge_txt_load"

Scalar = bool | int | float | bytes
Value = Scalar | Sequence[Scalar]


def set_value(attr: AttrDef, value: Value) -> None:
    """An empty list counts as one of integers, since GE drops a list that has no type."""
    if isinstance(value, Scalar):
        setattr(attr, _kind(value)[0], value)
    else:
        field, list_type = _kind(value[0] if value else 0)
        attr.list.CopyFrom(ListValue(val_type=list_type, **{field: value}))


def _kind(value: Scalar) -> tuple[str, int]:
    if isinstance(value, bool):
        return "b", ListValue.VT_LIST_BOOL
    if isinstance(value, int):
        return "i", ListValue.VT_LIST_INT
    if isinstance(value, float):
        return "f", ListValue.VT_LIST_FLOAT
    return "s", ListValue.VT_LIST_STRING
