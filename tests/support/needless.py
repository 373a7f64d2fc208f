"""Which copies and write-backs a result could do without, by trying each. It shares no code with the rules."""

from collections import Counter

from support.operators import COPIES
from support.oracle import hazards, is_sound, meaning, on_device
from support.plain_graph import read_plain
from support.sketch import bypassed

MARKS = {"_cannot_be_deleted", "no_need_constant_folding", "_is_inserted_by_cann"}
SELF_ASSIGN, OWN_CONSTANT = ALLOWED = "assignment of a buffer to itself", "private copy of a written constant"
"""The first has no copy, so it is no write-back. The memory model asks for the second."""


def needless(before, after):
    """The keys of those that a sound result could each lose alone, and that have no other reason to stay."""
    before, after = read_plain(before), read_plain(after)
    found = []
    for key, node in after.nodes.items():
        old = before.nodes.get(key)
        is_candidate = key in meaning(before).write_backs or (node.does.type in COPIES and node.inputs)
        if is_candidate and not (old and (stays(old, before) or stays(node, after, marks=False))):
            trial = read_plain(after.sketch.having(node.graph, bypassed(after.sketch.graphs[node.graph], node.op)))
            if not is_sound(before, trial) or set(hazards(trial)) - set(hazards(after)):
                continue
            if not _feeds_block(node, after) and not _layout_clashes(trial) - _layout_clashes(after):
                found.append(key)
    return found


def kind_of(key, before, after):
    """What sort of needless node that is. Those in ALLOWED are no fault of a policy."""
    node = after.nodes[key]
    places = [
        (reading.given(event), outputs)
        for reading in on_device(meaning(after))
        for event, outputs in reading.places.items()
        if event.node is node
    ]
    if node.is_assign:
        return SELF_ASSIGN if all(inputs[0] == inputs[1] for inputs, _ in places) else "write-back"
    written = [inputs[0] for inputs, outputs in places if node.is_copy and outputs[0][0][2].writes]
    if any(span[2].is_constant for place in written for span in place):
        return OWN_CONSTANT
    age = "old" if key in before.nodes else "new"
    if node.owner and (node, 0) in after.returned(node.graph).values():
        return f"{age} copy of a subgraph's result"
    return f"{age} {'private copy' if written else 'snapshot'}{' in a loop' * bool(node.depth)}"


def stays(copy, model, marks=True):
    """GE or the framework needs it, for a reason outside the memory model."""
    nodes = model.graphs[copy.graph]
    consumers = [node for node in nodes for producer, _ in node.inputs.values() if producer is copy]
    source, _ = copy.inputs[0]
    if copy.does.type in COPIES and len(consumers) == 1:
        (consumer,) = consumers
        inside = copy.owner and (source.does.is_argument or consumer.does.is_result)
        if inside or source.subgraphs or consumer.subgraphs or consumer.does.type.endswith("Merge"):
            return True
    carries_branch = source.does.flow == "Switch" and any(copy in node.controls for node in nodes)
    is_result = not copy.owner and f"{copy.name}:0" in model.sketch.named_results
    return carries_branch or is_result or bool(marks and MARKS & copy.does.attrs)


def _is_block(node):
    return node.does.flag("continuous_input") or node.does.is_concat


def _feeds_block(copy, model):
    return any(_is_block(node) and (copy, 0) in node.inputs.values() for node in model.graphs[copy.graph])


def _layout_clashes(model):
    """The inputs that cannot lie where they do: a rough form of GE's table, for the ops that random graphs have."""
    found = set()
    for reading in on_device(meaning(model)):
        ports = [
            (event.node, slot, span[2])
            for event in reading.places
            if event.phase == "start"
            and (_is_block(event.node) or event.node.does.is_split or event.node.does.is_result)
            for slot, place in reading.given(event).items()
            for span in place
        ]
        ports = [(node, slot, buffer) for node, slot, buffer in ports if not (node.does.is_result and node.owner)]
        fixed = {span[2] for (_, _, slot), (place, *_) in reading.readers.items() if slot == "end" for span in place}
        fixed |= {place[0][2] for event, (place, *_) in _arguments(reading)}
        blocks = Counter(buffer for node, _, buffer in ports if not node.does.is_result)
        for node, slot, buffer in ports:
            if node.does.is_result:
                clashes = buffer.is_constant or blocks[buffer]
            else:
                clashes = buffer in fixed or blocks[buffer] > 1
            if clashes:
                found.add((node.key, slot))
    return found


def _arguments(reading):
    return [
        (event, places) for event, places in reading.places.items() if event.node.does.is_argument and not event.owner
    ]
