"""The readers of compiled models. An .om has a header, a table of partitions, and among these a binary ModelDef."""

from collections.abc import Iterator
from struct import Struct
from typing import NamedTuple

from google.protobuf.message import DecodeError

from graphlaw.errors import GraphlawError
from graphlaw.formats import wire
from graphlaw.formats.om import MAGIC
from graphlaw.formats.om.compression import expanded
from graphlaw.formats.protos import damaged, parse_binary
from graphlaw.formats.reading import Reading
from graphlaw.graph.names import Names
from graphlaw.graph.schema import GraphDef, ModelDef

# Header size, version, 32-bit length, encryption, model type, model count, 64-bit length.
_HEADER = Struct("<4x I I 64x I B x B 73x I 24x Q 64x")
_VERSION_WITH_MODEL_COUNT = 0x20000000
_FLOW, _BUNDLE = 3, 5

# The number of partitions, and an entry for each: type, offset from the end of the table, size.
_NARROW_TABLE = Struct("<I"), Struct("<I I I")
_WIDE_TABLE = Struct("<I 4x"), Struct("<I 4x Q Q")
_MAX_PARTITIONS = 1024
_MODEL_DEF, _FLOW_SUBMODEL = 0, 7
# The fields of a flow model's SubmodelDef.
_NAME, _OM_DATA, _GRAPH = 1, 3, 4

_COMPILED = "The model is already compiled. Its constants have no values here: those lie in the weights partition."


class _Container(NamedTuple):
    model: bytes
    submodels: list[bytes]
    models: int


def read(data: bytes, path: str) -> Reading:
    container = _open(data, path)
    notes = [_COMPILED]
    if container.models > 1:
        notes.append(
            f"The file holds {container.models} models. The first is the whole graph; the rest repeat parts of it."
        )
    if not container.submodels:
        return Reading(container.model, "om", notes=tuple(notes))
    model = parse_binary(ModelDef, container.model, path)
    notes += _add_submodels(model, container.submodels, path)
    return Reading(model, "om", notes=tuple(notes))


def read_package(data: bytes, path: str) -> Reading:
    from graphlaw.formats.om.package import visual_model

    note = "The model is already compiled. Its graph is the one that the package records for viewing, without weights."
    return Reading(expanded(visual_model(data, path).SerializeToString(deterministic=True), path), "om", notes=(note,))


def _open(data: bytes, path: str) -> _Container:
    _require(data, _HEADER.size, "the header", path)
    header_size, version, length, encrypted, model_type, models, wide_length = _HEADER.unpack_from(data)
    if header_size != _HEADER.size:
        raise GraphlawError(f"{path}: byte 4: the .om header gives its size as {header_size}, not {_HEADER.size}")
    if encrypted:
        raise GraphlawError(f"{path}: the .om file is encrypted; compile the model without encryption")
    if model_type == _BUNDLE:
        raise GraphlawError(f"{path}: the .om file is a bundle model, which wraps others; give one of those instead")
    _require(data, _HEADER.size + (wide_length or length), "the model", path)
    # HarmonyOS gives a plain model the type of a flow model, whose table is wide. There, the second word is padding
    # and so is the fourth, where a narrow table has the size of its first partition.
    wide = wide_length or (model_type == _FLOW and not any(data[_HEADER.size + 12 : _HEADER.size + 16]))
    partitions = list(_partitions(data, *(_WIDE_TABLE if wide else _NARROW_TABLE), path))
    model = next((data[span] for kind, span in partitions if kind == _MODEL_DEF), None)
    if model is None:
        raise GraphlawError(f"{path}: the .om file has no partition with a graph")
    submodels = [data[span] for kind, span in partitions if kind == _FLOW_SUBMODEL and model_type == _FLOW]
    return _Container(expanded(model, path), submodels, models if version >= _VERSION_WITH_MODEL_COUNT else 1)


def _partitions(data: bytes, counter: Struct, entry: Struct, path: str) -> Iterator[tuple[int, slice]]:
    entries = _HEADER.size + counter.size
    _require(data, entries, "the partition table", path)
    (count,) = counter.unpack_from(data, _HEADER.size)
    if count > _MAX_PARTITIONS:
        raise GraphlawError(f"{path}: byte {_HEADER.size}: the .om file is damaged: it claims {count} partitions")
    # GE reads the partitions back to back, and so ignores the offsets.
    start = entries + count * entry.size
    _require(data, start, "the partition table", path)
    for number, (kind, _, size) in enumerate(entry.iter_unpack(data[entries:start])):
        _require(data, start + size, f"partition {number}", path)
        yield kind, slice(start, start + size)
        start += size


def _add_submodels(model: ModelDef, submodels: list[bytes], path: str) -> list[str]:
    """Appends their graphs, which no node owns, and returns the notes."""
    taken = Names(graph.name for graph in model.graph)
    unread = []
    for submodel in submodels:
        name, graphs = _submodel(submodel, path)
        renamed = {graph.name: taken.fresh(graph.name) for graph in graphs}
        for graph in graphs:
            graph.name = renamed[graph.name]
            for op in graph.op:
                op.subgraph_name[:] = [renamed.get(each, each) for each in op.subgraph_name]
        model.graph.extend(graphs)
        unread += [] if graphs else [repr(name)]
    notes = [
        f"This is a flow model. The graphs of {len(submodels) - len(unread)} of its {len(submodels)} submodels follow "
        "its own, and each is analysed on its own: the queues between them are not."
    ]
    return notes + ([f"The submodels {', '.join(unread)} lie in other files; check those too."] if unread else [])


def _submodel(data: bytes, path: str) -> tuple[str, list[GraphDef]]:
    """Its name and its graphs: those of a compiled model, or the one of a user's function."""
    try:
        parts = {each.number: data[each.body : each.end] for each in wire.fields(data, 0, len(data))}
    except DecodeError as error:
        raise damaged(path, error) from None
    name = parts.get(_NAME, b"").decode(errors="backslashreplace")
    if parts.get(_OM_DATA, b"").startswith(MAGIC):
        place = f"{path}: submodel {name!r}"
        inner = _open(parts[_OM_DATA], place)
        if inner.submodels:
            raise GraphlawError(f"{place}: a flow model within a flow model is not read")
        return name, list(parse_binary(ModelDef, inner.model, place).graph)
    graph = parse_binary(GraphDef, parts.get(_GRAPH, b""), path)
    return name, [graph] if graph.op else []


def _require(data: bytes, end: int, part: str, path: str) -> None:
    if end > len(data):
        raise GraphlawError(f"{path}: the .om file is truncated: it has {len(data)} bytes, but {part} ends at {end}")
