"""New names that clash with no other."""

from collections import Counter
from collections.abc import Iterable


class Names:
    """Hands out names that differ from each other and from those taken at the start."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._last_suffix: Counter[str] = Counter()

    def fresh(self, wish: str) -> str:
        name = wish
        while name in self._taken:
            self._last_suffix[wish] += 1
            name = f"{wish}_{self._last_suffix[wish]}"
        self._taken.add(name)
        return name
