"""The message classes of ge.proto. Their types are in schema.pyi."""

from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

# Not the default pool, where TorchAir registers a ge.proto of its own.
_POOL = descriptor_pool.DescriptorPool()
_FILE = descriptor_pb2.FileDescriptorSet.FromString(Path(__file__).with_name("ge.desc").read_bytes()).file[0]
_POOL.Add(_FILE)


def _message(name):
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"ge.proto.{name}"))


def partial_op(fields, tensor_fields=None, listing=False):
    """Three messages: one with only those fields of an op, a graph of only such ops, and a graph of encoded ops.

    Messages within stay encoded, unless they are tensors and `tensor_fields` says what to keep of them.
    With `listing`, every field is repeated, and so keeps all the values that it is given.
    """
    file = descriptor_pb2.FileDescriptorProto(name="partial.proto", syntax="proto3")
    whole = {each.name: each for each in _FILE.message_type}
    for name, wanted in (("OpDef", fields), ("TensorDescriptor", tensor_fields or ())):
        message = file.message_type.add(name=name)
        for each in (each for each in whole[name].field if each.name in wanted):
            is_message = each.type == each.TYPE_MESSAGE
            label = each.LABEL_REPEATED if listing or is_message else each.label
            field = message.field.add(name=each.name, number=each.number, label=label)
            if tensor_fields and each.type_name.endswith(".TensorDescriptor"):
                field.type_name = "TensorDescriptor"
            else:
                field.type = each.TYPE_BYTES if is_message else each.TYPE_INT32 if each.type_name else each.type
    for name, kind in (("Parsed", {"type_name": "OpDef"}), ("Encoded", {"type": "TYPE_BYTES"})):
        file.message_type.add(name=name).field.add(name="op", number=OP_FIELD, label="LABEL_REPEATED", **kind)
    messages = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return messages["OpDef"], messages["Parsed"], messages["Encoded"]


DataType = EnumTypeWrapper(_POOL.FindEnumTypeByName("ge.proto.DataType"))

AttrDef = _message("AttrDef")
GraphDef = _message("GraphDef")
ListValue = _message("AttrDef.ListValue")
ModelDef = _message("ModelDef")
OpDef = _message("OpDef")
ShapeDef = _message("ShapeDef")
TensorDef = _message("TensorDef")
TensorDescriptor = _message("TensorDescriptor")

GRAPH_FIELD = ModelDef.DESCRIPTOR.fields_by_name["graph"].number
OP_FIELDS = frozenset(OpDef.DESCRIPTOR.fields_by_name)
OP_FIELD = GraphDef.DESCRIPTOR.fields_by_name["op"].number
