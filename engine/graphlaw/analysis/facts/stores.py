"""Kernel stores as the facts that `rules/stores.dl` and `rules/store_refs.dl` declare.

Three forms are read: an AI Core op-info file, an AI CPU one, and the simple form. All become entries whose ports allow
values column by column. A set of dtypes is an entry of one column, and a simple store has one dynamic port a side.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.files import StrPath
from graphlaw.graph.schema import DataType
from graphlaw.packing import read_file, unpack

Store = StrPath | Mapping[str, Any]
Row = tuple[str | int, ...]

_RELATIONS = (
    "store",
    "store_form",
    "store_column",
    "store_ports",
    "store_dynamic",
    "store_states",
    "store_allows",
    "store_compile_fails",
    "store_ref_port",
    "store_ref_list",
)
_SIDES = ("input", "output")
_PORT = re.compile(r"(dynamic_)?(input|output)([0-9]{1,6})")
_SIMPLE_KEYS = ("name", "engine", "supports", "compile_fails")
_DTYPE_SPELLINGS = {"DT_FLOAT32": "DT_FLOAT", "DT_FLOAT64": "DT_DOUBLE", "DT_BFLOAT16": "DT_BF16"}


class _Library(NamedTuple):
    name: str
    engine: str
    form: str


_AI_CORE = _Library("AIcoreEngine", "AIcoreEngine", "ai_core")
_ASCEND_CPU = _Library("aicpu_ascend_kernel", "DNN_VM_AICPU_ASCEND", "ai_cpu")
_BY_OP_KERNEL_LIB = {
    "TFKernel": _Library("aicpu_tf_kernel", "DNN_VM_AICPU", "ai_cpu"),
    "AICPUKernel": _ASCEND_CPU,
    "CUSTAICPUKernel": _ASCEND_CPU,
    "HOSTCPUKernel": _Library("DNN_VM_HOST_CPU_OP_STORE", "DNN_VM_HOST_CPU", "ai_cpu"),
}


class _Port(NamedTuple):
    side: str
    number: int
    dynamic: bool
    allowed: dict[str, list[list[str]]]
    """For each aspect that the store states, the values that each column allows."""
    name: str = ""


@dataclass
class _Contents:
    """What one store gives one library."""

    library: _Library
    entries: dict[str, list[_Port]] = field(default_factory=dict)
    compile_fails: Sequence[str] = ()


def store_facts(stores: Store | Iterable[Store]) -> dict[str, list[Row]]:
    """The rows of every relation in `stores.dl`. Stores of one library add up, and the first entry for a type holds."""
    libraries: dict[str, _Contents] = {}
    where = ""
    for where, document in _documents(stores):
        for contents in _read(document, where):
            _merge(libraries.setdefault(contents.library.name, _Contents(contents.library)), contents, where)
    if where and not libraries:
        raise GraphlawError(f"{where}: this only configures engines and lists no kernels; give an op-info file too")

    facts: dict[str, list[Row]] = {relation: [] for relation in _RELATIONS}
    for place, contents in enumerate(libraries.values()):
        name, engine, form = contents.library
        facts["store"].append((name, engine, place))
        facts["store_form"].append((name, form))
        facts["store_compile_fails"] += [(name, op) for op in contents.compile_fails]
        for op, ports in contents.entries.items():
            for relation, row in _entry_rows(ports):
                facts[relation].append((name, op, *row))
            for relation, row in _shared_names(ports):
                facts[relation].append((*row, op))
    return facts


def _merge(known: _Contents, more: _Contents, where: str) -> None:
    if known.library != more.library:
        raise GraphlawError(f"{where}: an earlier store gives {known.library.name!r} another engine or form")
    known.entries = more.entries | known.entries
    known.compile_fails = [*known.compile_fails, *more.compile_fails]


def _entry_rows(ports: Sequence[_Port]) -> Iterator[tuple[str, Row]]:
    """Where the lists of an entry differ in length, only the columns that all of them have count."""
    columns = min((len(lists) for port in ports for lists in port.allowed.values()), default=1)
    yield from (("store_column", (column,)) for column in range(columns))
    for side in _SIDES:
        yield "store_ports", (side, max((port.number + 1 for port in ports if port.side == side), default=0))
    for side, number, dynamic, allowed, _ in ports:
        if dynamic:
            yield "store_dynamic", (side, number)
        for aspect, lists in allowed.items():
            yield "store_states", (side, number, aspect)
            for column, values in enumerate(lists[:columns]):
                yield from (("store_allows", (side, number, aspect, column, value)) for value in values)


def _shared_names(ports: Sequence[_Port]) -> Iterator[tuple[str, Row]]:
    """A list moves the ports after it by its length, so ports that follow a mix of lists and tensors are left out."""
    inputs, outputs = ([port for port in ports if port.side == side] for side in _SIDES)
    named = {port.name: port for port in inputs if port.name}
    for out in outputs:
        if taken := named.get(out.name):
            before = [port.dynamic for port in inputs if port.number <= taken.number]
            if not any(before) and not any(port.dynamic for port in outputs if port.number <= out.number):
                yield "store_ref_port", (taken.number, out.number)
            elif all(before) and all(port.dynamic for port in outputs):
                yield "store_ref_list", (taken.number, out.number)


def _documents(stores: Store | Iterable[Store]) -> Iterator[tuple[str, object]]:
    """Each store, after its place for messages. A folder stands for its JSON files."""
    for number, store in enumerate([stores] if isinstance(stores, str | os.PathLike | Mapping) else stores):
        if isinstance(store, Mapping):
            yield f"kernel_stores[{number}]", store
        elif isinstance(store, str | os.PathLike):
            inside = [str(file) for suffix in ("json", "json.gz") for file in Path(store).glob(f"[!.]*.{suffix}")]
            yield from ((path, _parse(path)) for path in sorted(inside) or [os.fspath(store)])
        else:
            raise GraphlawError(f"kernel_stores[{number}]: expected a path or a dict, not {type(store).__name__}")


def _parse(path: str) -> object:
    import json

    try:
        return json.loads(unpack(read_file(path), path))
    except json.JSONDecodeError as error:
        raise GraphlawError(f"{path}:{error.lineno}:{error.colno}: a store must be JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise GraphlawError(f"{path}: a store must be JSON: {error}") from None


def _read(document: object, where: str) -> list[_Contents]:
    if not document:
        raise GraphlawError(f"{where}: the store is empty")
    if isinstance(document, list):
        return [_simple(store, f"{where}: store {number}") for number, store in enumerate(document)]
    table = _object(document, f"{where}: a store")
    if "schedule_units" in table:  # engine_conf.json holds flags for assigning streams, which no choice depends on.
        return []
    if any(key in table for key in _SIMPLE_KEYS):
        return [_simple(table, where)]
    return _op_info(table, where)


def _simple(document: object, where: str) -> _Contents:
    store = _object(document, where)
    for key in store:
        if key not in _SIMPLE_KEYS:
            raise GraphlawError(f"{where}: unknown key {key!r}{did_you_mean(str(key), _SIMPLE_KEYS)}")
    name = _string(store.get("name"), f"{where}: 'name'")
    engine = _string(store.get("engine", name), f"{where}: 'engine'")
    failing = _strings(store.get("compile_fails", ()), f"{where}: 'compile_fails'")
    contents = _Contents(_Library(name, engine, "simple"), compile_fails=failing)
    for op, listed in _object(store.get("supports"), f"{where}: 'supports'").items():
        place = f"{where}: the dtypes of {op!r}"
        dtypes = [_known_dtype(word, place) for word in _strings(listed, place)]
        contents.entries[str(op)] = [_Port(side, 0, True, {"dtype": [dtypes]}) for side in _SIDES]
    return contents


def _op_info(table: Mapping[str, object], where: str) -> list[_Contents]:
    libraries: dict[_Library, _Contents] = {}
    for op, value in table.items():
        place = f"{where}: {op!r}"
        entry = _object(value, f"{where}: not a kernel store: the entry {op!r}")
        library = _cpu_library(entry["opInfo"], f"{place}: 'opInfo'") if "opInfo" in entry else _AI_CORE
        keys = filter(None, (_PORT.fullmatch(str(key)) for key in entry))
        ports = [_port(key, entry[key[0]], library, f"{place}: {key[0]!r}") for key in keys]
        libraries.setdefault(library, _Contents(library)).entries[op] = ports
    if list(libraries) == [_AI_CORE] and not any(libraries[_AI_CORE].entries.values()):
        raise GraphlawError(f"{where}: not a kernel store: no entry has 'input0', 'output0' or 'opInfo'")
    return list(libraries.values())


def _cpu_library(info: object, where: str) -> _Library:
    name = _string(_object(info, where).get("opKernelLib"), f"{where}: 'opKernelLib'")
    if name not in _BY_OP_KERNEL_LIB:
        raise GraphlawError(f"{where}: 'opKernelLib' is {name!r}, not one of {', '.join(_BY_OP_KERNEL_LIB)}")
    return _BY_OP_KERNEL_LIB[name]


def _port(key: re.Match[str], value: object, library: _Library, where: str) -> _Port:
    fields = _object(value, where)

    def words(name: str) -> list[str]:
        text = _string(fields.get(name, ""), f"{where}: {name!r}")
        return [word.strip() for word in text.split(",") if word.strip()]

    if library == _AI_CORE:
        allowed = {aspect: [[word] for word in words(aspect)] for aspect in ("format", "unknownshape_format")}
        allowed["dtype"] = [[_dtype(word)] for word in words("dtype")]
    else:
        allowed = {"dtype": [[_dtype(word) for word in words("type")]]}
    stated = {aspect: lists for aspect, lists in allowed.items() if any(lists)}
    name = _string(fields.get("name", ""), f"{where}: 'name'")
    return _Port(key[2], int(key[3]), bool(key[1]) or fields.get("paramType") == "dynamic", stated, name)


def _dtype(word: str) -> str:
    """GE's name for `float16`, `float32` or `DT_FLOAT`."""
    name = "DT_" + word.upper().removeprefix("DT_")
    return _DTYPE_SPELLINGS.get(name, name)


def _known_dtype(word: str, where: str) -> str:
    name, known = _dtype(word.strip()), dict(DataType.items())
    if name not in known:
        raise GraphlawError(f"{where}: {word!r} is not a dtype{did_you_mean(name, known)}")
    return name


def _strings(value: object, where: str) -> list[str]:
    if not isinstance(value, list | tuple | set | frozenset) or not all(isinstance(item, str) for item in value):
        raise GraphlawError(f"{where} must be a list of strings")
    return list(value)


def _object(value: object, where: str) -> Mapping[str, object]:
    if not isinstance(value, Mapping):
        raise GraphlawError(f"{where} must be an object")
    return value


def _string(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise GraphlawError(f"{where} must be a string")
    return value
