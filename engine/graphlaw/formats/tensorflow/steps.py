"""Which parts of a TensorFlow graph a user runs. The file mixes them with initialisers and savers, and seldom says."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from graphlaw.algorithms.search import Closure
from graphlaw.graph.keep import needs
from graphlaw.graph.model import Graph, Mask
from graphlaw.graph.steps import Step, Steps

# Errs towards too many: it only decides what is worth checking, and the rules say what an op really writes.
_MAY_WRITE = re.compile(
    r"Assign|Apply|(?<!Tensor)(?<!TensorArray)(?<!TensorList)Scatter|Inplace|CountUpTo|SdcaShrink|Rng"
    r"|^Stateful(?!PartitionedCall)|Hcom|Horovod|Nccl|Collective"
)
_SAVES = re.compile(r"Save(V2|Slices)?|MergeV2Checkpoints")
_RESTORES = re.compile(r"Restore(V2|Slice)?")
_ASSIGNS = re.compile(r"Assign(VariableOp)?")
_UPDATES = re.compile(r"Assign(Add|Sub).*|.*Apply.*|(Resource)?Scatter(Nd)?(Add|Sub|Mul|Div|Min|Max)")
_IN_SCOPE = re.compile(r"(.*)/Assign(VariableOp)?(_\d+)?", re.DOTALL)
_GROUP, _FETCH, _READ = "NoOp", "_Retval", "ReadVariableOp"


@dataclass(frozen=True)
class Declared:
    """What a MetaGraph says of its nodes, by their names or those of their tensors."""

    train_ops: Sequence[str] = ()
    signatures: Mapping[str, Sequence[str]] = field(default_factory=dict)
    initialisers: Sequence[str] = ()


def find_steps(graph: Graph, declared: Declared, foreign: Collection[str]) -> Steps | None:
    """None if all of the graph is one step. `foreign` are the op types that are not TensorFlow's own, so may write."""
    return _Finder(graph, declared, foreign).steps()


