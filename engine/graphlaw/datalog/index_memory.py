"""Bounds the memory that indexes and selections take."""

from __future__ import annotations

from graphlaw.datalog.table import CHUNK, Table

ALWAYS_KEPT_BYTES = 32 << 20


class IndexMemory:
    """Lets large tables keep half as much again as they hold themselves. Those that were used longest ago give way."""

    def __init__(self) -> None:
        self._tables: dict[Table, None] = {}
        self._used_bytes = 0

    def use(self, table: Table) -> Table:
        if table.size > CHUNK:
            self._tables.pop(table, None)
            self._tables[table] = None
            self._used_bytes += table.nbytes
        return table

    def trim(self) -> None:
        if self._used_bytes <= ALWAYS_KEPT_BYTES:  # Too little can have been built since the last time.
            return
        self._used_bytes = 0
        room = max(ALWAYS_KEPT_BYTES, sum(table.nbytes for table in self._tables) // 2)
        for table in reversed(self._tables):
            room -= table.kept_bytes()
            if room < 0:
                table.forget()
