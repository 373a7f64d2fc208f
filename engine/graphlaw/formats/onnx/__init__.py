"""ONNX models."""

from graphlaw.formats import wire
from graphlaw.formats.signs import Signs

TEXT_FIELDS = (b"ir_version", b"producer_name")

SIGNS = Signs(
    __name__,
    "ONNX",
    (".onnx",),
    # A version, and a graph.
    by_outline=lambda model: "read_binary" if model.has(1, wire.VARINT) and model.has(7, wire.BYTES) else None,
    by_field=lambda field, _: "read_text" if field in TEXT_FIELDS else None,
)
