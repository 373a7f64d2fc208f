"""Keeps parser tables, syntax and compiled policies between runs. An entry may vanish, be damaged, or be unwritable."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_cache_path

from graphlaw.digests import blake2b
from graphlaw.errors import GraphlawError
from graphlaw.files import replacing

MAX_FILES = 48
SEAL_BYTES = 32
PIECE_BYTES = 1 << 16


def recall(name: str, version: bytes = b"") -> bytes | None:
    """Exactly what was stored under that name and version, or None."""
    with suppress(OSError), recalling(name, version) as content:
        return content.read() if content else None
    return None


@contextmanager
def recalling(name: str, version: bytes) -> Iterator[BinaryIO | None]:
    """Like `recall`, as a stream. An entry is replaced but never changed, so it can be read a second time."""
    with ExitStack() as stack:
        intact = None
        with suppress(OSError):
            entry = stack.enter_context(_path(name).open("rb"))
            if entry.read(SEAL_BYTES) == _seal(name, version, iter(partial(entry.read, PIECE_BYTES), b"")):
                entry.seek(SEAL_BYTES)
                intact = entry
        yield intact


def store(name: str, content: bytes, version: bytes = b"", most: int = MAX_FILES) -> None:
    """Makes room by removing the entries that were written longest ago."""
    path = _path(name)
    with suppress(OSError, GraphlawError):
        for folder in (_path(""), path.parent):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(path) as draft:
            draft.write_bytes(_seal(name, version, [content]) + content)
        if len(entries := [*path.parent.glob("*.pickle")]) > most:
            for old in sorted(entries, key=lambda file: -file.stat().st_mtime)[most * 3 // 4 :]:
                old.unlink()


def _path(name: str) -> Path:
    return user_cache_path("graphlaw") / name


def _seal(name: str, version: bytes, pieces: Iterable[bytes]) -> bytes:
    seal = blake2b(name.encode() + version, digest_size=SEAL_BYTES)
    for piece in pieces:
        seal.update(piece)
    return seal.digest()
