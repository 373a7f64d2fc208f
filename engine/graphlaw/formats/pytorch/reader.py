"""The reader of .pt2 archives. It opens only the JSON of the program: no weight is read, and nothing is unpickled."""

import json
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import PureWindowsPath
from typing import Any

from graphlaw import packing
from graphlaw.errors import GraphlawError
from graphlaw.formats.assembly import Port
from graphlaw.formats.pytorch.calls import BRANCH, INPUT, WITH_BODIES, Body, Call, all_bodies, place_in, reading_of
from graphlaw.formats.pytorch.layouts import Layout, Size
from graphlaw.formats.pytorch.schemas import Schema, listed_schema
from graphlaw.formats.reading import Reading

Json = dict[str, Any]

_SCHEMA_VERSION = 8
_DTYPES = {
    **dict(enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"], 1)),
    **dict(enumerate(["complex32", "complex64", "complex128", "bool", "bfloat16"], 9)),
    **dict(enumerate(["uint16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"], 28)),
    **dict(enumerate(["float8_e8m0fnu", "uint32", "uint64"], 33)),
}
_CONSTANTS = ("as_int", "as_bool", "as_string")
# They copy what their op writes, and return the copies.
_FUNCTIONAL = ("higher_order.auto_functionalized", "higher_order.auto_functionalized_v2")


def read_archive(data: bytes, path: str) -> Reading:
    member, text, others = _program_text(data, path)
    try:
        program = json.loads(text)
        if (version := program["schema_version"]["major"]) != _SCHEMA_VERSION:
            raise GraphlawError(f"{path}: {member} has schema version {version!r}; graphlaw reads {_SCHEMA_VERSION}")
        body = _Scope(program["graph_module"]["graph"], path).body("main")
        return reading_of(body, path, tuple(_notes(body, member, others)))
    except json.JSONDecodeError as error:
        raise GraphlawError(f"{path}: {member}:{error.lineno}:{error.colno}: {error.msg}") from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise GraphlawError(f"{path}: {member} is not an exported program, or is damaged: {error!r}") from None


def _program_text(data: bytes, path: str) -> tuple[str, bytes, int]:
    """The name and content of the first program, and how many more there are."""
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            # Some Windows tools put backslashes in the names.
            members = [each for each in archive.infolist() if PureWindowsPath(each.filename).match("models/[!.]*.json")]
            if not members:
                raise GraphlawError(f"{path}: the archive holds no exported program; write one with torch.export.save")
            packing.check_unpacked(members[0].file_size, members[0].compress_size, "zip", path)
            return members[0].filename, archive.read(members[0]), len(members) - 1
    except GraphlawError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise GraphlawError(f"{path}: the zip archive is truncated or damaged: {error}") from None


def _notes(body: Body, member: str, others: int) -> Iterator[str]:
    yield "The file does not say which inputs share memory; they are taken to share none."
    if unknown := sorted({call.op for each in all_bodies(body) for call in each.calls if "unknown" in call.tags}):
        yield f"The file has no schemas, so it is not known what these ops write: {', '.join(unknown)}."
    if others:
        yield f"Only {member} is read, and not the other {others} programs of the archive."


class _Scope:
    """One graph of the JSON, with the port behind each of its value names."""

    def __init__(self, graph: Json, path: str) -> None:
        self.graph, self.path = graph, path
        self.ports: dict[str, Port] = {}

    def body(self, name: str) -> Body:
        body = Body(name)
        for place, argument in enumerate(self.graph["inputs"]):
            value = next(_names(argument), f"constant_{place}")
            self.ports[value] = Port(value, 0)
            body.inputs.append(Call(value, INPUT, outputs=[self._layout(value)], signature=f"input {place}"))
        body.calls = [self._call(node, number) for number, node in enumerate(self.graph["nodes"])]
        body.results = [port for argument in self.graph["outputs"] for port in self._ports(argument, "the results")]
        return body

    def _call(self, node: Json, number: int) -> Call:
        overload = node["target"].removeprefix("torch.ops.")
        op = ".".join(overload.split(".")[:2])
        values = [value for argument in node["outputs"] for value in _names(argument)]
        name = node.get("name") or next(iter(values), f"call_{number}")
        given = [(each["name"], each["arg"]) for each in node["inputs"]]
        graphs = [argument["as_graph"] for _, argument in given if "as_graph" in argument]
        bodies = [_Scope(each["graph"], self.path).body(each["name"]) for each in graphs if op in WITH_BODIES]
        inputs: list[tuple[str, Port | None]]
        if bodies:
            # A constant operand has an input of the subgraph too, and a constant predicate keeps its place.
            last_graph = max(i for i, (_, argument) in enumerate(given) if "as_graph" in argument)
            operands = given[: op == BRANCH] + given[last_graph + 1 :]
            inputs = [(key, port) for key, argument in operands for port in self._operands(argument, name)]
        else:
            inputs = [(key, port) for key, argument in given for port in self._ports(argument, name)]
        self.ports.update((value, Port(name, out)) for out, value in enumerate(values))
        arguments = [key for key, _ in inputs]
        plain = bodies or op in _FUNCTIONAL or overload == node["target"]
        schema = Schema() if plain else listed_schema(overload, dict(given)) or Schema(tags=("unknown",))
        return Call(
            name,
            op,
            [port for _, port in inputs],
            [self._layout(value) for value in values],
            arguments,
            schema.writes(arguments),
            schema.returns(arguments, len(values)),
            tags=schema.tags,
            signature=overload,
            constants={key: each[kind] for key, each in given for kind in _CONSTANTS if key and kind in each},
            place=place_in(node["metadata"].get("stack_trace", "")),
            bodies=bodies,
        )

    def _operands(self, argument: Json, reader: str) -> list[Port | None]:
        ((_, value),) = argument.items()
        items = value if isinstance(value, list) else [value]
        return [next(iter(self._ports(item, reader)), None) for item in items]

    def _ports(self, argument: object, reader: str) -> list[Port]:
        values = list(_names(argument))
        if missing := [value for value in values if value not in self.ports]:
            raise GraphlawError(f"{self.path}: {reader!r} reads the value {missing[0]!r}, which nothing defines")
        return [self.ports[value] for value in values]

    def _layout(self, value: str) -> Layout:
        if not (meta := self.graph["tensor_values"].get(value)):
            return Layout("scalar")
        sizes, strides = tuple(map(_size, meta["sizes"])), tuple(map(_size, meta["strides"]))
        dtype, example = _DTYPES.get(meta["dtype"], "undefined"), tuple(map(_example, meta["sizes"]))
        # The size of the storage is not stored, so no tensor is known to be all of it.
        return Layout(dtype, meta["device"]["type"], sizes, strides, _size(meta["storage_offset"]), example, False)


def _names(argument: object) -> Iterator[str]:
    """The values that an argument refers to, however deep in lists."""
    if isinstance(argument, list):
        for item in argument:
            yield from _names(item)
    elif isinstance(argument, dict) and "as_graph" not in argument:
        for key, item in argument.items():
            yield from [item] if key in ("name", "as_name") and isinstance(item, str) else _names(item)


def _size(size: Json) -> Size:
    """An expression stays text, and is never evaluated."""
    return int(size["as_int"]) if "as_int" in size else str(size["as_expr"]["expr_str"])


def _example(size: Json) -> int:
    return int(size["as_int"] if "as_int" in size else (size["as_expr"].get("hint") or {}).get("as_int", -1))
