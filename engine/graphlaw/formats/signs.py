"""What each format's package says of its own files, and the means to look at a file before its format is known."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from types import MappingProxyType
from typing import NamedTuple

from google.protobuf.message import DecodeError

from graphlaw.formats import wire

HEAD_BYTES = 1 << 20
_HEAD_FIELDS = 10_000
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TOKEN = re.compile(rb"""#[^\n]*|//[^\n]*|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|[\w./\x80-\xff]+|\S""")


def _none(*_: object) -> None:
    return None


class Signs(NamedTuple):
    """How to know a format's files. Each test gives the name of a function in the package's `reader`, or None."""

    package: str
    title: str
    suffixes: tuple[str, ...] = ()
    """A file in a folder that ends like this is meant as a graph, however damaged it is."""
    by_start: Callable[[bytes], str | None] = _none
    """Asked first, of any file."""
    by_outline: Callable[[Outline], str | None] = _none
    """Asked of a binary file."""
    by_field: Callable[[bytes, bytes], str | None] = _none
    """Asked of each top-level field of a text in turn, with the start of the text."""
    by_name: Callable[[str], str | None] = _none
    """Asked last, of the path of a text."""
    bundles: Mapping[str, tuple[str, ...]] = MappingProxyType({})
    """A file that makes its folder a model, with the entries beside it that belong to it and are no graphs."""


class Outline:
    """The first field of each number and kind in a binary message, as far as the data makes sense.

    So a truncated file still finds its reader.
    """

    def __init__(self, data: bytes, start: int, end: int) -> None:
        self._data, self._start, self._end = data, start, end

    def has(self, number: int, kind: int) -> bool:
        return (number, kind) in self._fields

    def inside(self, *numbers: int) -> Outline:
        """The message at that path of fields, which is empty if there is none."""
        outline = self
        for number in numbers:
            found = outline._fields.get((number, wire.BYTES))
            outline = Outline(self._data, found.body, found.end) if found else Outline(self._data, 0, 0)
        return outline

    def has_text(self, number: int) -> bool:
        found = self._fields.get((number, wire.BYTES))
        return found is not None and not _CONTROL_CHARACTER.search(self._data, found.body, found.end)

    @cached_property
    def _fields(self) -> dict[tuple[int, int], wire.Field]:
        found: dict[tuple[int, int], wire.Field] = {}
        with suppress(DecodeError):
            for each in islice(wire.fields(self._data, self._start, self._end), _HEAD_FIELDS):
                found.setdefault((each.number, each.kind), each)
        return found


def is_binary(data: bytes) -> bool:
    return bool(_CONTROL_CHARACTER.search(data, 0, 1024))


def tokens(text: bytes) -> Iterator[re.Match[bytes]]:
    """Words, strings and marks, without comments."""
    return (match for match in _TOKEN.finditer(text) if not match[0].startswith((b"#", b"//")))


def nested_tokens(text: bytes) -> Iterator[tuple[re.Match[bytes], int]]:
    """Each token of protobuf text, with the number of messages that are open before it."""
    depth = 0
    for match in tokens(text):
        yield match, depth
        depth += (match[0] in (b"{", b"<")) - (match[0] in (b"}", b">"))


def top_level_fields(text: bytes) -> Iterator[bytes]:
    previous = b""
    for match, depth in nested_tokens(text):
        if depth == 0 and match[0] in (b":", b"{", b"<", b"["):
            yield previous
        previous = match[0]
