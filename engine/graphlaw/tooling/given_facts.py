"""Reads a file of the user's own facts: JSON for any relations, or a table for the one that it is named after."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphlaw.analysis.facts.inputs import input_named
from graphlaw.analysis.naming import NODE
from graphlaw.datalog.given import Value
from graphlaw.datalog.symbols import Symbols
from graphlaw.errors import GraphlawError
from graphlaw.formats.json_files import read_json
from graphlaw.language.policy import Policy
from graphlaw.language.program import Relation
from graphlaw.language.types import SYMBOL
from graphlaw.packing import read_file, unpack
from graphlaw.tooling.fact_files import Format, read_table, sorted_rows

_FORMS = 'facts are JSON, as in {"relation": [["node", 1]]}, or a table named RELATION.csv, .tsv or .facts'
_TABLES = {".facts": {}, ".tsv": {}, ".csv": {"rfc4180": "true"}}
"""The options of `.input` that each suffix implies."""


def read_facts(path: Path, policies: Sequence[Policy]) -> dict[str, Any]:
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    suffix = plain.suffix.lower()
    if suffix not in _TABLES:
        return dict(read_json(path, dict, _FORMS))
    data = unpack(read_file(str(path)), str(path))
    try:
        relation = input_named(plain.stem, policies)
    except GraphlawError as error:
        raise GraphlawError(f"{path}: a table is named after its relation, and {error}") from None
    directive = next(each for policy in policies for each in policy.inputs if each.relation == relation.name)
    named = replace(
        relation,
        columns=tuple(each._replace(type=SYMBOL) if each.type.base == NODE else each for each in relation.columns),
    )
    format_ = Format.of(directive._replace(options={**_TABLES[suffix], **directive.options}), named)
    return {relation.name: _from_table(data, path, format_, named)}


def _from_table(data: bytes, path: Path, format_: Format, relation: Relation) -> list[tuple[Value, ...]]:
    """A first line that has the names of all the columns is a heading, and says which field each is."""
    first = next(iter(data.splitlines()), b"").decode("utf-8-sig", "replace").lower()
    cells = [cell.strip('" \t') for cell in first.split(format_.delimiter)]
    names = [column.name.lower() for column in relation.columns]
    if names and set(names) <= set(cells):
        format_ = replace(format_, headers=True, fields=tuple(map(cells.index, names)))
    symbols = Symbols()
    table = read_table(data, str(path), format_, relation, symbols)
    return sorted_rows(table, relation, symbols) if relation.columns else list(table)
