"""A PyTorch program as lists of calls, and those as a GE model. rules/memory/torch_ops.dl reads the attributes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from graphlaw.formats.assembly import Assembly, Draft, Port
from graphlaw.formats.pytorch import FORMAT
from graphlaw.formats.pytorch.layouts import Layout
from graphlaw.formats.reading import Reading
from graphlaw.graph.attributes import Value, set_value
from graphlaw.graph.model import Counts
from graphlaw.graph.schema import OpDef

INPUT = "Data"
BRANCH, LOOP = "higher_order.cond", "higher_order.while_loop"
AUTOCAST = "higher_order.wrap_with_autocast"
BLOCKS = (AUTOCAST, "higher_order.wrap_with_set_grad_enabled")
WITH_BODIES = (BRANCH, LOOP, *BLOCKS)
"""The operands of these are the inputs of their subgraphs. The subgraphs of other ops are not read."""
COLLECTIVES, WAIT = "_c10d_functional", "_c10d_functional.wait_tensor"

_FRAME = re.compile(r'File "([^"\n]*)", line (\d+)')
_TORCH_FILE = re.compile(r"[/\\]torch[/\\](_\w+|nn|fx|export|distributed|utils)[/\\]")


@dataclass
class Call:
    name: str
    op: str
    """As in `aten.add_`."""
    inputs: Sequence[Port | None] = ()
    outputs: Sequence[Layout] = ()
    arguments: Sequence[str] = ()
    """For each input, the name of the argument that it is, or is in."""
    writes: Sequence[int] = ()
    returns: Sequence[int] = ()
    """For each output, the input that the schema says it may alias, or -1."""
    shares: Sequence[int] = ()
    """For each output, an input whose storage it had on fake tensors, or -1. Empty if it was not tried."""
    tags: Sequence[str] = ()
    signature: str = ""
    """Equal for two calls that compute the same from the same inputs."""
    constants: Mapping[str, object] = field(default_factory=dict)
    place: str = ""
    bodies: Sequence[Body] = ()
    made_up: bool = False


@dataclass
class Body:
    name: str
    inputs: list[Call] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    results: list[Port] = field(default_factory=list)


@lru_cache(maxsize=1024)
def place_in(stack_trace: str) -> str:
    """The innermost frame that is not PyTorch's own, as `file:line`."""
    frames = [frame for frame in _FRAME.findall(stack_trace) if not _TORCH_FILE.search(frame[0])]
    return ":".join(frames[-1]) if frames else ""


def reading_of(body: Body, path: str, notes: tuple[str, ...] = ()) -> Reading:
    assembly = Assembly(path)
    _add_graph(assembly, body, None, ())
    bodies = list(all_bodies(body))
    calls = [call for each in bodies for call in each.calls if not call.made_up]
    counts = Counts(len(calls), sum(bool(port) for call in calls for port in call.inputs), 0, len(bodies) - 1)
    return Reading(assembly.model, FORMAT, counts, notes, trace=assembly.trace())


def all_bodies(body: Body) -> Iterator[Body]:
    yield body
    for call in body.calls:
        for inner in call.bodies:
            yield from all_bodies(inner)


def _add_graph(assembly: Assembly, body: Body, first_slot: int | None, owner_outputs: Sequence[int]) -> str:
    """Control edges keep program order. What follows a collective does not wait for it: only its consumers do."""
    draft = assembly.add_graph(body.name, (call.name for call in body.calls))
    for place, call in enumerate(body.inputs):
        draft.add_input(call.name, call.outputs[0].tensor, None if first_slot is None else first_slot + place)
        _describe(draft.graph.op[-1], call)
    earlier = [op.name for op in draft.graph.op]
    for call in body.calls:
        _add_call(draft, call, earlier)
        if not call.op.startswith(COLLECTIVES) or call.op == WAIT:
            earlier = [call.name]
    draft.add_results(body.results, owner_outputs, earlier)
    draft.finish()
    return draft.graph.name


def _add_call(draft: Draft, call: Call, earlier: Sequence[str]) -> None:
    tensors = (layout.tensor for layout in call.outputs)
    op = draft.add(call.name, call.op, call.inputs, tensors, earlier, made_up=call.made_up)
    _describe(op, call)
    for number, body in enumerate(call.bodies):
        outputs = () if call.op == LOOP and number == 0 else range(len(body.results))
        op.subgraph_name.append(_add_graph(draft.assembly, body, int(call.op == BRANCH), outputs))


def _describe(op: OpDef, call: Call) -> None:
    lists = (call.outputs, call.arguments, call.tags, call.writes, call.returns, call.shares)
    constants = [(key, each, type(each) is bool) for key, each in call.constants.items() if isinstance(each, str | int)]
    op.MergeFrom(_attributes(call.signature, call.place, tuple(constants), *map(tuple, lists)))


@lru_cache(maxsize=1024)
def _attributes(
    signature: str,
    place: str,
    constants: Sequence[tuple[str, str | int, bool]],
    layouts: Sequence[Layout],
    arguments: Sequence[str],
    tags: Sequence[str],
    writes: Sequence[int],
    returns: Sequence[int],
    shares: Sequence[int],
) -> OpDef:
    """Layers repeat. A constant says if it is a bool, since Python takes True and 1 to be one key."""
    op = OpDef()
    texts = {
        "arguments": arguments,
        "tags": tags,
        "layouts": [str(layout) for layout in layouts],
        "forms": [layout.form for layout in layouts],
        "steps": [layout.steps for layout in layouts],
        "cells": [layout.cells for layout in layouts],
    }
    values: dict[str, Value] = {
        **{key: [_encoded(text) for text in each] for key, each in texts.items()},
        "signature": _encoded(signature),
        "place": _encoded(place),
        "writes": writes,
        "returns": returns,
        "shares": shares,
        "row_major": [layout.row_major for layout in layouts],
        "spans": [*chain(*((out, *span) for out, layout in enumerate(layouts) for span in layout.spans()))],
    }
    for key, value in values.items():
        if value:
            set_value(op.attr[f"torch_{key}"], value)
    for key, constant, _ in constants:
        if isinstance(constant, str) or abs(constant) < 2**63:
            set_value(op.attr[f"arg_{key}"], _encoded(constant) if isinstance(constant, str) else constant)
    return op


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
