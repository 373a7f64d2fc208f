"""Small random edits of a model. Some are sound and many are not. None leaves a cycle or a dangling edge."""

import random

from support.operators import COPIES, operator
from support.plain_graph import Malformed, read_plain
from support.sketch import Op, bypassed, read_sketch


def mutated(model, seed, edits=1):
    """A changed copy of a ModelDef, with edits of its copies and control edges."""
    return edited(read_sketch(model), seed, edits, COPY_EDITS).model()


def edited(sketch, seed, edits=1, kinds=None):
    """A changed Sketch. It is the same one where no edit that was drawn applies."""
    rng = random.Random(seed)
    for _ in range(edits):
        for edit in rng.choices(kinds or ALL_EDITS, k=8):
            (graph,) = rng.choices(list(sketch.graphs), list(map(len, sketch.graphs.values())))
            ops = edit(sketch.graphs[graph], rng)
            if ops and ops != sketch.graphs[graph] and is_well_formed(changed := sketch.having(graph, ops)):
                sketch = changed
                break
    return sketch


def is_well_formed(sketch):
    try:
        model = read_plain(sketch)
    except Malformed:
        return False
    # What reaches only some rounds of a loop goes straight to a Merge.
    return all(
        node.does.flow == "Merge" and other not in node.controls
        for node in model.nodes.values()
        for other in node.predecessors
        if other.only_in
    )


def drop_copy(ops, rng):
    """Removes a copy, and as a rule keeps the order that went through it."""
    for copy in _any(_copies(ops), rng):
        return bypassed(ops, copy, keep_order=rng.random() < 0.85)
    return None


def bypass_copy(ops, rng):
    """Gives one consumer of a copy the copy's source."""
    sources = {(copy.name, 0): copy for copy in _copies(ops)}
    for op, slot in _any([(op, slot) for op, slot in _edges(ops) if op.inputs[slot] in sources], rng):
        copy = sources[op.inputs[slot]]
        return _with(ops, op.reading(slot, copy.inputs[0]).waiting(copy.awaited()))
    return None


def add_copy(ops, rng):
    """Puts a copy on an edge. It waits for some, all or none of the consumer's predecessors."""
    for op, slot in _any(_edges(ops), rng):
        desc = op.does.op.input_desc[slot]
        does = operator("Identity", (1,), (1,)).changed(lambda copy, desc=desc: _describe(copy, desc))
        copy = Op(f"{op.name}_copy{rng.getrandbits(32)}", does, (op.inputs[slot],))
        share = rng.choice([0, 0.5, 1, 1])
        copy = copy.waiting([name for name in op.awaited() if rng.random() < share])
        return [*_with(ops, op.reading(slot, (copy.name, 0))), copy]
    return None


def move_copy(ops, rng):
    return add_copy(drop_copy(ops, rng) or ops, rng)


def drop_control(ops, rng):
    for op, name in _any(_controls(ops), rng):
        return _with(ops, op._replace(controls=tuple(other for other in op.controls if other != name)))
    return None


def add_control(ops, rng):
    first, second = rng.choice(ops), rng.choice(ops)
    return None if first.does.is_result else _with(ops, second.waiting([first.name]))


def move_control(ops, rng):
    """Gives one control edge another source."""
    for op, name in _any(_controls(ops), rng):
        for source in _any([other for other in ops if not other.does.is_result], rng):
            rest = op._replace(controls=tuple(other for other in op.controls if other != name))
            return _with(ops, rest.waiting([source.name]))
    return None


def change_arm(ops, rng):
    switches = {op.name for op in ops if op.does.flow == "Switch" and op.does.outputs == 2}
    for op, slot in _any([(op, slot) for op, slot in _edges(ops) if op.inputs[slot][0] in switches], rng):
        name, out = op.inputs[slot]
        return _with(ops, op.reading(slot, (name, 1 - out)))
    return None


def change_variable(ops, rng):
    """Makes a node name another variable, or one consumer use another."""
    variables = [op for op in ops if op.does.is_variable]
    for old in _any(variables, rng):
        others = [op for op in variables if op.does.type == old.does.type and op is not old]
        for new in _any(others, rng):
            if rng.random() < 0.3:
                return _with(ops, old._replace(does=old.does.changed(lambda op, new=new: _share(op, new))))
            for op, slot in _any([(op, slot) for op, slot in _edges(ops) if op.inputs[slot][0] == old.name], rng):
                return _with(ops, op.reading(slot, (new.name, 0)).waiting([old.name]))
    return None


def drop_assign(ops, rng):
    """Removes an Assign, write-back or not. Its consumers get its target or its value."""
    for assign in _any([op for op in ops if op.does.type == "Assign"], rng):
        return bypassed(ops, assign, slot=rng.randrange(2))
    return None


def drop_round_trip(ops, rng):
    """Removes an Assign and a copy of its target. At times the copy's consumers then wait as the Assign did."""
    assigns = [op for op in ops if op.does.type == "Assign"]
    trips = [(copy, assign) for assign in assigns for copy in _copies(ops) if copy.inputs[0] == assign.inputs[0]]
    for copy, assign in _any(trips, rng):
        if rng.random() < 0.5:
            ops = [op.waiting(assign.controls) if (copy.name, 0) in op.inputs and op != assign else op for op in ops]
        for name in (assign.name, copy.name):
            ops = bypassed(ops, next(op for op in ops if op.name == name))
        return ops
    return None


COPY_EDITS = [drop_copy, drop_copy, bypass_copy, move_copy, add_copy, drop_control, add_control]
ALL_EDITS = [*COPY_EDITS, move_control, change_arm, change_variable, drop_assign, drop_round_trip, drop_round_trip]


def _any(items, rng):
    """One of the items, if there are any."""
    return rng.sample(items, min(1, len(items)))


def _copies(ops):
    return [op for op in ops if op.does.type in COPIES and op.inputs and op.inputs[0]]


def _edges(ops):
    return [(op, slot) for op in ops for slot, port in enumerate(op.inputs) if port]


def _controls(ops):
    return [(op, name) for op in ops for name in op.controls]


def _with(ops, changed):
    return [changed if op.name == changed.name else op for op in ops]


def _describe(copy, like):
    for desc in (copy.input_desc[0], copy.output_desc[0]):
        desc.dtype = like.dtype
        desc.shape.CopyFrom(like.shape)


def _share(op, variable):
    op.attr["shared_name"].s = (variable.does.shared_name or variable.name).encode()