class _Finder:
    """Sorts the ends of the root graph: the nodes that no other needs."""

    def __init__(self, graph: Graph, declared: Declared, foreign: Collection[str]) -> None:
        self.graph, self.declared, self.foreign = graph, declared, foreign
        size, needer, needed = needs(graph)
        self.needs, self.needed_by = Closure(size, needer, needed), Closure(size, needed, needer)
        self.root = graph.nodes[graph.graph_of == 0]
        self.by_name = {graph.names[node]: node for node in self.root.tolist()}
        self.ends: list[int] = np.setdiff1d(self.root, needed).tolist()
        # A loop whose results nobody takes has no end, so its back edges stand for one.
        self.ends += np.flatnonzero(graph.loops_back & ~self._closure(self.needs, self.ends)).tolist()

    def steps(self) -> Steps | None:
        if _FETCH in self.graph.types:
            # TensorFlow has already cut this graph down to one run.
            return None
        steps = list(self._steps()) or [self._alone(end) for end in self.ends]
        apart = ~self._closure(self.needs, (goal for step in steps for goal in step.goals))
        if len(steps) == 1 and not apart.any():
            return None
        return Steps(tuple(steps), apart, tuple(self._left_out(apart)))

    def _steps(self) -> Iterator[Step]:
        train_ops = self._nodes(self.declared.train_ops)
        signatures = [Step(name, self._nodes(outputs)) for name, outputs in self.declared.signatures.items()]
        signatures = [step for step in signatures if step.goals]
        trains = self._closure(self.needed_by, train_ops)
        served = {goal for step in signatures for goal in step.goals}
        ends = [end for end in self.ends if end not in served and (trains[end] or not self._is_apart(end))]
        writing = [end for end in ends if trains[end] or self._writes[end]]
        if not (train_ops or signatures or self._initialisers or _GROUP in (self.graph.types[end] for end in writing)):
            # A traced function has no initialisers, and its ends run together.
            yield from [Step("the graph", tuple(ends))] if ends else []
            return
        # Each train op is one of these ends, or lies below one.
        writing.sort(key=lambda end: not trains[end])
        yield from map(self._alone, self._without_echoes(writing, served))
        yield from signatures
        if not (train_ops or signatures) and (reading := tuple(end for end in ends if not self._writes[end])):
            yield Step("what only reads", reading)

    def _without_echoes(self, ends: list[int], served: Iterable[int]) -> list[int]:
        """An assignment also makes a node that reads the new value. Left unused, that is no step of its own."""
        reads = {end for end in ends if self.graph.types[end] == _READ} - set(self._nodes(self.declared.train_ops))
        run = self._closure(self.needs, [*served, *(end for end in ends if end not in reads)])
        starts, targets = map(np.asarray, self.needs.edges)
        unchecked = self._writes & ~run
        return [end for end in ends if end not in reads or unchecked[targets[starts[end] : starts[end + 1]]].any()]

    def _is_apart(self, end: int) -> bool:
        return self._is_saver(end) or self._is_initialiser(end)

    def _is_saver(self, end: int) -> bool:
        return bool(not self._updates[end] if self._restores[end] else self._saves[end] and not self._writes[end])

    def _is_initialiser(self, end: int) -> bool:
        is_group = self.graph.types[end] == _GROUP and self._initialises[end] and not self._writes[end]
        return end in self._initialisers or bool(is_group)

    def _left_out(self, apart: Mask) -> Iterator[tuple[str, int]]:
        for kind, is_kind in (("savers", self._is_saver), ("initialisers", self._is_initialiser), ("no step", None)):
            nodes = apart & self._closure(self.needs, filter(is_kind, self.ends)) if is_kind else apart
            apart = apart & ~nodes
            if count := int(np.count_nonzero(nodes)):
                yield kind if is_kind else "nodes that no step needs", count

    @cached_property
    def _initialisers(self) -> set[int]:
        """Those that the file lists, and those named as TensorFlow names them: the first in a variable's scope."""
        graph = self.graph
        first: dict[str, int] = {}
        fed = self._of_type(_ASSIGNS)[graph.edges.dst] & (graph.graph_of[graph.edges.dst] == 0)
        for source, node in zip(graph.edges.src[fed].tolist(), graph.edges.dst[fed].tolist(), strict=True):
            scope, name = _IN_SCOPE.fullmatch(graph.names[node]), graph.names[source]
            if scope and (name == scope[1] or name.startswith(f"{scope[1]}/Initializer/")):
                first[scope[1]] = min(node, first.get(scope[1], node))
        return {*first.values(), *self._nodes(self.declared.initialisers)}

    @cached_property
    def _initialises(self) -> Mask:
        return self._closure(self.needed_by, self._initialisers)

    @cached_property
    def _saves(self) -> Mask:
        return self._closure(self.needed_by, np.flatnonzero(self._of_type(_SAVES)).tolist())

    @cached_property
    def _restores(self) -> Mask:
        return self._closure(self.needed_by, np.flatnonzero(self._of_type(_RESTORES)).tolist())

    @cached_property
    def _writes(self) -> Mask:
        """The nodes that need a writer other than an initialiser."""
        writing = {kind for kind in set(self.graph.types) if kind in self.foreign or _MAY_WRITE.search(kind)}
        writers = (node for node, kind in enumerate(self.graph.types) if kind in writing)
        return self._closure(self.needed_by, (node for node in writers if node not in self._initialisers))

    @cached_property
    def _updates(self) -> Mask:
        """The nodes that need a writer which does more than to set a value."""
        return self._closure(self.needed_by, np.flatnonzero(self._of_type(_UPDATES)).tolist())

    def _of_type(self, pattern: re.Pattern[str]) -> Mask:
        kinds = set(filter(pattern.fullmatch, set(self.graph.types)))
        return np.fromiter(map(kinds.__contains__, self.graph.types), np.bool_)

    def _closure(self, closure: Closure, seeds: Iterable[int]) -> Mask:
        reached = np.zeros(len(closure.edges[0]), np.bool_)
        reached[closure.of(seeds)] = True
        return reached[: len(self.graph.ops)]

    def _nodes(self, names: Iterable[str]) -> tuple[int, ...]:
        bare = (name if name in self.by_name else name.rpartition(":")[0] for name in names)
        return tuple(dict.fromkeys(self.by_name[name] for name in bare if name in self.by_name))

    def _alone(self, end: int) -> Step:
        return Step(self.graph.names[end], (end,))
