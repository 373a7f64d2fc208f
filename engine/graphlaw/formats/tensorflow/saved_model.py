"""The schema of a SavedModel, which TensorBoard lacks."""

from functools import cache
from typing import Any

from graphlaw.formats.extras import tensorflow_schema
from graphlaw.formats.protos import message_class

_SCHEMA = """
    name: "graphlaw/saved_model.proto" package: "graphlaw.tensorflow" syntax: "proto3" dependency: "%s"
    message_type {
        name: "SavedModel"
        field { name: "saved_model_schema_version" number: 1 type: TYPE_INT64 }
        field { name: "meta_graphs" number: 2 label: LABEL_REPEATED type_name: ".%s" }
    }
"""


def saved_model_class(path: str) -> Any:
    return _around(tensorflow_schema("meta_graph_pb2", path).MetaGraphDef)


@cache
def _around(meta_graph: Any) -> Any:
    inner = meta_graph.DESCRIPTOR
    return message_class(_SCHEMA % (inner.file.name, inner.full_name), "SavedModel", inner.file.pool)
