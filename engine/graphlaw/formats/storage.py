"""Loading and saving graphs."""

import gzip
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from graphlaw import packing
from graphlaw.files import StrPath, replacing
from graphlaw.formats import notation, recognition
from graphlaw.formats.build import build
from graphlaw.formats.caveats import surprises
from graphlaw.formats.folders import graph_file
from graphlaw.formats.ge import writer
from graphlaw.formats.ge.reader import BARE_GRAPH
from graphlaw.formats.torchair import marks as torchair
from graphlaw.graph.keep import needed_for, restrict
from graphlaw.graph.model import Graph
from graphlaw.graph.options import Options, as_text
from graphlaw.graph.steps import Steps

Keep = str | Iterable[str] | None

_BINARY_SUFFIXES = (".air", ".pb")
_NAMED_STEPS = 5
_BUFFER_BYTES = 1 << 20


def load(path: StrPath, keep: Keep = None, *, options: Options | None = None) -> Graph:
    """Read a graph file of any known format, gzipped or not, or the folder of a SavedModel.

    `keep` names nodes or tensors, and restricts the graph to what they need. Without it, the steps of a TensorFlow
    graph are found, and a MetaGraph that lists train ops is restricted to them; "all" loads any file as one step.
    `options` are the GE options that the graph is compiled with. They stay with its rewrites, and are not saved.
    """
    path = graph_file(os.fspath(path))
    return _load(packing.read_file(path), path, keep, options)


def loads(content: str | bytes, keep: Keep = None, *, options: Options | None = None) -> Graph:
    """Like `load`, for a file's content."""
    if isinstance(content, str):
        return _load(content.encode(errors="surrogatepass"), "<string>", keep, options)
    return _load(bytes(content), "<bytes>", keep, options)


def save(graph: Graph, path: StrPath, *, as_model: bool = False) -> None:
    """Write the graph, all or nothing.

    The suffixes .air and .pb give a binary ModelDef, .graph the notation, and any other the text of `dumps`.
    A further .gz compresses. Warns if the name is that of another format, or if weights in other files stay behind.
    """
    for surprise in write(graph, path, as_model=as_model):
        warnings.warn(surprise, stacklevel=3)


def write(graph: Graph, path: StrPath, *, as_model: bool = False) -> list[str]:
    """Like `save`, but returns the warnings."""
    name = PurePath(path).name.lower()
    pieces = _pieces(graph, name.removesuffix(".gz"), as_model)
    with replacing(path) as draft, draft.open("wb", _BUFFER_BYTES) as file:
        if name.endswith(".gz"):
            with gzip.GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                packed.writelines(pieces)
        else:
            file.writelines(pieces)
    return list(surprises(graph, path))


def dumps(graph: Graph, *, as_model: bool = False) -> str:
    """The graph as a ModelDef in protobuf text. One read from a bare GraphDef stays one, unless `as_model` is set."""
    return _text(graph, as_model).decode()


def _load(data: bytes, path: str, keep: Keep, options: Options | None) -> Graph:
    given = as_text({} if options is None else options)
    content = packing.unpack(data, path)
    reading = recognition.read(content, path)
    # A line of a packed file is no place that an editor can show.
    graph = replace(build(reading if content is data else replace(reading, locate=None), path), options=given)
    if torchair.is_from_torchair(graph):
        graph = _noted(graph, torchair.torchair_notes(graph), exporter=torchair.NAME)
    if keep == "all":
        return graph
    if names := [keep] if isinstance(keep, str) else list(keep or ()):
        return restrict(graph, names, reading.producers)
    if not reading.find_steps or not (steps := reading.find_steps(graph)):
        return graph
    if reading.only_steps:
        graph = needed_for(graph, [goal for step in steps.each for goal in step.goals])
    return _noted(replace(graph, steps=steps), _step_notes(steps, reading.only_steps))


def _noted(graph: Graph, notes: Iterable[str], **more: Any) -> Graph:
    return replace(graph, origin=replace(graph.origin, notes=(*notes, *graph.origin.notes), **more))


def _step_notes(steps: Steps, only_steps: bool) -> Iterator[str]:
    count = len(steps.each)
    names = ", ".join(map(repr, steps.names[:_NAMED_STEPS])) + (", ..." if count > _NAMED_STEPS else "")
    yield f"Found the step {names}." if count == 1 else f"Found {count} steps, each checked on its own: {names}."
    if steps.left_out:
        kinds = ", ".join(f"{kind} ({nodes:,})" for kind, nodes in steps.left_out)
        verb = "loaded" if only_steps else "checked"
        yield f"These nodes are not {verb}: {kinds}. --keep chooses other nodes, --keep-all all."
    if count > 1 or not only_steps:
        seen = "all the steps" if only_steps else "the whole file"
        yield f"Queries, rewrites and verification see {seen} as one graph; --keep gives them one step."


def _pieces(graph: Graph, name: str, as_model: bool) -> Iterable[bytes]:
    if name.endswith(_BINARY_SUFFIXES):
        return writer.binary_pieces(graph)
    if name.endswith(notation.SUFFIX):
        return [notation.to_notation(graph).encode()]
    return [_text(graph, as_model)]


def _text(graph: Graph, as_model: bool) -> bytes:
    return writer.to_text(graph, bare=graph.origin.format == BARE_GRAPH and not as_model)
