"""Small random edits of a model's copies and control edges. Some are sound and many are not."""

import random

from graphlaw.graph.schema import ModelDef


def mutated(model, seed, edits=1):
    """A changed copy of a ModelDef. It has no cycle and no dangling edge."""
    rng = random.Random(seed)
    result = ModelDef()
    result.CopyFrom(model)
    for _ in range(edits):
        (graph,) = rng.choices(result.graph, [len(graph.op) for graph in result.graph])
        rng.choice([drop_copy, drop_copy, bypass_copy, move_copy, add_copy, drop_control, add_control])(graph, rng)
    return result


def drop_copy(graph, rng):
    """Removes a copy, and as a rule keeps the order that went through it."""
    for copy in _any(_copies(graph), rng):
        keeps_order = rng.random() < 0.85
        for op in graph.op:
            if copy.name in _awaited(op):
                inputs = [copy.input[0] if text == f"{copy.name}:0" else text for text in op.input]
                op.input[:] = [text for text in inputs if text != f"{copy.name}:-1"]
                _wait(op, _awaited(copy) if keeps_order else [])
        graph.op.remove(copy)


def bypass_copy(graph, rng):
    """Gives one consumer of a copy the copy's source."""
    sources = {f"{copy.name}:0": copy for copy in _copies(graph)}
    for op, slot in _any([(op, slot) for op, slot in _edges(graph) if op.input[slot] in sources], rng):
        copy = sources[op.input[slot]]
        op.input[slot] = copy.input[0]
        _wait(op, _awaited(copy))


def add_copy(graph, rng):
    """Puts a copy on an edge. It waits for some, all or none of the consumer's predecessors."""
    for op, slot in _any(_edges(graph), rng):
        copy = graph.op.add(name=f"copy{rng.getrandbits(32)}", type="Identity", input=[op.input[slot]])
        copy.input_desc.add(dtype=op.input_desc[slot].dtype)
        copy.output_desc.add(dtype=op.input_desc[slot].dtype)
        share = rng.choice([0, 0.5, 1, 1])
        _wait(copy, [name for name in _awaited(op) if rng.random() < share])
        op.input[slot] = f"{copy.name}:0"


def move_copy(graph, rng):
    drop_copy(graph, rng)
    add_copy(graph, rng)


def drop_control(graph, rng):
    controls = [(op, text) for op in graph.op for text in op.input if text.endswith(":-1")]
    for op, text in _any(controls, rng):
        op.input.remove(text)


def add_control(graph, rng):
    first, second = rng.choice(graph.op), rng.choice(graph.op)
    awaited = {op.name: _awaited(op) for op in graph.op}
    earlier = [first.name]
    for name in earlier:
        earlier += [other for other in awaited[name] if other not in earlier]
    if second.name not in earlier:
        _wait(second, [first.name])


def _any(items, rng):
    """One of the items, if there are any."""
    return rng.sample(items, min(1, len(items)))


def _copies(graph):
    return [op for op in graph.op if op.type in ("Identity", "ReadVariableOp") and op.input[0]]


def _edges(graph):
    return [(op, slot) for op in graph.op for slot, text in enumerate(op.input) if text and not text.endswith(":-1")]


def _awaited(op):
    return list(dict.fromkeys(text.rpartition(":")[0] for text in op.input if text))


def _wait(op, names):
    op.input.extend([f"{name}:-1" for name in names if name not in _awaited(op)])
