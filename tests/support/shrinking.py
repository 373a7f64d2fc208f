"""Makes a failing graph smaller, for as long as it fails."""

from dataclasses import replace

from support.mutations import is_well_formed
from support.sketch import bypassed

FRAME = ("Enter", "Exit", "NextIteration", "Merge", "Switch")


def shrunk(sketch, failing):
    """`failing` gets a list of Sketches, and returns those of them that fail."""
    while smaller := failing([each for each in reductions(sketch) if is_well_formed(each)]):
        sketch = min(smaller, key=lambda each: each.size())
    return sketch


def reductions(sketch):
    for graph, ops in sketch.graphs.items():
        awaited = {name for op in ops for name in op.awaited()}
        read = {port for op in ops for port in op.inputs if port}
        named = {op.does.lies_in.get(0) for each in sketch.graphs.values() for op in each}
        for op in ops:
            if op.does.is_result or op.name in named or (op.does.is_argument and graph != sketch.root):
                continue
            used = {out for name, out in read if name == op.name}
            if op.does.flow in FRAME or op.does.type == "LoopCond":
                if op.name not in awaited and op.does.flow != "Exit":
                    yield _tidy(sketch.having(graph, bypassed(ops, op)))
            elif not used or (op.inputs and all(_same_tensor(op, out) for out in used)):
                yield _tidy(sketch.having(graph, bypassed(ops, op)))
        for op in ops:
            for name in op.controls:
                fewer = op._replace(controls=tuple(other for other in op.controls if other != name))
                yield sketch.having(graph, [fewer if other is op else other for other in ops])


def _same_tensor(op, out):
    return op.does.op.input_desc[0].shape == op.does.op.output_desc[out].shape


def _tidy(sketch):
    """Without the subgraphs and options of nodes that are gone."""
    names = [sketch.root]
    for graph in names:
        names += [inner for op in sketch.graphs[graph] for inner in op.subgraphs]
    inputs = sketch.indexes()
    return replace(
        sketch,
        graphs={name: sketch.graphs[name] for name in names},
        donated=tuple(name for name in sketch.donated if name in inputs),
        returned=tuple(pair for pair in sketch.returned if pair[0] in inputs),
    )
