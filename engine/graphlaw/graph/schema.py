"""The message classes of ge.proto. Their types are in schema.pyi."""

from importlib.resources import files

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

# Not the default pool, where TorchAir registers a ge.proto of its own.
_POOL = descriptor_pool.DescriptorPool()
_FILE = descriptor_pb2.FileDescriptorSet.FromString((files(__package__) / "ge.desc").read_bytes()).file[0]
_POOL.Add(_FILE)


def _message(name):
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"ge.proto.{name}"))


def op_outline(without, listing=True):
    """Three messages: one with the other fields of an op, a graph of only such ops, and a graph of only encoded ops.

    Fields that are messages stay encoded. With `listing`, every field is repeated, and keeps all values it is given.
    """
    file = descriptor_pb2.FileDescriptorProto(name="outline.proto", syntax="proto3")
    outline = file.message_type.add(name="Outline")
    labels = {each.name: each.label for kind in _FILE.message_type if kind.name == "OpDef" for each in kind.field}
    for each in OpDef.DESCRIPTOR.fields:
        if each.name not in without:
            field = outline.field.add(name=each.name, number=each.number)
            field.type = field.TYPE_BYTES if each.message_type else each.type
            field.label = field.LABEL_REPEATED if listing or each.message_type else labels[each.name]
    for name, kind in (("Outlines", {"type_name": "Outline"}), ("Encoded", {"type": "TYPE_BYTES"})):
        file.message_type.add(name=name).field.add(name="op", number=OP_FIELD, label="LABEL_REPEATED", **kind)
    messages = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return messages["Outline"], messages["Outlines"], messages["Encoded"]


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
OP_FIELD = GraphDef.DESCRIPTOR.fields_by_name["op"].number
