"""The names that nodes have in the framework's graph, as `framework.dl` derives them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from graphlaw.analysis.naming import Naming
from graphlaw.datalog.database import Database

RELATION = "framework_name"


class FrameworkNames:
    """Evaluates nothing until it is asked, so a graph without findings costs nothing."""

    def __init__(self, database: Database, naming: Naming) -> None:
        self._database = database
        self._naming = naming

    def of(self, nodes: Iterable[int]) -> dict[str, tuple[str, ...]]:
        """By the name of each node that has any."""
        return {self._naming.node(node): tuple(self._by_node[node]) for node in nodes if node in self._by_node}

    @cached_property
    def _by_node(self) -> dict[int, dict[str, None]]:
        names: dict[int, dict[str, None]] = {}
        relation = self._database.program.relations.get(RELATION)
        if relation and len(relation.columns) == 3:
            text = self._naming.decoder(relation.columns[-1].type)
            for node, _, name in sorted(self._database.table(RELATION)):
                names.setdefault(node, {})[str(text(name))] = None
        return names
