"""The actions that change what one op holds: its attributes, and the tensors of its ports."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from graphlaw.errors import GraphlawError
from graphlaw.graph import tensors
from graphlaw.graph.attributes import Scalar, set_value
from graphlaw.graph.schema import OpDef, TensorDescriptor

Asked = list[tuple[str, tuple[Any, ...]]]
"""Actions, each as its name and row."""


def _float(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        raise GraphlawError(f"{text!r} is not a decimal number") from None
    with np.errstate(over="ignore"):
        if math.isfinite(value) and not np.isfinite(np.float32(value)):
            raise GraphlawError(f"{text} is too large for a float of 32 bits")
    return value


class Setter(NamedTuple):
    """The columns of a setting action are: the node, a port if it has a side, a key if it has no field, the rest."""

    side: str = ""
    field: str = ""
    convert: Callable[[Any], Any] | None = None
    """Of the last column. None if there is no value."""
    is_list: bool = False
    """Each row is one item, whose place stands before its value."""

    @property
    def address(self) -> int:
        """The number of columns that say what is set."""
        return 1 + bool(self.side) + (not self.field)


_KINDS: Mapping[str, Callable[[Any], Scalar]] = {"int": int, "bool": bool, "str": str.encode, "float": _float}


def _port_setters(side: str) -> dict[str, Setter]:
    return {
        f"set_{side}_dtype": Setter(side, "dtype", str),
        f"set_{side}_format": Setter(side, "format", str),
        f"set_{side}_shape": Setter(side, "shape", int, is_list=True),
        f"set_{side}_scalar": Setter(side, "shape"),
        **{f"set_{side}_{kind}": Setter(side, "", _KINDS[kind]) for kind in ("int", "bool", "str")},
        f"set_{side}_ints": Setter(side, "", int, is_list=True),
    }


SETTERS: Mapping[str, Setter] = {
    **{f"set_{kind}": Setter(convert=convert) for kind, convert in _KINDS.items()},
    **{f"set_{kind}s": Setter(convert=convert, is_list=True) for kind, convert in _KINDS.items()},
    "clear_attr": Setter(),
    **_port_setters("input"),
    **_port_setters("output"),
}


class Target(NamedTuple):
    """An attribute, or a field of a port's tensor."""

    node: int
    side: str
    port: int
    field: str
    key: str

    def __str__(self) -> str:
        what = f"the {self.field}" if self.field else f"the attribute {self.key!r}"
        return f"{what} of {self.side} {self.port}" if self.side else what


def by_target(rows: Mapping[str, list[tuple[Any, ...]]]) -> dict[Target, Asked]:
    asked = defaultdict(list)
    for action, setter in SETTERS.items():
        side, field = setter.side, setter.field
        for row in rows[action]:
            key = "" if field else row[setter.address - 1]
            asked[Target(row[0], side, row[1] if side else 0, field, key)].append((action, row))
    return asked


def assign(op: OpDef, target: Target, asked: Asked) -> None:
    """Raises what completes the sentence "the target of the node ..."."""
    setter = SETTERS[asked[0][0]]
    given = _given(setter, asked)
    ports = op.input_desc if target.side == "input" else op.output_desc
    if target.side and not 0 <= target.port < len(ports):
        raise GraphlawError(f"cannot be set: there is no such {target.side}")
    try:
        if target.field:
            _FIELDS[target.field](ports[target.port], given if setter.field == "shape" else given[0])
        elif target.side and target.key in tensors.DESCRIPTOR_FIELDS:
            _set_field(ports[target.port], target, asked[0][0], given[0])
        elif setter.convert:
            values, attrs = [*map(setter.convert, given)], ports[target.port].attr if target.side else op.attr
            set_value(attrs[target.key], values if setter.is_list else values[0])
        elif target.key in op.attr:
            del op.attr[target.key]
    except GraphlawError as error:
        raise GraphlawError(f"cannot be set: {error}") from None


def _set_field(tensor: TensorDescriptor, target: Target, action: str, value: Any) -> None:
    """GE reads the field, and would not see an attribute of its name."""
    kind = tensors.DESCRIPTOR_FIELDS[target.key]
    if action != (wanted := f"set_{target.side}_{'format' if kind is str else kind.__name__}"):
        raise GraphlawError(f"it is a field of the descriptor, which {wanted} sets")
    setattr(tensor, target.key, kind(value))


def _given(setter: Setter, asked: Asked) -> list[Any]:
    """The one value, or the items of a list in order."""
    (action, row), (last_action, last) = asked[0], asked[-1]
    if len(asked) > 1 and not any(SETTERS[each].is_list or not SETTERS[each].convert for each in (action, last_action)):
        raise GraphlawError(f"is set to both {row[-1]!r} and {last[-1]!r}")
    if action != last_action:
        raise GraphlawError(f"is changed by both {action} and {last_action}")
    if not setter.is_list:
        return list(row[setter.address :])
    places, items = zip(*sorted(row[-2:] for _, row in asked), strict=True)
    if places != tuple(range(len(places))):
        raise GraphlawError("needs items numbered from 0 without gaps, each with one value")
    return list(items)


_FIELDS: Mapping[str, Callable[..., None]] = {
    "dtype": tensors.set_dtype,
    "format": tensors.set_format,
    "shape": tensors.set_shape,
}
