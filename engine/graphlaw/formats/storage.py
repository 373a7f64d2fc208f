"""Loading and saving graphs."""

import gzip
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from graphlaw.files import StrPath, replacing
from graphlaw.formats import packing, recognition
from graphlaw.formats.build import build
from graphlaw.formats.ge import writer
from graphlaw.formats.ge.reader import BARE_GRAPH
from graphlaw.graph.keep import restrict
from graphlaw.graph.model import Graph
from graphlaw.graph.options import Options, as_text

Keep = str | Iterable[str] | None

_BINARY_SUFFIXES = (".air", ".pb")


def load(path: StrPath, keep: Keep = None, *, options: Options | None = None) -> Graph:
    """Read a graph file of any known format, gzipped or not.

    `keep` names nodes or tensors, and restricts the graph to what they need. Without it, a TensorFlow MetaGraph is
    restricted to its first train op and any other file is loaded whole; "all" loads any file whole.
    `options` are the GE options that the graph is compiled with. They stay with its rewrites, and are not saved.
    """
    path = os.fspath(path)
    return _load(packing.read_file(path), path, keep, options)


def loads(content: str | bytes, keep: Keep = None, *, options: Options | None = None) -> Graph:
    """Like `load`, for a file's content."""
    if isinstance(content, str):
        return _load(content.encode(errors="surrogatepass"), "<string>", keep, options)
    return _load(bytes(content), "<bytes>", keep, options)


def save(graph: Graph, path: StrPath, *, as_model: bool = False) -> None:
    """Write the graph, all or nothing.

    The suffixes .air and .pb give a binary ModelDef, .graph the notation, and any other the text of `dumps`.
    A further .gz compresses.
    """
    name = PurePath(path).name.lower()
    pieces = _pieces(graph, name.removesuffix(".gz"), as_model)
    with replacing(path) as draft, draft.open("wb") as file:
        if name.endswith(".gz"):
            with gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                packed.writelines(pieces)
        else:
            file.writelines(pieces)


def dumps(graph: Graph, *, as_model: bool = False) -> str:
    """The graph as a ModelDef in protobuf text. One read from a bare GraphDef stays one, unless `as_model` is set."""
    return _text(graph, as_model).decode()


def _load(data: bytes, path: str, keep: Keep, options: Options | None) -> Graph:
    given = as_text({} if options is None else options)
    reading = recognition.read(packing.unpack(data, path), path)
    graph = replace(build(reading, path), options=given)
    if keep == "all":
        return graph
    if names := [keep] if isinstance(keep, str) else list(keep or ()):
        return restrict(graph, names, reading.producers)
    if not reading.default_keep:
        return graph
    origin = replace(graph.origin, notes=reading.default_keep_notes + reading.notes)
    return restrict(replace(graph, origin=origin), reading.default_keep, reading.producers)


def _pieces(graph: Graph, name: str, as_model: bool) -> Iterable[bytes]:
    if name.endswith(_BINARY_SUFFIXES):
        return writer.binary_pieces(graph)
    if name.endswith(recognition.NOTATION_SUFFIX):
        from graphlaw.formats.notation import to_notation

        return [to_notation(graph).encode()]
    return [_text(graph, as_model)]


def _text(graph: Graph, as_model: bool) -> bytes:
    return writer.to_text(graph, bare=graph.origin.format == BARE_GRAPH and not as_model)
