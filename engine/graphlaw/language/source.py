"""Rule text, places in it, and what is wrong there."""

from __future__ import annotations

import os
import re
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.language.shipped import RULES, is_shipped

MAX_FILE_BYTES = 16 << 20
MAX_ERRORS = 100
EXCERPT_WIDTH = 160
ALLOWED = re.compile(r"//\s*allow:\s*([\w\s,-]+)")


def stamp_of(path: str) -> tuple[int, ...]:
    """What changes when a file does, unless it is written twice within one tick of the clock."""
    status = os.stat(path)  # noqa: PTH116, since making a Path takes longer than the call.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@dataclass(frozen=True, eq=False)
class Source:
    """A text of rules."""

    path: str
    """The file, or a stand-in such as `<query>`."""
    text: str

    @classmethod
    def read(cls, path: Path) -> Source:
        try:
            with path.open(encoding="utf-8-sig") as file:
                text = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise GraphlawError(f"{path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise GraphlawError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8 text") from error
        if len(text) > MAX_FILE_BYTES:
            raise GraphlawError(f"{path}: a rule file may hold at most {MAX_FILE_BYTES >> 20} MiB")
        return cls(str(path), text)

    def __reduce__(self) -> tuple[object, ...]:
        """Policies that are unpickled in one process share their sources, so that they can share rules."""
        return _unpickled_source, (self.path, self._packed), {"stamp": self.stamp, "is_shipped": self.is_shipped}

    @cached_property
    def stamp(self) -> tuple[int, ...] | None:
        """Of a shipped file, at a time when it had this text."""
        with suppress(GraphlawError, OSError):
            if self.is_shipped and (stamp := stamp_of(self.path)) and Source.read(Path(self.path)).text == self.text:
                return stamp
        return None

    @cached_property
    def _packed(self) -> bytes:
        return zlib.compress(self.text.encode(errors="surrogatepass"))

    @cached_property
    def is_shipped(self) -> bool:
        return self.path.endswith(".dl") and is_shipped(self.path)

    @cached_property
    def is_users(self) -> bool:
        """The shipped rules' tests stand in for users' files."""
        return not self.is_shipped or self.name.startswith("tests/")

    @cached_property
    def name(self) -> str:
        """A shipped file goes by the name that imports it, since several are called rw.dl."""
        path = Path(self.path)
        return path.resolve().relative_to(RULES.resolve()).as_posix() if self.is_shipped else path.name

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def locate(self, offset: int) -> tuple[int, int]:
        """The line and column, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        starts = self.line_starts
        return self.text[starts[number - 1] : starts[number] - 1 if number < len(starts) else None]


class _PackedSource(Source):
    """A run cites few of its policy's files, and so unpacks few."""

    def __init__(self, path: str, packed: bytes) -> None:
        vars(self).update(path=path, _packed=packed)

    @cached_property
    def text(self) -> str:
        return zlib.decompress(self._packed).decode(errors="surrogatepass")


_unpickled_sources: WeakValueDictionary[tuple[str, bytes], Source] = WeakValueDictionary()


def _unpickled_source(path: str, packed: bytes) -> Source:
    return _unpickled_sources.setdefault((path, packed), _PackedSource(path, packed))


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.locate(self.start)[0]

    @property
    def citation(self) -> str:
        """As rules are cited in results: `file.dl:LINE`."""
        return f"{self.source.name}:{self.line}"


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning about a place in rule text."""

    span: Span
    message: str
    severity: str = "error"
    code: str = ""
    """The kind of a warning."""

    @property
    def is_allowed(self) -> bool:
        """By a comment on its line, or on any line above it as far as the end of another statement."""
        source, number = self.span.source, self.span.line
        lines = [source.line(number)]
        while (number := number - 1) and (line := source.line(number).strip()):
            if not line.startswith("//") and not line.partition("//")[0].rstrip().endswith((",", ";", ":-", "(")):
                break
            lines.append(line)
        return any(self.code in re.findall(r"[\w-]+", codes) for line in lines for codes in ALLOWED.findall(line))

    def __str__(self) -> str:
        source = self.span.source
        line, column = source.locate(self.span.start)
        skipped = max(0, column - EXCERPT_WIDTH // 2)
        excerpt = source.line(line)[skipped : skipped + EXCERPT_WIDTH]
        indent = re.sub(r"[^\t]", " ", excerpt[: column - 1 - skipped])
        carets = "^" * max(1, min(self.span.end - self.span.start, len(excerpt) - len(indent)))
        message = f"{self.message} [{self.code}]" if self.code else self.message
        return f"{source.path}:{line}:{column}: {self.severity}: {message}\n    {excerpt}\n    {indent}{carets}"


class Diagnostics:
    """Collects what every stage finds, so that one run reports it all. Of two errors on one span, the later stays."""

    def __init__(self) -> None:
        self._found: dict[tuple[Span, str], Diagnostic] = {}
        self.unreadable: set[str] = set()
        """Words in statements that did not parse. These may have been declared there, so their use is no error."""
        self.missing_import = False
        self.errors = 0

    def error(self, span: Span, message: str) -> None:
        self.errors += 1
        self._found[span, "error"] = Diagnostic(span, message)

    def warn(self, span: Span, message: str, code: str = "") -> None:
        self._found[span, "warning"] = Diagnostic(span, message, "warning", code)

    def hint(self, word: str, known: Iterable[str]) -> str:
        """A spelling hint costs a pass over `known`, so there is none once there are more errors than are shown."""
        return did_you_mean(word, known) if len(self._found) <= MAX_ERRORS else ""

    def undeclared(self, span: Span, name: str, message: str) -> None:
        if name in self.unreadable or self.missing_import:
            self.errors += 1
        else:
            self.error(span, message)

    def sorted(self) -> list[Diagnostic]:
        return sorted(self._found.values(), key=lambda found: (found.span.source.path, found.span.start))

    def raise_errors(self) -> None:
        if self.errors:
            raise RuleError(found for found in self.sorted() if found.severity == "error")


class RuleError(GraphlawError):
    """Rule text that cannot be run."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    @classmethod
    def at(cls, span: Span, message: str) -> RuleError:
        return cls([Diagnostic(span, message)])

    def __str__(self) -> str:
        more = len(self.diagnostics) - MAX_ERRORS
        return "\n".join([*map(str, self.diagnostics[:MAX_ERRORS]), *([f"and {more:,} more"] if more > 0 else [])])
