"""Types for the fields of ge.proto that graphlaw reads or writes."""

from collections.abc import Collection
from typing import Any

from google.protobuf.internal.containers import MessageMap as Map
from google.protobuf.internal.containers import RepeatedCompositeFieldContainer as Messages
from google.protobuf.internal.containers import RepeatedScalarFieldContainer as Scalars
from google.protobuf.message import Message

class _Enum:
    def Name(self, number: int) -> str: ...
    def Value(self, name: str) -> int: ...
    def items(self) -> list[tuple[str, int]]: ...

DataType: _Enum
GRAPH_FIELD: int
OP_FIELD: int

class _Message(Message):
    def __init__(self, **fields: object) -> None: ...

class ModelDef(_Message):
    name: str
    graph: Messages[GraphDef]
    attr: Map[str, AttrDef]

class GraphDef(_Message):
    name: str
    input: Scalars[str]
    output: Scalars[str]
    op: Messages[OpDef]
    attr: Map[str, AttrDef]

class OpDef(_Message):
    name: str
    type: str
    input: Scalars[str]
    attr: Map[str, AttrDef]
    has_out_attr: bool
    id: int
    stream_id: int
    input_i: Scalars[int]
    output_i: Scalars[int]
    workspace: Scalars[int]
    workspace_bytes: Scalars[int]
    is_input_const: Scalars[bool]
    input_desc: Messages[TensorDescriptor]
    output_desc: Messages[TensorDescriptor]
    subgraph_name: Scalars[str]

class TensorDescriptor(_Message):
    name: str
    dtype: int
    shape: ShapeDef
    layout: str
    attr: Map[str, AttrDef]
    has_out_attr: bool
    size: int
    reuse_input: bool
    reuse_input_index: int

class ShapeDef(_Message):
    dim: Scalars[int]

class TensorDef(_Message):
    desc: TensorDescriptor
    data: bytes

class AttrDef(_Message):
    list: ListValue
    s: bytes
    i: int
    f: float
    b: bool
    bt: bytes
    td: TensorDescriptor
    t: TensorDef
    dt: int
    list_list_int: _ListListInt

class _ListListInt(_Message):
    list_list_i: Messages[_Message]

class ListValue(_Message):
    VT_LIST_NONE: int
    VT_LIST_STRING: int
    VT_LIST_INT: int
    VT_LIST_FLOAT: int
    VT_LIST_BOOL: int
    s: Scalars[bytes]
    i: Scalars[int]
    f: Scalars[float]
    b: Scalars[bool]
    val_type: int

OP_FIELDS: frozenset[str]

def partial_op(
    fields: Collection[str], tensor_fields: Collection[str] | None = None, listing: bool = False
) -> tuple[Any, Any, Any]: ...
