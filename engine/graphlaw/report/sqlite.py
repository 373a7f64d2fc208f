"""Relations as a SQLite database, with a table for each."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import closing

from graphlaw.analysis.export import Rows
from graphlaw.datalog.given import Value
from graphlaw.errors import GraphlawError
from graphlaw.files import StrPath, replacing
from graphlaw.language.program import Relation

SUFFIXES = (".db", ".sqlite", ".sqlite3")


def write_sqlite(path: StrPath, relations: Iterable[tuple[Relation, Rows]]) -> None:
    try:
        with replacing(path) as draft, closing(sqlite3.connect(draft)) as connection, connection:
            # The draft is thrown away on any failure, so it needs no journal.
            connection.execute("PRAGMA journal_mode = OFF")
            for relation, rows in relations:
                _write_table(connection, relation, rows)
    except sqlite3.Error as error:
        raise GraphlawError(f"{path}: cannot write: {error}") from error


def _write_table(connection: sqlite3.Connection, relation: Relation, rows: Rows) -> None:
    """Names of relations and columns are identifiers, which need quotes only in case they are words of SQL."""
    columns = [f'"{each.name}" {"INTEGER" if each.type.base == "number" else "TEXT"}' for each in relation.columns]
    if not columns:
        columns, rows = ["holds INTEGER"], [(1,) for _ in rows]
    connection.execute(f'CREATE TABLE "{relation.name}" ({", ".join(columns)})')
    insert = f'INSERT INTO "{relation.name}" VALUES ({", ".join("?" * len(columns))})'
    connection.executemany(insert, (tuple(map(_storable, row)) for row in rows))


def _storable(value: Value) -> Value:
    """A string attribute may hold bytes that are not UTF-8."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
