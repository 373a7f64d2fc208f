"""TensorFlow's graphs."""

from graphlaw.formats import wire
from graphlaw.formats.signs import Outline, Signs

_TEXT_READERS = {
    **dict.fromkeys((b"node", b"library"), "read_graph_text"),
    **dict.fromkeys((b"meta_info_def", b"graph_def"), "read_meta_graph_text"),
    **dict.fromkeys((b"saved_model_schema_version", b"meta_graphs"), "read_saved_model_text"),
}
# The fields that lead to the first node, whose op is its field 2.
_BINARY_READERS = {(1,): "read_graph", (2, 1): "read_meta_graph", (2, 2, 1): "read_saved_model"}
_BESIDE_SAVED_MODEL = ("fingerprint.pb", "keras_metadata.pb", "variables", "assets", "assets.extra", "debug")


def _by_outline(message: Outline) -> str | None:
    # Only a SavedModel starts with a version.
    paths = [(2, 2, 1)] if message.has(1, wire.VARINT) else _BINARY_READERS
    return next((_BINARY_READERS[path] for path in paths if message.inside(*path).has_text(2)), None)


SIGNS = Signs(
    __name__,
    "TensorFlow's GraphDef, MetaGraph and SavedModel",
    (".pb", ".pbtxt", ".meta"),
    by_outline=_by_outline,
    by_field=lambda field, _: _TEXT_READERS.get(field),
    bundles=dict.fromkeys(("saved_model.pb", "saved_model.pbtxt"), _BESIDE_SAVED_MODEL),
)
