"""Runs a program on fact files, with no graph."""

from __future__ import annotations

import gzip
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from graphlaw.datalog.database import Settings
from graphlaw.datalog.engines import database_class
from graphlaw.datalog.given import GivenFacts, Value
from graphlaw.datalog.symbols import Symbols
from graphlaw.datalog.table import Table
from graphlaw.errors import GraphlawError
from graphlaw.files import replacing
from graphlaw.language.parameters import checked_params
from graphlaw.language.policy import Policy
from graphlaw.language.program import Program, Relation
from graphlaw.packing import read_file, unpack
from graphlaw.tooling.fact_files import Format, file_text, heading, read_table, row_lines, sorted_rows

RULE, DOUBLE_RULE = "-" * 15, "=" * 15


class Printed(NamedTuple):
    """An output that goes to no file."""

    relation: Relation
    format: Format
    size: int
    rows: list[tuple[Value, ...]] | None
    """None for `.printsize`."""

    def lines(self, always_headed: bool) -> list[str]:
        if self.rows is None:
            return [f"{self.relation.name}\t{self.size}"]
        headings = [heading(self.relation, self.format)] if self.format.headers or always_headed else []
        return [RULE, self.relation.name, *headings, DOUBLE_RULE, *row_lines(self.rows, self.format), DOUBLE_RULE]

    def record(self) -> dict[str, object]:
        names = [column.name for column in self.relation.columns]
        rows = None if self.rows is None else [dict(zip(names, row, strict=False)) for row in self.rows]
        return {"relation": self.relation.name, "size": self.size, "rows": rows}


def run_program(policy: Policy, facts: Path, out: Path | None, engine: str, settings: Settings) -> list[Printed]:
    """Writes the outputs into `out`, and returns those to print: all of them, if there is no `out`.

    Nothing is written until every output is evaluated.
    """
    relations, symbols = policy.program.relations, Symbols()
    settings = replace(settings, params=checked_params(settings.params, policy.scope.parameters))
    outputs = [(each, Format.of(each, relations[each.relation])) for each in policy.outputs]
    database = database_class(engine)(policy.program, GivenFacts(_inputs(policy, facts, symbols), symbols), settings)
    tables = {each.relation: database.table(each.relation) for each in policy.outputs}
    printed = []
    for directive, format_ in outputs:
        relation, table = relations[directive.relation], tables[directive.relation]
        if directive.direction == "printsize":
            printed.append(Printed(relation, format_, table.size, None))
        elif out is None or format_.filename is None:
            printed.append(Printed(relation, format_, table.size, sorted_rows(table, relation, symbols)))
        else:
            _write(out / format_.filename, file_text(table, relation, format_, symbols), format_.compress)
    return printed


def _inputs(policy: Policy, folder: Path, symbols: Symbols) -> dict[str, Table]:
    """Only those that an output depends on. A relation may have several."""
    needed = _needed(policy.program, (each.relation for each in policy.outputs))
    tables: dict[str, Table] = {}
    for directive in (each for each in policy.inputs if each.relation in needed):
        relation = policy.program.relations[directive.relation]
        format_ = Format.of(directive, relation)
        path = "<stdin>" if format_.filename is None else str(folder / format_.filename)
        data = sys.stdin.buffer.read() if format_.filename is None else read_file(path)
        table = read_table(unpack(data, path), path, format_, relation, symbols)
        tables[relation.host_name] = Table.union([tables.get(relation.host_name, ()), table], table.width).distinct()
    return tables


def _needed(program: Program, outputs: Iterable[str]) -> set[str]:
    needed = set(outputs)
    queue = list(needed)
    while queue:
        # Without a graph, an input that follows an order is read from its file like any other.
        new = set(program.needs[name := queue.pop()]) - {program.relations[name].follows} - needed
        needed |= new
        queue += new
    return needed


def _write(path: Path, data: bytes, compress: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GraphlawError(f"{path.parent}: cannot make this folder: {error.strerror}") from error
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(data, mtime=0) if compress else data)
