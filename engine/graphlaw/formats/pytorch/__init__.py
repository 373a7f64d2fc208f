"""PyTorch programs: .pt2 archives, which are read without torch, and FX graphs, which `graphlaw.torch` hands in."""

from graphlaw.formats.signs import HEAD_BYTES, Signs

FORMAT = "pytorch"

SIGNS = Signs(
    __name__,
    "PyTorch's .pt2",
    (".pt2",),
    by_start=lambda data: "read_archive" if _is_archive(data) else None,
)


def _is_archive(data: bytes) -> bool:
    """The first member shows it even if the rest is lost. If it was packed anew, the directory at its end does."""
    first_member = data[30 : 30 + int.from_bytes(data[26:28], "little")]
    marks = (b"/data/weights/", b"/data/constants/", b"/data/sample_inputs/", b"/models/", b"/archive_format")
    if not data.startswith(b"PK\x03\x04"):
        return False
    return any(mark in b"/" + first_member for mark in marks) or b"archive_format" in data[-HEAD_BYTES:]
