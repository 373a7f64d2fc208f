"""Telling a file's format from its content, and handing it to that format's reader."""

import gzip
import re
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name

from google.protobuf.message import DecodeError

from graphlaw.errors import GraphlawError
from graphlaw.formats import wire
from graphlaw.formats.packing import GZIP_MAGIC
from graphlaw.formats.reading import Reading

NOTATION_SUFFIX = ".graph"

# A reader is named as `module:function`, and imported only when needed.
_READER_BY_TEXT_FIELD = {
    b"graph": "ge.reader:read_text",
    b"op": "ge.reader:read_bare_graph",
    b"ir_version": "onnx.reader:read_text",
    b"producer_name": "onnx.reader:read_text",
    b"node": "tensorflow.reader:read_graph_text",
    b"library": "tensorflow.reader:read_graph_text",
    b"meta_info_def": "tensorflow.reader:read_meta_graph_text",
    b"graph_def": "tensorflow.reader:read_meta_graph_text",
}

_HEAD_BYTES = 1 << 20
_HEAD_FIELDS = 10_000
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TOKEN = re.compile(rb"""#[^\n]*|//[^\n]*|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|[\w./\x80-\xff]+|\S""")
_START_OF_GRAPH_TEXT = re.compile(
    rb"""(?:\s|#.*|\w+\s*:\s*(?:"[^"\n]*"|\d+))*+(?:graph|op|node|meta_info_def|graph_def)\s*:?\s*[{<]"""
)
_WRITTEN_BY_GE = re.compile(rb"""\bproducer_name\s*:\s*["']GE["']""")


def read(data: bytes, path: str) -> Reading:
    data = data.removeprefix(BOM_UTF8)
    if not data or data.isspace():
        raise GraphlawError(f"{path}: the file is empty")
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise GraphlawError(f"{path}: the text is UTF-16; save it as UTF-8")
    if data.startswith(b"version https://git-lfs"):
        raise GraphlawError(f"{path}: this is a Git LFS pointer; fetch the file with `git lfs pull`")
    name = _binary_reader(data) if _is_binary(data) else _text_reader(data[:_HEAD_BYTES], path)
    if name is None:
        raise GraphlawError(
            f"{path}: not a graph, or truncated before its first node; graphlaw reads GE dumps, .air, .om, "
            "TensorFlow GraphDef and MetaGraph, ONNX and its own notation"
        )
    reader: Callable[[bytes, str], Reading] = resolve_name(f"graphlaw.formats.{name}")
    return reader(data, path)


def starts_like_a_graph(path: str) -> bool:
    """Stricter than `read`, so that no log or source file is taken for one. The notation is not recognised."""
    try:
        with Path(path).open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
            head = stream.read(_HEAD_BYTES).removeprefix(BOM_UTF8)
    except (OSError, EOFError, zlib.error):
        return False
    return bool(_binary_reader(head) if _is_binary(head) else _START_OF_GRAPH_TEXT.match(head))


def _is_binary(data: bytes) -> bool:
    return data.startswith(b"IMOD") or bool(_CONTROL_CHARACTER.search(data, 0, 1024))


def _text_reader(head: bytes, path: str) -> str | None:
    tokens = (token for match in _TOKEN.finditer(head) if not (token := match[0]).startswith((b"#", b"//")))
    first = list(islice(tokens, 5))
    if first[1:2] == [b"="] or (first[:1] == [b"graph"] and b"=" in first[3:]):
        return "notation:read"
    for field in _top_level_fields(head):
        if name := _READER_BY_TEXT_FIELD.get(field):
            return "ge_onnx.reader:read" if name == "onnx.reader:read_text" and _WRITTEN_BY_GE.search(head) else name
    return "notation:read" if path.endswith(NOTATION_SUFFIX) else None


def _top_level_fields(head: bytes) -> Iterator[bytes]:
    depth, previous = 0, b""
    for match in _TOKEN.finditer(head):
        token = match[0]
        if depth == 0 and token in (b":", b"{", b"<", b"["):
            yield previous
        depth += (token in (b"{", b"<")) - (token in (b"}", b">"))
        previous = previous if token.startswith(b"#") else token


def _binary_reader(data: bytes) -> str | None:
    """Goes by the numbers and kinds of the outer fields, so that a truncated file still finds its reader."""
    if data.startswith(b"IMOD"):
        return "om.reader:read"
    outer = _first_fields(data, 0, len(data))
    if (1, wire.VARINT) in outer:
        return "onnx.reader:read_binary" if (7, wire.BYTES) in outer else None
    if _is_tensorflow_graph(data, outer):
        return "tensorflow.reader:read_graph"
    if _is_tensorflow_graph(data, _inside(data, outer, 2)):
        return "tensorflow.reader:read_meta_graph"
    return "ge.reader:read_binary" if _is_op(data, _inside(data, _inside(data, outer, 7), 6)) else None


_Fields = dict[tuple[int, int], wire.Field]


def _is_tensorflow_graph(data: bytes, fields: _Fields) -> bool:
    return _is_op(data, _inside(data, fields, 1))


def _is_op(data: bytes, fields: _Fields) -> bool:
    """In GE as in TensorFlow, an op has its name in field 1 and its type in field 2."""
    op_type = fields.get((2, wire.BYTES))
    return op_type is not None and not _CONTROL_CHARACTER.search(data, op_type.body, op_type.end)


def _inside(data: bytes, fields: _Fields, number: int) -> _Fields:
    field = fields.get((number, wire.BYTES))
    return _first_fields(data, field.body, field.end) if field else {}


def _first_fields(data: bytes, start: int, end: int) -> _Fields:
    """The first field of each number and kind, as far as the data makes sense."""
    found: _Fields = {}
    with suppress(DecodeError):
        for field in islice(wire.fields(data, start, end), _HEAD_FIELDS):
            found.setdefault((field.number, field.kind), field)
    return found
