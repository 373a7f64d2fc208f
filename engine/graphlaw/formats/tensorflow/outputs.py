"""The outputs of TensorFlow's ops. A GraphDef does not store them: they follow from an op's definition and attrs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

from graphlaw.formats.tensorflow.calls import GE_OP
from graphlaw.formats.tensorflow.values import dims_of, dtype_of
from graphlaw.formats.tensors import UNKNOWN_DTYPE, UNKNOWN_RANK, ge_dtype

if TYPE_CHECKING:
    from tensorboard.compat.proto.node_def_pb2 import NodeDef
    from tensorboard.compat.proto.op_def_pb2 import OpDef

_OUTPUT = re.compile(r"(\w+):(?:(?!DT_)(\w+)=?)?(DT_\w+)?(?:\*(\w+))?")
_SHAPED_BY_ATTR = {"Placeholder", "PlaceholderV2", "PlaceholderWithDefault", "Variable", "VariableV2"}


class Output(NamedTuple):
    """A named output of an op, which stands for any number of ports."""

    name: str
    type_attr: str
    """Holds a type, or one for each port."""
    dtype: str
    """Applies where the node lacks that attr."""
    count_attr: str

    def width(self, node: NodeDef) -> int:
        if self.count_attr in node.attr:
            return max(int(node.attr[self.count_attr].i), 0)
        types = node.attr.get(self.type_attr)
        return len(types.list.type) if types is not None and types.HasField("list") else 1

    def dtypes(self, node: NodeDef) -> list[str]:
        types = node.attr.get(self.type_attr)
        if types is not None and types.HasField("list"):
            return [dtype_of(number) for number in types.list.type]
        return [self.dtype if types is None else dtype_of(types.type)] * self.width(node)


# For an op that has no definition. By convention, the type of its outputs is in `T`.
ASSUMED_OUTPUT = Output("", "T", UNKNOWN_DTYPE, "")


class Definitions:
    """The outputs of each op type: as the file defines them, or else as in outputs.txt."""

    def __init__(self, defined: Iterable[OpDef]) -> None:
        lines = (files(__package__) / "outputs.txt").read_text(encoding="ascii").splitlines()
        self._spelt = dict(line.partition(" ")[::2] for line in lines if not line.startswith("#"))
        self._spelt[GE_OP] = "outputs:Tout"
        self.own = frozenset(self._spelt)
        """TensorFlow's own op types. A MetaGraph defines custom ones too."""
        self._outputs = {op.name: _defined_outputs(op) for op in defined}

    def outputs(self, op_type: str) -> list[Output] | None:
        if op_type not in self._outputs and op_type in self._spelt:
            spelt = _OUTPUT.findall(self._spelt[op_type])
            self._outputs[op_type] = [Output(name, attr, ge_dtype(dtype), count) for name, attr, dtype, count in spelt]
        return self._outputs.get(op_type)


def output_shapes(node: NodeDef, *, shape_attr_is_exact: bool) -> list[tuple[int, ...]]:
    """The shapes of the first outputs, as far as the node gives them."""
    if node.op == "Const" and "value" in node.attr:
        return [dims_of(node.attr["value"].tensor.tensor_shape)]
    if "_output_shapes" in node.attr:
        return [dims_of(shape) for shape in node.attr["_output_shapes"].list.shape]
    if node.op in _SHAPED_BY_ATTR and "shape" in node.attr:
        dims = dims_of(node.attr["shape"].shape)
        return [dims if dims or shape_attr_is_exact or node.op != "Placeholder" else UNKNOWN_RANK]
    return []


def _defined_outputs(op: OpDef) -> list[Output]:
    defaults = {attr.name: attr.default_value.type for attr in op.attr}
    return [
        Output(
            arg.name,
            arg.type_attr or arg.type_list_attr,
            dtype_of(arg.type or defaults.get(arg.type_attr, 0)),
            arg.number_attr,
        )
        for arg in op.output_arg
    ]
