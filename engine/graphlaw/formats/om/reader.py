"""The reader of compiled models: a header, a table of partitions, and among these a binary ModelDef."""

from struct import Struct

from graphlaw.errors import GraphlawError
from graphlaw.formats.reading import Reading

# Header size, version, 32-bit length, encryption, model type, model count, 64-bit length.
_HEADER = Struct("<4x I I 64x I B x B 73x I 24x Q 64x")
_VERSION_WITH_MODEL_COUNT = 0x20000000
_WRAPPED_MODEL_TYPES = {3: "flow", 5: "bundle"}

# The number of partitions, and an entry for each: type, offset from the end of the table, size.
_NARROW_TABLE = Struct("<I"), Struct("<I I I")
_WIDE_TABLE = Struct("<I 4x"), Struct("<I 4x Q Q")
_MAX_PARTITIONS = 1024
_MODEL_DEF = 0

_COMPILED = "The model is already compiled. Its constants have no values here: those lie in the weights partition."


def read(data: bytes, path: str) -> Reading:
    _require(data, _HEADER.size, "the header", path)
    header_size, version, length, encrypted, model_type, models, wide_length = _HEADER.unpack_from(data)
    if header_size != _HEADER.size:
        raise GraphlawError(f"{path}: byte 4: the .om header gives its size as {header_size}, not {_HEADER.size}")
    if encrypted:
        raise GraphlawError(f"{path}: the .om file is encrypted; compile the model without encryption")
    if kind := _WRAPPED_MODEL_TYPES.get(model_type):
        raise GraphlawError(f"{path}: the .om file is a {kind} model, which wraps others; give one of those instead")
    _require(data, _HEADER.size + (wide_length or length), "the model", path)
    notes = [_COMPILED]
    if version >= _VERSION_WITH_MODEL_COUNT and models > 1:
        notes.append(f"The file holds {models} models. The first is the whole graph; the rest repeat parts of it.")
    model = _model_def(data, *(_WIDE_TABLE if wide_length else _NARROW_TABLE), path)
    return Reading(model, "om", notes=tuple(notes))


def _model_def(data: bytes, counter: Struct, entry: Struct, path: str) -> bytes:
    entries = _HEADER.size + counter.size
    _require(data, entries, "the partition table", path)
    (count,) = counter.unpack_from(data, _HEADER.size)
    if count > _MAX_PARTITIONS:
        raise GraphlawError(f"{path}: byte {_HEADER.size}: the .om file is damaged: it claims {count} partitions")
    # GE reads the partitions back to back, and so ignores the offsets.
    start = entries + count * entry.size
    _require(data, start, "the partition table", path)
    found = []
    for number, (kind, _, size) in enumerate(entry.iter_unpack(data[entries:start])):
        _require(data, start + size, f"partition {number}", path)
        if kind == _MODEL_DEF:
            found.append(slice(start, start + size))
        start += size
    if not found:
        raise GraphlawError(f"{path}: the .om file has no partition with a graph")
    return data[found[0]]


def _require(data: bytes, end: int, part: str, path: str) -> None:
    if end > len(data):
        raise GraphlawError(f"{path}: the .om file is truncated: it has {len(data)} bytes, but {part} ends at {end}")
