"""Writing TensorFlow graphs as text."""

from google.protobuf import text_format
from tensorboard.compat.proto.graph_pb2 import GraphDef

FLOAT, RESOURCE = "type: DT_FLOAT", "type: DT_RESOURCE"


def node(name, op, *inputs, **attrs):
    listed = " ".join(f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items())
    return f'node {{ name: "{name}" op: "{op}" input: {list(inputs)} {listed} }}\n'


def function(name, arguments, results, *nodes, more=""):
    signature = [f'input_arg {{ name: "{argument}" {dtype} }}' for argument, dtype in arguments.items()]
    signature += [f'output_arg {{ name: "r{index}" {FLOAT} }}' for index in range(len(results))]
    returns = [f'ret {{ key: "r{index}" value: "{result}" }}' for index, result in enumerate(results)]
    body = [text.replace("node", "node_def", 1) for text in nodes]
    return f'function {{ signature {{ name: "{name}" {" ".join(signature)} }} {" ".join(body + returns)} {more} }}'


def library(*functions):
    return f"library {{ {' '.join(functions)} }}"


def func(name):
    return f'func {{ name: "{name}" }}'


def binary(text, kind=GraphDef):
    return text_format.Parse(text, kind()).SerializeToString(deterministic=True)
