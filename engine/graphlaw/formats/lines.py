"""The lines on which protobuf text defines its nodes. The parser does not tell, so the text is searched."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from google.protobuf.text_encoding import CUnescape

from graphlaw.graph.sources import Sources

_QUOTED = rb"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
_GAP = rb"(?:[\s,;]++|#[^\n]*+)*+"
# After the field's own name, which comes first so that the search is fast. Other plain fields may precede `name`.
_UP_TO_NAME = rb"\s*+:?\s*+[{<]%b(?:(?!name\b)\w++\s*+:\s*+(?:%b|[\w.-]++)%b)*+name\s*+:\s*+(%b)" % (
    (_GAP, _QUOTED) * 2
)
_COMMENTED = re.compile(rb"""(?:[^"'#\n]++|%b)*+#""" % _QUOTED)


def in_order(text: bytes, field: bytes) -> Callable[[Sources], list[int]]:
    """Locates nodes that were read in the order of the text."""
    return lambda sources: lines_of(text, field, sources.names)


def lines_of(text: bytes, field: bytes, names: Sequence[str]) -> list[int]:
    """The line of each of `names`, which are those of the messages in that field, in the order of the text.

    0 where the text has a name more or less often than that, which leaves its line uncertain.
    """
    found: list[str] = []
    lines: list[int] = []
    for name, line in _definitions(text, field):
        # The caller's string, so that a large file does not hold each name twice.
        found.append(expected if len(found) < len(names) and name == (expected := names[len(found)]) else name)
        lines.append(line)
    if found == list(names):
        return lines
    by_name: defaultdict[str, deque[int]] = defaultdict(deque)
    for name, line in zip(found, lines, strict=True):
        by_name[name].append(line)
    certain = {name for name, count in Counter(names).items() if count == len(by_name[name])}
    return [by_name[name].popleft() if name in certain else 0 for name in names]


def _definitions(text: bytes, field: bytes) -> Iterator[tuple[str, int]]:
    line, counted, may_have_comments = 1, 0, b"#" in text
    for match in re.finditer(rb"%b(?<!\w%b)%b" % (field, field, _UP_TO_NAME), text):
        start = match.start()
        if may_have_comments and _COMMENTED.match(text, max(text.rfind(b"\n", counted, start) + 1, counted), start):
            continue
        line += text.count(b"\n", counted, match.end())
        counted = match.end()
        with suppress(ValueError):
            name = match[1][1:-1].decode()
            yield CUnescape(name).decode() if "\\" in name else name, line
