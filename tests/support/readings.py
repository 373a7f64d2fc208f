"""One step under one choice of branches, as it is meant or as the device runs it: who accesses what.

A tensor's place is a tuple of spans (a, b, buffer, low, high): its share from a to b lies in the buffer's share from
low to high. All four numbers are within 0 to 1.
"""

from types import SimpleNamespace
from typing import NamedTuple

from support.unrolling import chosen

END = SimpleNamespace(before=-1, bit=0)


class Snapshot(NamedTuple):
    """Whatever that event can see in that place."""

    place: tuple
    event: object


class Buffer:
    __slots__ = ("first", "is_constant", "origin", "writes")

    def __init__(self, first, origin=None, is_constant=False):
        self.first, self.origin, self.is_constant = first, origin, is_constant
        self.writes = []  # (event, slot, span, value, whether the event's other inputs can see it)


def fresh(first, origin=None, is_constant=False):
    return ((0, 1, Buffer(first, origin, is_constant), 0, 1),)


def part(place, start, end):
    spans = []
    for a, b, buffer, low, high in place:
        if (left := max(a, start)) < (right := min(b, end)):
            inside = (low + (x - a) / (b - a) * (high - low) for x in (left, right))
            spans.append(((left - start) / (end - start), (right - start) / (end - start), buffer, *inside))
    return tuple(spans)


def joined(places, sizes):
    return tuple(
        ((sum(sizes[:i]) + a * sizes[i]) / sum(sizes), (sum(sizes[:i]) + b * sizes[i]) / sum(sizes), *rest)
        for i, place in enumerate(places)
        for a, b, *rest in place
    )


def overlap(place, other):
    return any(one[2] is two[2] and one[3] < two[4] and two[3] < one[4] for one in place for two in other)


