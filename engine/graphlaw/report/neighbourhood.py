"""Chooses the few nodes that tell the story of a finding or an action, and the memory that it is about."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from graphlaw.report.scene import Scene

MAX_FOCUS = 8
MAX_UPSTREAM = 3
MAX_NEW = 3
ENOUGH = 6
"""Nodes that are mere context are added only up to this size."""


class Topic(NamedTuple):
    """What an item's columns and message say that it is about."""

    nodes: Sequence[int]
    """The subject first."""
    slot: int | None
    """An input of the subject."""
    memories: Sequence[int]


class Neighbourhood(NamedTuple):
    nodes: Sequence[int]
    """Those that either version lacks included."""
    focus: Sequence[int]
    memory: int | None
    """The one that the drawing follows."""
    marked: frozenset[int]
    """That one, and any other that the item names, as an overlap does."""


def neighbourhood(topic: Topic, before: Scene, after: Scene) -> Neighbourhood:
    slot = topic.slot
    focus = [node for node in topic.nodes if node in before.nodes or node in after.nodes][:MAX_FOCUS]
    if not focus:
        return Neighbourhood((), (), None, frozenset())
    named = [each for each in topic.memories if each in before.origin]
    # What no output holds, such as a workspace, cannot be drawn, and no other memory may stand in for it.
    if not named and all(each in after.origin for each in topic.memories):
        named = _shared_memory(focus, slot, before)
    memory = next(iter(named), None)
    chosen = dict.fromkeys(chain(focus, _essential(focus, slot, memory, before, after)))
    for node in _context(focus[0], memory, before, after):
        if len(chosen) < ENOUGH:
            chosen[node] = None
    chosen.update(dict.fromkeys(_first(MAX_NEW, _put_between(list(chosen), before, after))))
    # A layout goes from left to right in this order, so a new node takes the side that the subject had.
    return Neighbourhood(sorted(chosen, key=before.nodes.__contains__), focus, memory, frozenset(named))


def _shared_memory(focus: Sequence[int], slot: int | None, scene: Scene) -> list[int]:
    """Of the subject's memories, the one that most of the other nodes touch too. One that it writes wins a tie."""
    subject, *others = focus
    fed = scene.feeding.get((subject, slot))
    candidates = set(fed.memories) if fed else scene.touches[subject]
    sharers = Counter(chain(fed.memories if fed else (), *(candidates & scene.touches[node] for node in others)))

    def claim(memory: int) -> tuple[int, bool, int]:
        arrival = scene.arrival.get((subject, memory))
        return sharers[memory], bool(arrival and arrival.writes), memory

    return [max(sharers, key=claim)] if sharers else []


def _essential(
    focus: Sequence[int], slot: int | None, memory: int | None, before: Scene, after: Scene
) -> Iterator[int]:
    subject = focus[0]
    for scene in (before, after):
        if link := scene.feeding.get((subject, slot)):
            yield link.src
    if subject not in after.nodes:
        yield from _first(1, before.sources[subject])
        yield from _first(2, before.targets[subject])
        for consumer in _first(2, before.targets[subject]):
            yield from _to_next_writer(consumer, memory, after)
    for node in focus[1:2]:
        if node not in after.nodes:
            yield from _first(1, before.targets[node])
    if memory is not None:
        for node in focus[:2]:
            yield from _first(MAX_UPSTREAM, _upstream(node, memory, before))
        if memory in before.origin:
            yield before.origin[memory]


def _to_next_writer(node: int, memory: int | None, scene: Scene) -> list[int]:
    """The node that uses the memory for this one, which may only hand it on, and the writer that comes after it."""
    for _ in range(MAX_UPSTREAM):
        if writers := scene.next_writers.get((node, memory)):
            return [node, *_first(1, writers)]
        if memory not in scene.holds[node]:
            break
        node = next(iter(scene.targets[node]), node)
    return []


def _upstream(node: int, memory: int, scene: Scene) -> Iterator[int]:
    while link := scene.arrival.get((node, memory)):
        node = link.src
        yield node


def _context(subject: int, memory: int | None, before: Scene, after: Scene) -> Iterator[int]:
    """The most telling first."""
    if memory is None:
        yield from _first(3, before.sources[subject])
    else:
        yield from _first(2, before.writers[memory])
        yield from _first(3, before.users[memory])
    yield from _first(2 if memory is None else 1, after.targets[subject])


def _put_between(chosen: Sequence[int], before: Scene, after: Scene) -> Iterator[int]:
    """The new nodes that now stand on a link between two chosen ones."""
    known = set(chosen)
    for dst in chosen:
        for link in (link for src in chosen for link in before.between(src, dst)[:2]):
            now = after.feeding.get((dst, link.slot))
            if now and now.src not in before.nodes and now.src not in known:
                known.add(now.src)
                yield now.src


def _first(count: int, nodes: Iterable[int]) -> list[int]:
    return list(islice(nodes, count))
