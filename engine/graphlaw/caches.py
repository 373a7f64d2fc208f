"""Keeps parser tables, syntax and compiled policies between runs. An entry may vanish, be damaged, or be unwritable."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from graphlaw.errors import GraphlawError
from graphlaw.files import replacing

MAX_FILES = 48
SEAL_BYTES = sha256().digest_size


def recall(name: str, version: bytes = b"") -> bytes | None:
    """Exactly what was stored under that name and version, or None."""
    with suppress(OSError), _path(name).open("rb", buffering=0) as entry:
        if entry.read(SEAL_BYTES) == _seal(name, version, content := entry.readall()):
            return content
    return None


def store(name: str, content: bytes, version: bytes = b"", most: int = MAX_FILES) -> None:
    """Makes room by removing the entries that were written longest ago."""
    path = _path(name)
    with suppress(OSError, GraphlawError):
        for folder in (_path(""), path.parent):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(path) as draft:
            draft.write_bytes(_seal(name, version, content) + content)
        if len(entries := [*path.parent.glob("*.pickle")]) > most:
            for old in sorted(entries, key=lambda file: -file.stat().st_mtime)[most * 3 // 4 :]:
                old.unlink()


def _path(name: str) -> Path:
    return user_cache_path("graphlaw") / name


def _seal(name: str, version: bytes, content: bytes) -> bytes:
    seal = sha256(name.encode() + version)
    seal.update(content)
    return seal.digest()
