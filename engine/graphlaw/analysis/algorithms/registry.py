"""The algorithms that a rule file can name in `.decl r(...) = algorithm(a, b)`. None knows an operator type."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from graphlaw.analysis.algorithms.acyclic import acyclic_edges
from graphlaw.analysis.algorithms.ancestors import ancestors
from graphlaw.analysis.algorithms.concurrent import concurrent
from graphlaw.analysis.algorithms.flood import first_seed, unreached_seeds
from graphlaw.analysis.algorithms.nearest import nearest_after, nearest_before
from graphlaw.analysis.algorithms.stragglers import one_unordered, straggler
from graphlaw.analysis.order.sorting import Links
from graphlaw.datalog.symbols import Column
from graphlaw.errors import GraphlawError, did_you_mean

if TYPE_CHECKING:
    from graphlaw.analysis.facts.world import GraphWorld


class Algorithm(NamedTuple):
    function: Callable[..., Sequence[Column]]
    """Takes its view of the graph, then each input relation as a sequence of columns."""
    widths: tuple[int, ...]
    """The number of columns of each input relation."""
    view: Callable[[GraphWorld], object] = lambda world: world.order


ALGORITHMS: Mapping[str, Algorithm] = {
    "acyclic_edges": Algorithm(acyclic_edges, (2,)),
    "ancestors": Algorithm(ancestors, (2,)),
    "breadth_first": Algorithm(Links.breadth_first, (1,), lambda world: world.links),
    "concurrent": Algorithm(concurrent, (2, 2)),
    "depth_first": Algorithm(Links.depth_first, (1,), lambda world: world.links),
    "first_seed": Algorithm(first_seed, (3, 3)),
    "nearest_after": Algorithm(nearest_after, (2, 2)),
    "nearest_before": Algorithm(nearest_before, (2, 2)),
    "one_unordered": Algorithm(one_unordered, (2, 2, 3)),
    "straggler": Algorithm(straggler, (2, 2)),
    "unreached_seeds": Algorithm(unreached_seeds, (3, 3)),
}


def compute(world: GraphWorld, name: str, inputs: Sequence[Sequence[Column]]) -> Sequence[Column]:
    if name not in ALGORITHMS:
        raise GraphlawError(f"there is no algorithm '{name}'{did_you_mean(name, ALGORITHMS)}")
    function, widths, view = ALGORITHMS[name]
    if (given := tuple(map(len, inputs))) != widths:
        raise GraphlawError(f"the algorithm '{name}' takes relations of {list(widths)} columns, not {list(given)}")
    return function(view(world), *inputs)