class Reading:
    def __init__(self, unrolled, choice, on_device, deleted=(), idle=()):
        """The copies with the keys in `deleted` hand on their input. The nodes with those in `idle` access nothing."""
        self.model, self.choice, self.on_device = unrolled.model, choice, on_device
        self.deleted, self.idle = deleted, idle
        self.places = {}  # event: the place of each output
        self.variables, self.constants, self.carried = {}, {}, {}
        self.readers = {}  # (node's key, path, slot or "end"): (place, event, slot), for those that soundness is about
        self.unjudged = {}  # The same for write-backs.
        self.accesses = []  # (event, place, whether it writes), but for snapshots
        self.snapshots = {}  # buffer: ((key of its taker, output), the access that fills it)
        self.hazards = set()
        self.write_backs, self.assignments = set(), set()
        for event in unrolled.events:
            if not event.owner or (event.owner in self.places and chosen(event.owner, choice) in event.options):
                step = self.start if event.phase == "start" else self.end if event.phase == "end" else self.close
                self.places[event] = step(event, event.node, event.node.does)

    def variable(self, name):
        if name not in self.variables:
            self.variables[name] = fresh((f"variable {name}", (), None))
        return self.variables[name]

    def given(self, event):
        return {slot: self.places[earlier][out] for slot, (earlier, out) in event.inputs.items()}

    def start(self, event, node, does):
        key, path = node.key, event.path
        if does.is_variable or does.is_constant or does.is_argument:
            return [self.source(event, node, does)]
        inputs = self.given(event)
        if key in self.deleted and node.is_copy:
            return [inputs[0]]
        if node.is_copy:
            return [self.snapshot(inputs[0], event, origin=inputs[0])]
        if does.is_result and not event.owner and key not in self.idle:
            self.readers.update(((key, path, slot), (place, END, slot)) for slot, place in inputs.items())
        if does.is_split:
            return [part(inputs[0], out / does.outputs, (out + 1) / does.outputs) for out in range(does.outputs)]
        if does.is_concat:
            return [joined(list(inputs.values()), does.input_rows)]
        if does.is_loop:
            self.carried[event] = {slot: inputs[slot] for slot in node.handles}
        return self.compute(event, node, does, inputs)

    def source(self, event, node, does):
        owner = event.owner
        if does.is_variable:
            place = self.variable(node.variable)
        elif does.is_constant:
            place = self.constants.setdefault(node, fresh((node.key, (), 0), is_constant=True))
        elif owner and owner.node.does.is_loop:
            return self.carried[owner].get(does.parent_index) or fresh((node.key, event.path, 0))
        elif owner and does.parent_index in owner.inputs:
            earlier, out = owner.inputs[does.parent_index]
            return self.places[earlier][out]
        else:
            place = fresh((node.key, (), 0))
            if owner or node.name in self.model.given_up:
                return place
        self.readers[node.key, (), "end"] = place, END, None
        return place

    def snapshot(self, place, event, origin=None, out=0):
        target = fresh(Snapshot(place, event), origin)
        if event.node.key not in self.idle:
            self.snapshots[target[0][2]] = (event.node.key, out), (event, place, False)
        return target

    def used_snapshots(self):
        """The (key, output) of each whose value someone gets, perhaps by way of others."""
        places = [place for place, _, _ in (*self.readers.values(), *self.unjudged.values())]
        buffers = {span[2] for place in places for span in place}
        for buffer, (name, (_, source, _)) in reversed(self.snapshots.items()):
            if buffer in buffers:
                buffers.update(span[2] for span in source)
                yield name

    def compute(self, event, node, does, inputs):
        key, path = node.key, event.path
        written = [slot for slot in node.writes(self.deleted) if slot in inputs]
        is_write_back = node.is_assign and (
            _comes_from(inputs[1], inputs[0]) or self.model.takes_result(node.inputs[0])
        )
        if node.is_assign:
            (self.write_backs if is_write_back else self.assignments).add(key)
        touched = inputs | {0: part(inputs[0], *does.slice)} if does.slice else dict(inputs)
        for slot in node.reads:
            if slot in inputs and key not in self.idle and event.inputs[slot][0].node.key not in self.idle:
                self.accesses.append((event, touched[slot], False))
                (self.unjudged if is_write_back else self.readers)[key, path, slot] = touched[slot], event, slot
        for slot in written:
            if not self.on_device and any(span[2].is_constant for span in inputs[slot]):
                inputs[slot] = self.snapshot(inputs[slot], event)
            value = (key, path, slot) if does.type == "HcomBroadcast" else (f"written by {key}", path, slot)
            target = part(inputs[slot], *does.slice) if does.slice else inputs[slot]
            self.write(event, slot, target, Snapshot(touched[1], event) if node.is_assign else value, touched)
        for slot in node.clobbers if self.on_device else ():
            if slot in inputs and slot not in written:
                self.spoil(event, slot, inputs[slot], (f"clobbered by {key}", path, slot))
        outputs = []
        for out in range(0 if node.subgraphs else does.outputs):
            value = key, path, out
            if out in node.passes:
                place = inputs[chosen(event, self.choice) if event.ways else node.passes[out][0]]
            elif does.type == "IdentityN":
                place = inputs[out] if key in self.deleted else self.snapshot(inputs[out], event, out=out)
            elif does.ref_pairs.get(out) in inputs:
                place = inputs[does.ref_pairs[out]]
            elif out in does.lies_in:
                place = self.variable(does.lies_in[out])
                self.write(event, None, place, value, touched)
            elif self.on_device and does.reuses.get(out) in inputs:
                place = inputs[does.reuses[out]]
                self.spoil(event, does.reuses[out], place, value)
            else:
                place = fresh(value, inputs.get(out) if does.type == "HcomBroadcast" else None)
            outputs.append(place)
        return outputs

    def write(self, event, slot, place, value, inputs):
        node = event.node
        if node.key in self.idle:
            return
        self.accesses.append((event, place, True))
        for span in place:
            span[2].writes.append((event, slot, span, value, False))
        for other in () if node.does.is_elementwise else node.reads:
            if other != slot and other in inputs and overlap(inputs[other], place):
                self.hazards.add(f"{node.key} reads through input {other} what it writes")

    def spoil(self, event, slot, place, value):
        for span in () if event.node.key in self.idle else place:
            span[2].writes.append((event, slot, span, value, True))

    def end(self, event, node, does):
        start, branches = event.inside
        if does.is_loop:
            results = self.carried[start]
        else:
            number = chosen(start, self.choice)
            results = self.returned(node.subgraphs[number], branches[number])
            if does.is_branching and not self.on_device:
                tensors = [out for out in results if out not in node.handles]
                results |= {out: self.snapshot(results[out], event, out=out) for out in tensors}
        return [results.get(out) or fresh((node.key, event.path, out)) for out in range(does.outputs)]

    def returned(self, graph, events):
        return {out: self.places[events[node]][port] for out, (node, port) in self.model.returned(graph).items()}

    def close(self, event, node, does):
        """The end of one run of a While's condition or body."""
        graph, events = event.inside
        results = self.returned(graph, events)
        arguments = {inner: self.places[events[inner]][0] for inner in events if inner.does.is_argument}
        arguments = {inner: place for inner, place in arguments.items() if not inner.handles}
        for inner, place in arguments.items():
            self.readers[inner.key, event.path, "end"] = place, event, None
        is_body = graph == node.subgraphs[-1]
        for out, place in results.items():
            key = self.model.results[graph].key
            if is_body and out in node.handles:
                self.carried[event.owner][out] = place
            elif key not in self.idle:
                self.accesses.append((event, place, False))
                self.readers[key, event.path, out] = place, event, None
                others = [held for inner, held in arguments.items() if inner.does.parent_index != out]
                if is_body and any(overlap(place, held) for held in others):
                    self.hazards.add(f"{key} returns another carry as result {out}")


def _comes_from(place, target):
    """The place is that of a copy of the target, at any remove, or the target's own."""
    while place and place != target:
        place = place[0][2].origin if len(place) == 1 and place[0][3:] == (0, 1) else None
    return bool(place)
