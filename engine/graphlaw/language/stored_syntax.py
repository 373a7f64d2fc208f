"""Keeps the syntax of shipped files between runs, since parsing them is most of what compiling a policy takes."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from io import BytesIO
from typing import Any

from graphlaw.caches import recall, store
from graphlaw.digests import blake2b
from graphlaw.language import syntax as s
from graphlaw.language.cache import compiler_version
from graphlaw.language.source import Source

MAX_ENTRIES = 1024


def parsed_once(source: Source, parse: Callable[[Source], s.File]) -> s.File:
    """An entry goes by the text alone, so it serves however the path is spelt."""
    entry = f"syntax/{blake2b(compiler_version() + source.text.encode(), digest_size=16).hexdigest()}.pickle"
    if content := recall(entry):
        stored: s.File = _Reader(content, source).load()
        return stored
    file, saved = parse(source), BytesIO()
    writer = pickle.Pickler(saved)
    writer.dispatch_table = {Source: lambda _: (Source, ())}
    writer.dump(file)
    store(entry, saved.getvalue(), most=MAX_ENTRIES)
    return file


class _Reader(pickle.Unpickler):
    """Puts the source at hand in place of the one that was left out."""

    def __init__(self, content: bytes, source: Source) -> None:
        super().__init__(BytesIO(content))
        self._source = source

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return (lambda: self._source) if found is Source else found
