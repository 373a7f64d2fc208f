"""What the schema of an operator says about memory."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

NAMESPACES = ("aten", "prims", "_c10d_functional")
"""Those that schemas.txt covers. An op of theirs that it does not list neither writes nor aliases."""
TAGS = ("pointwise", "inplace_view", "nondeterministic_seeded")
_NAMED_AS_WRITER = re.compile(r"[^_]_\.|[._]out$")


class Schema(NamedTuple):
    written: tuple[str, ...] = ()
    returned: tuple[str, ...] = ()
    """For each result, the argument that it may alias, or "-". One entry may stand for a list of results."""
    tags: tuple[str, ...] = ()

    def writes(self, arguments: Sequence[str]) -> list[int]:
        return [slot for slot, name in enumerate(arguments) if name in self.written]

    def returns(self, arguments: Sequence[str], outputs: int) -> list[int]:
        """An op that returns a list which it writes returns it item for item."""
        names = self.returned * outputs if len(self.returned) == 1 else self.returned
        if len(names) != outputs:
            return []
        slots = [arguments.index(name) if name in arguments else -1 for name in names]
        if len(self.returned) == 1 and arguments.count(self.returned[0]) == outputs:
            return [slot + out for out, slot in enumerate(slots)]
        return slots


def schema_of(op: Any) -> Schema:
    """Of a `torch._ops.OpOverload`."""
    aliased = [argument for argument in op._schema.arguments if argument.alias_info]

    def source(result: Any) -> str:
        if not result.alias_info:
            return "-"
        # Python does not see the alias set of a list's items.
        same = (each for each in aliased if each.alias_info.before_set & result.alias_info.before_set)
        return str(next(same, aliased[0]).name) if aliased else "-"

    returned = tuple(map(source, op._schema.returns))
    return Schema(
        tuple(argument.name for argument in aliased if argument.alias_info.is_write),
        returned if set(returned) - {"-"} else (),
        tuple(tag.name for tag in op.tags if tag.name in TAGS),
    )


def listed_schema(overload: str, arguments: Collection[str]) -> Schema | None:
    """Of an op such as `aten.add_.Tensor`, without torch. None for one of another library or version."""
    if overload.partition(".")[0] not in NAMESPACES:
        return None
    if schema := _table().get(overload):
        named = {*schema.written, *schema.returned} - {"-"}
        return None if named and named.isdisjoint(arguments) else schema
    return None if _NAMED_AS_WRITER.search(overload) else Schema()


@cache
def _table() -> dict[str, Schema]:
    lines = (files(__package__) / "schemas.txt").read_text("utf-8").splitlines()
    rows = (line.split(";") for line in lines if not line.startswith("#"))
    return {name: Schema(*(tuple(column.split()) for column in columns)) for name, *columns in rows}
