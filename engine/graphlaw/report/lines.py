"""The line on which a text file defines a node."""

from __future__ import annotations

import json
import mmap
import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from google.protobuf.text_encoding import CUnescape

from graphlaw.formats.notation import SUFFIX as NOTATION_SUFFIX

_TEXT_SUFFIXES = (".txt", ".pbtxt", NOTATION_SUFFIX)
_QUOTED = rb'"(?:[^"\\\n]|\\.)*+"'
# ONNX writes a node's inputs and outputs before its name.
_IN_PROTOBUF = re.compile(
    rb"\b(?:(?P<graph>graph|signature)|op|node|node_def)\s*+:?\s*+\{\s*+(?:(?:in|out)put:\s*+%b\s*+)*+name:\s*+(?P<name>%b)"
    % (_QUOTED, _QUOTED)
)
_IN_NOTATION = re.compile(rb"(?m)^[ \t]*+(?P<name>[\w./\x80-\xff]++|%b)[ \t]*+=\s*+\w++[ \t]*+\(" % _QUOTED)


def node_lines(path: str, labels: Iterable[str]) -> dict[str, int]:
    """For those of the nodes whose line is certain. A packed or binary file has none."""
    file, wanted = Path(path), set(labels)
    if not wanted or not path.endswith(_TEXT_SUFFIXES) or not file.is_file():
        return {}
    nodes: dict[str, list[int]] = {}
    graphs: dict[str, int] = {}
    with suppress(OSError, ValueError):
        for is_graph, name, line in _definitions(file):
            if is_graph:
                graphs[name] = line
            else:
                nodes.setdefault(name, []).append(line)
    return {label: line for label in wanted if (line := _line(label, nodes, graphs))}


def _line(label: str, nodes: dict[str, list[int]], graphs: dict[str, int]) -> int:
    """0 if it is unknown. A name that several graphs use is written `graph::name`, and comes first after its graph."""
    if len(lines := nodes.get(label, [])) == 1:
        return lines[0]
    graph, _, name = label.partition("::")
    if graph not in graphs or not (lines := nodes.get(name, [])):
        return 0
    after = bisect(lines, graphs[graph] - 1)
    return lines[after] if after < len(lines) else 0


def _definitions(path: Path) -> Iterator[tuple[bool, str, int]]:
    is_notation = path.suffix == NOTATION_SUFFIX
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        line, counted = 1, 0
        for match in (_IN_NOTATION if is_notation else _IN_PROTOBUF).finditer(data):
            line += data[counted : match.start("name")].count(b"\n")
            counted, name = match.start("name"), match["name"].decode()
            if is_notation:
                yield False, json.loads(name) if name.startswith('"') else name, line
            else:
                yield bool(match["graph"]), CUnescape(name[1:-1]).decode(), line
