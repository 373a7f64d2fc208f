"""What stands between a graph that graphlaw writes and GE running it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from os.path import lexists, realpath
from pathlib import Path

from graphlaw.files import StrPath
from graphlaw.formats.ge.reader import BARE_GRAPH
from graphlaw.graph.model import Graph
from graphlaw.graph.schema import OpDef

MODEL_FORMATS = ("ge_proto", "air", BARE_GRAPH)
"""The formats that a saved ModelDef holds all of."""

_CONSTANT_TYPES = ("Const", "Constant")
_WEIGHT_TYPES = (*_CONSTANT_TYPES, "FileConstant")
_FOREIGN_SUFFIXES, _SHARED_SUFFIXES = (".meta", ".onnx", ".om", ".om2", ".pt2"), (".pb", ".pbtxt")
_FRAMEWORKS = ("tf_", "onnx")
_SAMPLE = 1000
"""Building gives offsets to the whole graph, and a dump drops the values of all constants, so a sample tells."""


def is_built(graph: Graph) -> bool:
    return graph.origin.format == "om" or any(any(op.output_i) for op in _sample(graph, graph.nodes.data))


def caveats(graph: Graph) -> Iterator[str]:
    """Sentences to show to whoever saves the graph, or a rewrite of it."""
    origin = graph.origin
    if is_built(graph):
        yield "this graph is already built: a rewrite leaves its memory offsets and streams stale (advisory only)"
    constants = (node for node in graph.nodes.data if graph.types[node] in _CONSTANT_TYPES)
    if origin.format not in MODEL_FORMATS:
        yield f"the output is advisory only: a graph read from {origin.format} lacks what GE needs to run it"
    elif any("value" not in op.attr for op in _sample(graph, constants)):
        yield "the output is advisory only: its constants have no values"


def surprises(graph: Graph, path: StrPath) -> Iterator[str]:
    """Sentences for whoever saves the graph under that name, where the file is not what it seems."""
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix in _FOREIGN_SUFFIXES or (suffix in _SHARED_SUFFIXES and graph.origin.format.startswith(_FRAMEWORKS)):
        yield (
            f"{path} is a GE ModelDef in spite of its name, and only GE and graphlaw can read it; "
            "name it .air or .txt, and make the changes in the model's source"
        )
    source, target = (Path(realpath(each)).parent for each in (graph.origin.path, path))
    named = _weight_files(graph) if source != target else ()
    if missing := sorted(name for name in named if not lexists(Path(target, name))):
        yield (
            f"the weights that lie in other files, such as {missing[0]!r}, were not copied; "
            f"put them at the same paths beside {path}"
        )


def _weight_files(graph: Graph) -> set[str]:
    """Where GE has put the values of a model of over 2 GiB, relative to the model's file."""
    constants = (graph.ops[node] for node in graph.nodes.data if graph.types[node] in _WEIGHT_TYPES)
    names = (op.attr["location"].s.decode(errors="replace") for op in constants if "location" in op.attr)
    return {name for name in names if name and not Path(name).is_absolute()}


def _sample(graph: Graph, nodes: Iterable[int]) -> Iterator[OpDef]:
    return (graph.ops[node] for node in islice(nodes, _SAMPLE))
