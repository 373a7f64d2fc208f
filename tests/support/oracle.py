"""The memory model by brute force: every choice of branches, every pair of accesses. It shares no code with the rules.

Each graph is a Plain, a Sketch, a ModelDef, its text, or a Graph. Each answer is a sorted list, empty if all is well.
A Plain keeps what was worked out about it, so pass the same one to ask several questions.
"""

from collections import defaultdict
from itertools import chain, product

from support.arms import Arms
from support.identity_pass import deleted_by_ge
from support.operators import COPIES
from support.plain_graph import Malformed, read_plain
from support.readings import Reading, overlap
from support.sights import unmeant
from support.unrolling import Unrolled, chosen


class Meaning:
    """What a graph means, under each choice."""

    def __init__(self, model):
        self.model, self.unrolled, self.arms = model, Unrolled(model), Arms(model)
        self.readings = [Reading(self.unrolled, choice, on_device=False) for choice in self.unrolled.choices()]
        self.write_backs = set().union(*(reading.write_backs for reading in self.readings))
        self.write_backs.difference_update(*(reading.assignments for reading in self.readings))

    def on_single_arms(self, after, arms):
        """Both arms count as running, but that hides the loss of a write-back on one: then each is tried alone too."""
        optional = [key for key in self.write_backs if key not in after.nodes]
        if all(self.arms.runs[key] == self.arms.always for key in optional):
            return
        for case, reading in product(self.arms.cases_in_loops(), self.readings):
            idle = [{key for key, cases in side.runs.items() if not cases >> case & 1} for side in (self.arms, arms)]
            if not any(_takes_idle_way(event, reading.choice, idle[0]) for event in reading.places):
                yield Reading(self.unrolled, reading.choice, on_device=False, idle=idle[0]), idle[1]


def _takes_idle_way(event, choice, idle):
    """It is a merge that runs, and the choice has it hand on an input from an arm that does not."""
    node = event.node
    if node.does.flow != "Merge" or not event.ways or node.key in idle:
        return False
    return node.inputs[chosen(event, choice)][0].key in idle


def meaning(graph):
    model = read_plain(graph)
    if Meaning not in model.memo:
        model.memo[Meaning] = Meaning(model)
    return model.memo[Meaning]


def violations(before, after, *, identity_pass=False):
    """The ways in which a rewrite is unsound. With `identity_pass`, GE first deletes the copies that it would."""
    return sorted(set(_violations(meaning(before), after, identity_pass)))


def is_sound(before, after):
    return not any(_violations(meaning(before), after, identity_pass=False))


def _violations(meant, after, identity_pass):
    try:
        after = read_plain(after)
    except Malformed as fault:
        yield f"order: {fault}"
        return
    if changed := list(changed_nodes(meant, after)):
        yield from changed
        return
    unrolled, arms = Unrolled(after, like=meant.unrolled), Arms(after, like=meant.arms)
    deleted = deleted_by_ge(after) if identity_pass else ()
    for reading, idle in chain(((reading, ()) for reading in meant.readings), meant.on_single_arms(after, arms)):
        device = Reading(unrolled, reading.choice, on_device=True, deleted=deleted, idle=idle)
        yield from (f"hazard: {hazard}" for hazard in device.hazards - reading.hazards)
        yield from wrong_values(reading, device)
    yield from lost_orders(meant, unrolled)
    yield from changed_arms(meant, after, arms)


def faults(graph):
    """The ways in which a graph, on the device, sees what it is not meant to. Races and hazards are apart."""
    meant = meaning(graph)
    pairs = zip(meant.readings, on_device(meant), strict=True)
    return sorted({fault for pair in pairs for fault in wrong_values(*pair)})


def hazards(graph):
    """The carries that change slot, and the nodes that read what they write."""
    return sorted({hazard for reading in on_device(meaning(graph)) for hazard in reading.hazards})


def races(graph):
    """The pairs of keys of a writer and another user of its buffer, with no path between them.

    A copy whose value nobody gets is no user.
    """
    meant, found = meaning(graph), set()
    used = {name for reading in meant.readings for name in reading.used_snapshots()}
    for reading in meant.readings:
        users = defaultdict(list)
        for access in reading.accesses + [each for name, each in reading.snapshots.values() if name in used]:
            for span in access[1]:
                if span[2].writes:
                    users[span[2]].append(access)
        for accesses in users.values():
            for write, other in product([access for access in accesses if access[2]], accesses):
                if write is not other and _race(meant.arms, write, other):
                    found.add((write[0].node.key, other[0].node.key))
    return sorted(found)


def _race(arms, write, access):
    (writer, target, _), (other, place, writes) = write, access
    if writer.before & other.bit or other.before & writer.bit or (writer is other and not writes):
        return False
    return overlap(target, place) and not arms.exclude(writer.node, other.node, writer.path == other.path)


def on_device(meant):
    if Reading not in meant.model.memo:
        meant.model.memo[Reading] = [Reading(meant.unrolled, each.choice, on_device=True) for each in meant.readings]
    return meant.model.memo[Reading]


def changed_nodes(meant, after):
    """Only write-backs and unmarked copies may go."""
    for key, old in meant.model.nodes.items():
        new = after.nodes.get(key)
        if new is None and (old.does.must_stay or not (old.does.type in COPIES or key in meant.write_backs)):
            yield f"node: {key} is gone"
        elif new is not None and new.outline() != old.outline():
            yield f"node: {key} has changed"


def changed_arms(meant, after, arms):
    for key, cases in meant.arms.runs.items():
        if arms.runs.get(key, cases) != cases and after.nodes[key].does.type not in COPIES:
            yield f"arm: {key} runs on other arms"
    for key, cases in meant.arms.arrivals.items():
        if arms.arrivals[key] != cases:
            yield f"arm: an input of {key} arrives on other arms"


def lost_orders(meant, unrolled):
    new = {event.id: event for event in unrolled.events}
    kept = [e for e in meant.unrolled.events if e.node.does.type not in COPIES and e.node.key in unrolled.model.nodes]
    bits = sum(event.bit for event in kept if event.id in new)
    for second in kept:
        if second.id not in new:
            yield f"order: {second.node.key} no longer runs in every round"
        elif lost := second.before & bits & ~new[second.id].before:
            yield from (f"order: {e.node.key} no longer precedes {second.node.key}" for e in kept if e.bit & lost)


def wrong_values(meant, device):
    for reader, asked in meant.readers.items():
        # An Assign that has become a write-back is still held to what it saw.
        if other := device.readers.get(reader) or device.unjudged.get(reader):
            for name, _, port in unmeant(asked, other):
                key, _, slot = reader
                who = f"{key} at the end" if slot == "end" else f"{key} input {slot}"
                value = name if port is None else f"{name}:{port}"
                yield f"{'clobber' if name.startswith('clobbered') else 'value'}: {who} can see {value}"
