"""A compact text form of a graph, for tests and examples. docs/notation.md explains it."""

from itertools import islice

from graphlaw.formats.signs import Signs, is_binary, tokens
from graphlaw.graph.model import Graph

SUFFIX = ".graph"


def to_notation(graph: Graph) -> str:
    # The printer needs the parser's library, which other formats should not wait for.
    from graphlaw.formats.notation import printer

    return printer.to_notation(graph)


def _by_start(data: bytes) -> str | None:
    first = [] if is_binary(data) else [match[0] for match in islice(tokens(data), 5)]
    return "read" if first[1:2] == [b"="] or (first[:1] == [b"graph"] and b"=" in first[3:]) else None


SIGNS = Signs(
    __name__,
    "its own notation",
    (SUFFIX,),
    by_start=_by_start,
    by_name=lambda path: "read" if path.endswith(SUFFIX) else None,
)
