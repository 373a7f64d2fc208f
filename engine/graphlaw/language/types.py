"""Types, as sets of values that can be intersected."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Type:
    """What a column may hold."""

    name: str
    base: str
    """How values are stored: `number`, `symbol`, or the name of an opaque type."""
    parts: frozenset[str] | None = None
    """The subtypes, or enum members, that it is made of. None is all of the base."""
    members: tuple[str, ...] = ()
    """Not empty for an enum."""

    @property
    def is_opaque(self) -> bool:
        return self.base not in ("number", "symbol")

    @property
    def widest(self) -> Type:
        return Type(self.base, self.base)

    def meet(self, other: Type) -> Type | None:
        """The values that both have, or None if there is none."""
        if self.base != other.base:
            return None
        if self.parts is None or other.parts is None:
            return other if self.parts is None else self
        narrower = min(self, other, key=lambda type_: len(type_.parts or ()))
        parts = self.parts & other.parts
        members = tuple(member for member in narrower.members if member in parts)
        return replace(narrower, parts=parts, members=members) if parts else None


NUMBER = Type("number", "number")
SYMBOL = Type("symbol", "symbol")
