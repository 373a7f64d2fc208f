"""GE's own ModelDef, as text or binary: dumps and .air files."""

from graphlaw.formats.signs import Signs

_TEXT_READERS = {b"graph": "read_text", b"op": "read_bare_graph"}

SIGNS = Signs(
    __name__,
    "GE dumps, .air",
    (".air", ".txt"),
    # The first op of the first graph has a type.
    by_outline=lambda model: "read_binary" if model.inside(7, 6).has_text(2) else None,
    by_field=lambda field, _: _TEXT_READERS.get(field),
)
