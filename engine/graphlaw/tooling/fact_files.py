"""Reads and writes relations as Soufflé does: one row on a line, with the options of `.input` and `.output`."""

from __future__ import annotations

import contextlib
import csv
import io
import re
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from graphlaw.datalog.given import Value
from graphlaw.datalog.keys import narrow, pack
from graphlaw.datalog.symbols import Column, Symbols
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError, did_you_mean
from graphlaw.language import program as p
from graphlaw.language.policy import Directive
from graphlaw.language.program import Role
from graphlaw.language.source import RuleError

COMMON = ("IO", "filename", "delimiter", "headers", "rfc4180", "compress")
OPTIONS = {"input": (*COMMON, "columns", "by"), "output": COMMON, "printsize": ()}
STREAMS = {"input": "stdin", "output": "stdout", "printsize": "stdout"}
NULLARY = "()"


@dataclass(frozen=True)
class Format:
    filename: str | None
    """None is standard input or output."""
    delimiter: str
    headers: bool
    quoted: bool
    compress: bool
    fields: tuple[int, ...]
    """Which field of a line each column is."""

    @classmethod
    def of(cls, directive: Directive, relation: p.Relation) -> Format:
        if problem := next(_problems(directive, relation), None):
            raise RuleError.at(directive.span, problem)
        options = directive.options
        quoted, compress = options.get("rfc4180") == "true", options.get("compress", "false") != "false"
        suffix = ".facts" if directive.direction == "input" else ".csv.gz" if compress else ".csv"
        filename = options.get("filename", relation.name + suffix) if options.get("IO", "file") == "file" else None
        fields = map(int, options["columns"].split(":")) if "columns" in options else range(len(relation.columns))
        delimiter = options.get("delimiter", "," if quoted else "\t")
        return cls(filename, delimiter, options.get("headers") == "true", quoted, compress, tuple(fields))


def _problems(directive: Directive, relation: p.Relation) -> Iterator[str]:
    known, stream, options = OPTIONS[directive.direction], STREAMS[directive.direction], directive.options
    for key, value in options.items():
        if key not in known:
            yield f".{directive.direction} has no option '{key}'{did_you_mean(key, known)}"
        elif key == "IO" and value not in ("file", stream):
            yield f"IO={value} is not supported; IO is file or {stream}"
        elif key in ("headers", "rfc4180") and value not in ("true", "false"):
            yield f"{key} is true or false, not '{value}'"
        elif key in ("filename", "delimiter") and (not value or re.search("[\0\r\n]", value)):
            yield f"{value!r} cannot be a {key}"
        elif key == "delimiter" and options.get("rfc4180") == "true" and (len(value) > 1 or value in '" '):
            yield "with rfc4180, the delimiter is one character, and no quote or space"
        elif key == "columns" and not re.fullmatch(":".join([r"\d{1,9}"] * len(relation.columns)), value):
            yield f'columns gives a field for each of the {len(relation.columns)} columns, as in "2:0"'
    if relation.role in (Role.BUILTIN, Role.CONSTRUCTOR):
        yield f"'{relation.name}' is a {relation.role}, which has no rows"
    for column in relation.columns if directive.direction != "printsize" else ():
        if column.type.is_opaque:
            yield f"'{column.name}' is a {column.type.name}, which is opaque and so cannot be in a file"


def read_table(data: bytes, path: str, format_: Format, relation: p.Relation, symbols: Symbols) -> Table:
    columns = _at_once(data, format_, relation, symbols)
    if columns is None:
        return _line_by_line(data, path, format_, relation, symbols)
    return Table.of_columns(columns, is_set=False).distinct()


def _at_once(data: bytes, format_: Format, relation: p.Relation, symbols: Symbols) -> list[Column] | None:
    """None if the file has a fault, or anything that numpy would read otherwise: a quote, or a blank line as a row."""
    are_numbers = [column.type.base == "number" for column in relation.columns]
    if not are_numbers or len(format_.delimiter) > 1 or (format_.quoted and b'"' in data):
        return None
    if all(are_numbers) and not format_.headers and (table := _digits_only(data, format_)) is not None:
        return [np.ascontiguousarray(narrow(table[:, field])) for field in format_.fields]
    if max(format_.fields) == 0 and not all(are_numbers):
        return None
    # Numpy and Python agree on what a space or a digit is only in ASCII, and there but for four control characters.
    agreed = data.removeprefix(BOM_UTF8).isascii() and not any(byte in data for byte in range(0x1C, 0x20))
    kinds = [np.int64 if is_number and agreed else object for is_number in are_numbers]
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
    try:
        with warnings.catch_warnings(action="error"):  # Some versions only warn of a number that is not whole.
            fields = np.loadtxt(
                lines,
                np.dtype([("", kind) for kind in kinds]),
                comments=None,
                delimiter=format_.delimiter,
                skiprows=int(format_.headers),
                usecols=format_.fields,
                ndmin=1,
                unpack=True,
            )
        columns = [each.astype(np.int64) if whole else each for each, whole in zip(fields, are_numbers, strict=True)]
    except (ValueError, OverflowError, Warning):
        return None
    pairs = zip(columns, relation.columns, strict=True)
    if any(column.type.members and not set(column.type.members).issuperset(values) for values, column in pairs):
        return None
    return [symbols.encode(each) if each.dtype == object else narrow(each) for each in columns]


