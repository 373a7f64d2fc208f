"""Compiled models."""

from graphlaw.formats.signs import Signs

MAGIC = b"IMOD"


def _by_start(data: bytes) -> str | None:
    if data.startswith(MAGIC):
        return "read"
    return "read_package" if data.startswith(b"PK\x03\x04") and b"data/model_" in data else None


SIGNS = Signs(__name__, ".om and .om2", (".om", ".om2"), by_start=_by_start)
