"""A large ModelDef to and from text, a batch of ops at a time, since protoc holds several times its input."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import islice

from graphlaw.errors import GraphlawError
from graphlaw.formats import wire
from graphlaw.formats.protos import decode_to_text, encode_text
from graphlaw.graph.schema import GRAPH_FIELD, OP_FIELD, ModelDef

TEXT_BYTES, BINARY_BYTES = 64 << 20, 16 << 20
_OP_START = b"\n  op {"
_EMPTY_OP = wire.header(OP_FIELD, 0)


def encode(text: bytes, path: str) -> bytes:
    """Text that cannot be cut, or has a fault, is encoded whole, so that a message has the right line."""
    if text.find(_OP_START, TEXT_BYTES) >= 0:
        with suppress(GraphlawError):
            return _joined(encode_text(ModelDef, piece, path) for piece in _cut(text))
    return encode_text(ModelDef, text, path)


def _cut(text: bytes) -> Iterator[bytes]:
    """An empty op closes each piece. It parses only directly in a graph, which shows that the cut is between ops."""
    start, opening = 0, b""
    while (end := text.find(_OP_START, start + TEXT_BYTES)) >= 0:
        yield opening + text[start:end] + b"\nop {} }"
        start, opening = end, b"graph {"
    yield opening + text[start:]


def _joined(models: Iterable[bytes]) -> bytes:
    """Each model's first graph continues the last graph of the one before, less the op that closed it."""
    others: list[bytes] = []
    graphs: list[list[bytes]] = []
    for model in models:
        if continues := bool(graphs):
            last = graphs[-1].pop()
            *_, closing = (each for each in wire.fields(last, 0, len(last)) if each.number == OP_FIELD)
            graphs[-1].append(last[: closing.start] + last[closing.end :])
        for field in wire.fields(model, 0, len(model)):
            if field.number != GRAPH_FIELD:
                others.append(model[field.start : field.end])
                continue
            if not continues:
                graphs.append([])
            graphs[-1].append(model[field.body : field.end])
            continues = False
    return b"".join([*others, *(piece for graph in graphs for piece in as_graph(graph))])


def decode(head: bytes, graphs: Sequence[tuple[bytes, Sequence[bytes]]]) -> bytes:
    """The text of a model without its graphs, and of each graph without its ops beside those ops."""
    outline = (piece for shell, ops in graphs for piece in as_graph([shell, _EMPTY_OP * bool(ops)]))
    around = iter(decode_to_text(ModelDef, b"".join([head, *outline])).split(_OP_START + b"\n  }"))
    texts, text = _op_texts(op for _, ops in graphs for op in ops), BytesIO()
    for count in (len(ops) for _, ops in graphs if ops):
        text.write(next(around))
        text.writelines(islice(texts, count))
    text.write(next(around))
    return text.getvalue()


def _op_texts(ops: Iterator[bytes]) -> Iterator[bytes]:
    """Each from the line end before it."""
    while True:
        batch = BytesIO()
        while batch.tell() < BINARY_BYTES and (op := next(ops, None)) is not None:
            batch.writelines((wire.header(OP_FIELD, len(op)), op))
        if not batch.tell():
            return
        text = decode_to_text(ModelDef, b"".join(as_graph([batch.getvalue()])))
        yield from (_OP_START + each for each in text.removesuffix(b"\n}\n").split(_OP_START)[1:])


def as_graph(pieces: Sequence[bytes]) -> list[bytes]:
    return [wire.header(GRAPH_FIELD, sum(map(len, pieces))), *pieces]
