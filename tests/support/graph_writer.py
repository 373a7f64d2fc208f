"""Writes a graph node by node, and adds the control edges that keep it free of races."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

from support.operators import operator
from support.sketch import Op

ROWS = 4


class Value(NamedTuple):
    port: tuple
    places: tuple
    """Each (buffer, from, to) that it may lie in, as the author means it. A constant's buffer starts with "const"."""
    rows: int = ROWS
    """0 for a handle."""
    is_variable: bool = False
    home: object = None
    """The Value that it is a copy of."""

    def at(self, name, out=0):
        """The same memory, behind another port."""
        return self._replace(port=(name, out), is_variable=False)

    def part(self, start, end):
        if len(self.places) > 1:
            return self.places
        ((buffer, low, high),) = self.places
        return ((buffer, low + start * (high - low), low + end * (high - low)),)


def own(name, out=0, rows=ROWS, buffer=None):
    return Value((name, out), ((buffer or f"{name}:{out}", 0, 1),), rows)


def overlap(places, others):
    return any(one[0] == two[0] and one[1] < two[2] and two[1] < one[2] for one in places for two in others)


class Draft:
    """What the writers of one model share."""

    def __init__(self, rng, races, prefix):
        self.rng, self.races, self.prefix = rng, races, prefix
        self.graphs, self.numbers = {}, count()
        self.redundant = rng.random() < 0.25  # Whether to add an edge where there is a path already.

    def name(self, stem):
        return f"{self.prefix}{stem.lower()}{next(self.numbers)}"


class Writer:
    """A graph, or a stretch of one that is ordered as a whole: an arm, or the body of an `Enter` loop."""

    def __init__(self, draft, graph, pivot=None):
        self.draft, self.rng, self.graph, self.pivot = draft, draft.rng, graph, pivot
        self.ops = draft.graphs.setdefault(graph, {})
        self.earlier = {}  # For each node that others may wait for, it and those before it.
        self.accesses = defaultdict(list)  # buffer: [(node, from, to, whether it writes)]

    def add(self, op_type, inputs, outputs=(ROWS,), *, reads=None, writes=(), after=(), subgraphs=(), **details):
        """`reads` and `writes` are places. By default it reads all its inputs. Returns its name."""
        name = details.pop("name", None) or self.draft.name(op_type)
        reads = [place for value in inputs for place in value.places] if reads is None else reads
        touched = [(*place, False) for place in reads] + [(*place, place[0][:5] != "const") for place in writes]
        waits = [*after, *self.conflicts(touched)]
        if self.earlier and self.rng.random() < (0.15 if inputs else 0.03) and op_type not in ("Data", "RefData"):
            waits.append(self.rng.choice(list(self.earlier)))
        producers = [value.port[0] for value in inputs]
        does = operator(op_type, tuple([value.rows for value in inputs]), tuple(outputs), **details)
        controls = self.order(name, producers, [*waits, self.pivot] if self.pivot else waits)
        self.ops[name] = Op(name, does, tuple([value.port for value in inputs]), controls, subgraphs)
        self.record(name, touched)
        return name

    def place(self, op_type, inputs, outputs=(ROWS,), *, name=None, after=(), **details):
        """Adds a node with just those edges, which no other node is made to wait for."""
        name = name or self.draft.name(op_type)
        does = operator(op_type, tuple([value.rows for value in inputs]), tuple(outputs), **details)
        self.ops[name] = Op(name, does, tuple([value.port for value in inputs]), tuple(after))
        return name

    def conflicts(self, touched):
        """The nodes that such accesses must follow, less the share that is left to race."""
        return [
            node
            for buffer, low, high, writing in touched
            for node, start, end, wrote in self.accesses.get(buffer, ())
            if (writing or wrote) and low < end and start < high and self.rng.random() >= self.draft.races
        ]

    def order(self, name, producers, waits):
        """The control edges that make a node follow `waits`."""
        before, controls = set(producers), []
        for other in producers:
            before |= self.earlier.get(other, set())
        for other in sorted(dict.fromkeys(waits), key=lambda other: -len(self.earlier.get(other, ()))):
            if other not in before or (self.draft.redundant and other not in producers):
                controls.append(other)
                before |= self.earlier.get(other, {other})
        self.earlier[name] = before | {name}
        return tuple(controls)

    def record(self, name, touched):
        for buffer, *rest in touched:
            self.accesses[buffer].append((name, *rest))

    def touched(self):
        return list(dict.fromkeys((buffer, *each[1:]) for buffer, all_ in self.accesses.items() for each in all_))

    def users(self, buffers):
        """The nodes that access those buffers, less the share that is left to race."""
        nodes = (node for buffer in buffers for node, *_ in self.accesses.get(buffer, ()))
        return [node for node in nodes if self.rng.random() >= self.draft.races]

    def enclose(self, entry, last, producers, touched):
        """Orders a stretch from `entry` to `last` as if it were one node with those producers and accesses."""
        self.ops[entry] = self.ops[entry].waiting(self.order(last, producers, self.conflicts(touched)))
        self.record(last, touched)
