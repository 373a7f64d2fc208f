"""Records as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO

from graphlaw.report.text import printable

_STARTS_FORMULA = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
"""Spreadsheets in East Asian locales take the full-width signs for the others."""


def to_csv(columns: Sequence[str], records: Iterable[Mapping[str, object]]) -> str:
    """As in RFC 4180, with a heading line even if there is no record."""
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(record.get(column, "")) for column in columns] for record in records)
    return text.getvalue()


def _cell(value: object) -> object:
    """A tuple has one item on each line."""
    value = "\n".join(value) if isinstance(value, tuple) else value
    if not isinstance(value, str):
        return value
    text = "\n".join(map(printable, value.split("\n")))
    return f"'{text}" if text.startswith("\t") or text.lstrip().startswith(_STARTS_FORMULA) else text
