"""PyTorch programs: .pt2 archives, which are read without torch, and FX graphs, which `graphlaw.torch` hands in."""

from graphlaw.formats.signs import Signs

FORMAT = "pytorch"

SIGNS = Signs(
    __name__,
    "PyTorch's .pt2",
    (".pt2",),
    # A zip file whose first member lies in one of the folders of that format.
    by_start=lambda data: "read_archive" if _is_archive(data) else None,
)


def _is_archive(data: bytes) -> bool:
    first_member = data[30 : 30 + int.from_bytes(data[26:28], "little")]
    marks = (b"/data/weights/", b"/data/constants/", b"/data/sample_inputs/", b"/models/", b"/archive_format")
    return data.startswith(b"PK\x03\x04") and any(mark in b"/" + first_member for mark in marks)
