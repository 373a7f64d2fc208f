"""GE's dumps in ONNX's messages."""

import re

from graphlaw.formats.onnx import TEXT_FIELDS
from graphlaw.formats.signs import Signs

_WRITTEN_BY_GE = re.compile(rb"""\bproducer_name\s*:\s*["']GE["']""")

SIGNS = Signs(
    __name__,
    "ge_onnx dumps",
    (".pbtxt",),
    by_field=lambda field, head: "read" if field in TEXT_FIELDS and _WRITTEN_BY_GE.search(head) else None,
)
