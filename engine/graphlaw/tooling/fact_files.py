"""Reads and writes relations as Soufflé does: one row on a line, with the options of `.input` and `.output`."""

from __future__ import annotations

import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from graphlaw.datalog.given import Value
from graphlaw.datalog.keys import narrow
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


def _quote(value: Value) -> str:
    return '"' + value.replace('"', '""') + '"' if isinstance(value, str) else str(value)
