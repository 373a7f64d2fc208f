"""All that can happen in one step, as events in a partial order: every branch, and each loop twice."""

import random
from itertools import product

from support.plain_graph import FIRST, LATER

ROUNDS = 2
MAX_CHOICES = 96


class Event:
    """A node in one round of the loops around it. An owner has a "start" and an "end", and a loop's subgraph a "close".

    It happens if `owner`, a start, happens and chooses one of `options`.
    """

    __slots__ = ("before", "bit", "id", "inputs", "inside", "node", "options", "owner", "path", "phase", "ways")

    def __init__(self, node, path, phase, before, owner, options):
        self.node, self.path, self.phase, self.before = node, path, phase, before
        self.owner, self.options = owner, options
        self.id = node.key, path, phase
        self.inputs = {}  # slot: (event, output)
        self.inside = None  # Of an end: (its start, [{node: event}] by branch). Of a close: (graph, {node: event}).
        self.ways = None  # What it can choose: a branch, a number of rounds, or an input to hand on.


class Unrolled:
    def __init__(self, model, like=None):
        """`like` is another model's Unrolled, with which this one shares the bit of each event."""
        self.model = model
        self.bits = dict(like.bits) if like else {}
        self.events = []
        self._graph(model.root, (), 0, None, None)

    def choices(self):
        """Every way to choose, as {event's id: way}; a seeded sample where there are very many."""
        choices = [{}]
        for event in self.events:
            if event.ways and len(event.ways) > 1:
                choices = [
                    choice | {event.id: way}
                    for choice in choices
                    for way in (event.ways if happens(event, choice) else event.ways[:1])
                ]
                if len(choices) > MAX_CHOICES:
                    choices = random.Random(0).sample(choices, MAX_CHOICES)
        return choices

    def _add(self, event):
        event.bit = self.bits.setdefault(event.id, 1 << len(self.bits))
        self.events.append(event)
        return event

    def _graph(self, graph, path, before, owner, options):
        """Returns the last event of each node outside loops, and the bits of all events up to the graph's end."""
        made, first = {}, len(self.events)

        def last_event(node, rounds):
            if (node, rounds) not in made:
                made[node, rounds] = None
                made[node, rounds] = make(node, rounds)
            return made[node, rounds]

        def arriving(node, rounds):
            if rounds and node.only_in == (FIRST if rounds[-1] else LATER):
                return None
            match node.does.flow:
                case "Enter":
                    rounds = rounds[:-1]
                case "Exit":
                    rounds = (*rounds, ROUNDS)  # Only what leads to an Exit runs once more.
                case "NextIteration":
                    rounds = (*rounds[:-1], rounds[-1] - 1)
            return last_event(node, rounds)

        def make(node, rounds):
            event = Event(node, path + rounds, "start", before, owner, options)
            for slot, (producer, out) in node.inputs.items():
                if earlier := arriving(producer, rounds):
                    event.inputs[slot] = earlier, out
                    event.before |= earlier.before | earlier.bit
                elif node.does.flow != "Merge":
                    return None
            for other in node.controls:
                if not (earlier := arriving(other, rounds)):
                    return None
                event.before |= earlier.before | earlier.bit
            if node.passes and len(node.passes.get(0, ())) > 1:
                event.ways = [slot for slot in node.passes[0] if slot in event.inputs]
            if node.inputs and not event.inputs:
                return None
            self._add(event)
            return self._owner(event) if node.subgraphs else event

        for node in self.model.graphs[graph]:
            if node.does.flow == "Exit":
                for rounds in product(range(ROUNDS), repeat=node.inner_depth):
                    arriving(node, rounds)
            else:
                for rounds in product(range(ROUNDS), repeat=node.depth):
                    last_event(node, rounds)
        for event in self.events[first:]:
            before |= event.bit
        return {node: arriving(node, ()) for node in self.model.graphs[graph] if not node.inner_depth}, before

    def _owner(self, start):
        node, opened = start.node, start.before | start.bit
        end = Event(node, start.path, "end", opened, start.owner, start.options)
        end.inputs, end.inside = start.inputs, (start, [])
        if node.does.is_loop:
            rounds = max(ROUNDS, len(node.handles)) if node.handles or self._has_variable(node) else 1
            start.ways = range(rounds, -1, -1) if len(node.handles) > 1 else [rounds]
            for number, graph in product(range(rounds), node.subgraphs):
                path, options = (*start.path, number), range(number + 1, rounds + 1)
                events, before = self._graph(graph, path, end.before, start, options)
                close = Event(node, path, f"close {graph}", before, start, options)
                close.inside = graph, events
                end.before = before | self._add(close).bit
        else:
            start.ways = range(len(node.subgraphs))
            for number, graph in enumerate(node.subgraphs):
                events, before = self._graph(graph, start.path, opened, start, (number,))
                end.inside[1].append(events)
                end.before |= before
        return self._add(end)

    def _has_variable(self, owner):
        """Only then can one round of a While leave anything to the next but its results."""
        nodes = [node for graph in owner.subgraphs for node in self.model.graphs[graph]]
        return any(node.does.is_variable or node.does.lies_in or self._has_variable(node) for node in nodes)


def chosen(event, choice):
    return choice.get(event.id, event.ways[0])


def happens(event, choice):
    return not event.owner or (chosen(event.owner, choice) in event.options and happens(event.owner, choice))
