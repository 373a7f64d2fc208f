"""Asking each format whether a file is one of its own, and handing the file to that format's reader."""

import gzip
import re
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name

from graphlaw.errors import GraphlawError
from graphlaw.formats import ge, ge_onnx, notation, om, onnx, pytorch, tensorflow, torchair
from graphlaw.formats.reading import Reading
from graphlaw.formats.signs import HEAD_BYTES, Outline, Signs, is_binary, top_level_fields
from graphlaw.packing import GZIP_MAGIC

# A format that borrows another's messages comes before that one. Importing a package does not import its reader.
FORMATS = (
    om.SIGNS,
    pytorch.SIGNS,
    ge_onnx.SIGNS,
    onnx.SIGNS,
    torchair.SIGNS,
    tensorflow.SIGNS,
    ge.SIGNS,
    notation.SIGNS,
)

_STRAY = re.compile(rb"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f]")
_FIRST_MESSAGE = re.compile(rb"""(?:\s|#.*|\w+\s*:\s*(?:"[^"\n]*"|\d+))*+(\w+)\s*:?\s*[{<]""")


def read(data: bytes, path: str) -> Reading:
    data = data.removeprefix(BOM_UTF8)
    if not data or data.isspace():
        raise GraphlawError(f"{path}: the file is empty")
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise GraphlawError(f"{path}: the text is UTF-16; save it as UTF-8")
    if data.startswith(b"version https://git-lfs"):
        raise GraphlawError(f"{path}: this is a Git LFS pointer; fetch the file with `git lfs pull`")
    name = next(_readers(data, path), None)
    if name is None:
        _refuse_stray_characters(data[:HEAD_BYTES], path)
        titles = ", ".join(signs.title for signs in reversed(FORMATS))
        raise GraphlawError(f"{path}: not a graph, or truncated before its first node; graphlaw reads {titles}")
    reader: Callable[[bytes, str], Reading] = resolve_name(name)
    return reader(data, path)


def starts_like_a_graph(path: str) -> bool:
    """Stricter than `read`, so that no log or source file is taken for one. The notation is not recognised."""
    try:
        with Path(path).open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
            head = stream.read(HEAD_BYTES).removeprefix(BOM_UTF8)
    except (OSError, EOFError, zlib.error):
        return False
    if is_binary(head):
        return any(_readers(head, path))
    return _starts_with_known_field(head)


def _starts_with_known_field(head: bytes) -> bool:
    first = _FIRST_MESSAGE.match(head)
    return first is not None and any(_by_fields([first[1]], head))


def _refuse_stray_characters(head: bytes, path: str) -> None:
    """They make a graph's text look binary."""
    if not (stray := _STRAY.search(head)):
        return
    text = _STRAY.sub(b"", head)
    if _starts_with_known_field(text) or notation.SIGNS.by_start(text):
        line = head.count(b"\n", 0, stray.start()) + 1
        what = "a terminal's colour code" if len(stray[0]) > 1 else f"the control character {stray[0][0]:#04x}"
        raise GraphlawError(f"{path}:{line}: the text holds {what}; remove it, or write the file again")


def _readers(data: bytes, path: str) -> Iterator[str]:
    yield from _claims(lambda signs: signs.by_start(data))
    if is_binary(data):
        outline = Outline(data, 0, len(data))
        yield from _claims(lambda signs: signs.by_outline(outline))
    else:
        head = data[:HEAD_BYTES]
        yield from _by_fields(top_level_fields(head), head)
        yield from _claims(lambda signs: signs.by_name(path))


def _by_fields(fields: Iterable[bytes], head: bytes) -> Iterator[str]:
    for field in fields:
        yield from (_reader(signs, name) for signs in FORMATS if (name := signs.by_field(field, head)))


def _claims(ask: Callable[[Signs], str | None]) -> Iterator[str]:
    return (_reader(signs, name) for signs in FORMATS if (name := ask(signs)))


def _reader(signs: Signs, function: str) -> str:
    return f"{signs.package}.reader:{function}"
