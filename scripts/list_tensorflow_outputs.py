"""Prints engine/graphlaw/formats/tensorflow/outputs.txt from the op registry of an installed TensorFlow."""

import tensorflow as tf
from tensorflow.core.framework import op_def_pb2, types_pb2
from tensorflow.python.client import pywrap_tf_session as c_api


def spell(output, op):
    if output.type_list_attr:
        return f"{output.name}:{output.type_list_attr}"
    dtype = output.type_attr or types_pb2.DataType.Name(output.type)
    for attr in op.attr:
        if attr.name == output.type_attr and attr.default_value.type:
            dtype += f"={types_pb2.DataType.Name(attr.default_value.type)}"
    return f"{output.name}:{dtype}" + (f"*{output.number_attr}" if output.number_attr else "")


print(f"# The outputs of the ops of TensorFlow {tf.__version__}. Written by scripts/list_tensorflow_outputs.py.")
print("# An output is name:TYPE, name:attr or name:attr=DEFAULT; *attr repeats it that often.")
registry = op_def_pb2.OpList.FromString(c_api.TF_GetBuffer(c_api.TF_GetAllOpList()))
for op in sorted(registry.op, key=lambda op: op.name):
    print(op.name, *(spell(output, op) for output in op.output_arg))