def _digits_only(data: bytes, format_: Format) -> Column | None:
    """The fields of a file in which each line has as many as the first, and each field is a few digits."""
    if format_.delimiter not in ("\t", " ") or not data.endswith(b"\n"):
        return None
    between = data.translate(None, b"0123456789")
    width = between.index(b"\n") + 1
    line = format_.delimiter.encode() * (width - 1) + b"\n"
    if width <= max(format_.fields) or between != line * (len(between) // width) or not data[:1].isdigit():
        return None
    fields = np.fromstring(data, np.int64, sep=" ")
    return fields.reshape(-1, width) if len(fields) == len(between) and fields.max() < 10**18 else None


def _line_by_line(data: bytes, path: str, format_: Format, relation: p.Relation, symbols: Symbols) -> Table:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise GraphlawError(f"{path}:{line}: this is not UTF-8; save the file as UTF-8 text") from error
    records = list(_records(text, path, format_, relation))
    columns = [
        _column([fields[field] for _, fields in records], column, symbols, (f"{path}:{line}" for line, _ in records))
        for field, column in zip(format_.fields, relation.columns, strict=True)
    ]
    return Table.of_columns(columns, is_set=False, size=len(records)).distinct()


def _records(text: str, path: str, format_: Format, relation: p.Relation) -> Iterator[tuple[int, list[str]]]:
    """Each with its line. Fields beyond those needed are ignored, and so is a blank line, unless it can be a row."""
    needed = max(format_.fields, default=-1) + 1
    empty_is_row = needed == 1 and relation.columns[0].type.base == "symbol"
    records = _quoted(text, path, format_.delimiter) if format_.quoted else _plain(text, format_.delimiter)
    for line, fields in islice(records, format_.headers, None):
        if len(fields) == 1 and not fields[0].strip() and not empty_is_row:
            continue
        if len(fields) < needed:
            delimiter = "tabs" if format_.delimiter == "\t" else repr(format_.delimiter)
            found = f"but this line has {len(fields)}"
            raise GraphlawError(
                f"{path}:{line}: '{relation.name}' needs {needed} fields divided by {delimiter}, {found}"
            )
        yield line, fields


def _plain(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        yield number, line.removesuffix("\n").split(delimiter)


def _quoted(text: str, path: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        yield from ((reader.line_num, fields or [""]) for fields in reader)
    except csv.Error as error:
        raise GraphlawError(f"{path}:{reader.line_num}: this is not valid CSV: {error}") from error


def _column(texts: Sequence[str], column: p.Column, symbols: Symbols, places: Iterable[str]) -> Column:
    members = set(column.type.members)
    if column.type.base == "number":
        with contextlib.suppress(ValueError, OverflowError):
            return narrow(np.fromiter(map(int, texts), np.int64, len(texts)))
    elif not members or members.issuperset(texts):
        return symbols.encode(texts)
    fits = members.__contains__ if members else _is_number
    place, text = next((place, text) for place, text in zip(places, texts, strict=True) if not fits(text))
    expected = f"a member of {column.type.name}" if members else "a whole number of at most 64 bits"
    hint = "; if this line is a heading, add headers=true to the .input" if text == column.name else ""
    hint = hint or ("; to read quotes, add rfc4180=true to the .input" if text.startswith('"') else "")
    raise GraphlawError(f"{place}: '{column.name}' is {expected}, unlike {text[:80]!r}{hint}")


def _is_number(text: str) -> bool:
    try:
        return -1 << 63 <= int(text) < 1 << 63
    except ValueError:
        return False


def sorted_rows(table: Table, relation: p.Relation, symbols: Symbols) -> list[tuple[Value, ...]]:
    if not relation.columns:
        return [(NULLARY,)] * table.size
    columns = (
        map(symbols.texts.__getitem__, codes.tolist()) if column.type.base == "symbol" else codes.tolist()
        for codes, column in zip(table.columns, relation.columns, strict=True)
    )
    return sorted(zip(*columns, strict=True))


def heading(relation: p.Relation, format_: Format) -> str:
    return format_.delimiter.join(column.name for column in relation.columns)


def row_lines(rows: Iterable[Sequence[Value]], format_: Format) -> Iterator[str]:
    spell = _quote if format_.quoted and format_.fields else str
    return (format_.delimiter.join(map(spell, row)) for row in rows)


def file_text(table: Table, relation: p.Relation, format_: Format, symbols: Symbols) -> bytes:
    """The rows in order, with any heading."""
    lines = [heading(relation, format_)] if format_.headers else []
    numbers = b""
    if table.size and {column.type.base for column in relation.columns} == {"number"}:
        packing, keys = pack(table.columns)
        keys.sort()
        ordered = Table.of_columns(packing.unpack(keys), is_set=True)
        numbers = b"".join(_number_lines(chunk.columns, format_.delimiter) for chunk in ordered.chunks())
    else:
        lines += row_lines(sorted_rows(table, relation, symbols), format_)
    return "\n".join([*lines, ""]).encode() + numbers


def _number_lines(columns: Sequence[Column], delimiter: str) -> bytes:
    """Spells all rows one place at a time, with a zero byte in each place that a shorter number lacks."""
    places: list[NDArray[np.uint8]] = []
    for column, end in zip(columns, [*[delimiter] * (len(columns) - 1), "\n"], strict=True):
        rest = np.abs(column).astype(f"u{column.itemsize}")
        digits: list[NDArray[np.uint8]] = []
        while not digits or rest.any():
            tens = rest // 10
            digit = (rest - tens * 10 + ord("0")).astype(np.uint8)
            digits.append(digit * (rest > 0) if digits else digit)
            rest = tens
        places += [(column < 0) * np.uint8(ord("-")), *reversed(digits)]
        places += (np.full(len(column), byte, np.uint8) for byte in end.encode())
    return np.stack(places, axis=1).tobytes().translate(None, b"\0")


def _quote(value: Value) -> str:
    return '"' + value.replace('"', '""') + '"' if isinstance(value, str) else str(value)
