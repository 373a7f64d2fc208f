"""What TorchAir, PyTorch's way to GE, writes. Its .air and .txt files are GE's own, but its .pbtxt dump is not."""

import re

from graphlaw.formats.signs import Signs

PBTXT = "torchair_pbtxt"

# The key of a port's descriptor or, where a large constant comes first, its value as GE's text within a string.
_GE_WITHIN = re.compile(rb"""key\s*:\s*["']\[[io]\]|s\s*:\s*["']t \{\\n  desc \{""")

SIGNS = Signs(
    __name__,
    "TorchAir's dumps",
    (".pbtxt",),
    by_field=lambda field, head: "read" if field == b"node" and _GE_WITHIN.search(head) else None,
)
