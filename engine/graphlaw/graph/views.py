"""Encoded ops cut down to some of their fields, many at a time. Models repeat their layers, so most are then equal."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from graphlaw.graph.schema import OP_FIELDS, partial_op

IDENTIFYING_FIELDS = ("name", "id", "input", "input_name", "src_name", "dst_name")


class View:
    def __init__(self, fields: Collection[str], tensor_fields: Collection[str] | None = None) -> None:
        self._fields = fields, tensor_fields

    def of(self, ops: list[bytes]) -> list[bytes]:
        return self.of_graph(self._messages[2](op=ops).SerializeToString())

    def of_graph(self, encoded: bytes) -> list[bytes]:
        """Of each op in a GraphDef."""
        _, parsed_graph, encoded_graph = self._messages
        parsed = parsed_graph.FromString(encoded)
        parsed.DiscardUnknownFields()
        views: list[bytes] = encoded_graph.FromString(parsed.SerializeToString()).op[:]
        return views

    @cached_property
    def _messages(self) -> tuple[Any, Any, Any]:
        return partial_op(*self._fields)


OUTLINE = View(OP_FIELDS.difference(IDENTIFYING_FIELDS))
"""All but what identifies an op."""
