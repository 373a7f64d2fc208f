"""The kinds of program that `graphlaw.torch` takes."""

from operator import attrgetter
from typing import Any

import torch

from graphlaw.errors import GraphlawError
from graphlaw.formats.pytorch import fx
from graphlaw.formats.pytorch.updates import Mode
from graphlaw.graph import Graph


def graph_module(program: Any) -> Any:
    if isinstance(program, torch.export.ExportedProgram):
        return program.graph_module
    if not isinstance(program, torch.fx.GraphModule):
        raise GraphlawError(f"expected an fx.GraphModule or an ExportedProgram, not {type(program).__name__}")
    return program


def held_values(program: Any) -> dict[str, Any]:
    """Its weights, buffers and constants, by name."""
    module = graph_module(program)
    held = {node.target: attrgetter(node.target)(module) for node in module.graph.find_nodes(op="get_attr")}
    if module is not program:
        held |= {**program.state_dict, **program.constants}
    return {name: value for name, value in held.items() if not isinstance(value, torch.fx.GraphModule)}


def roles(program: Any) -> list[tuple[object, object]]:
    """The inputs and results of an exported program that are not the caller's own, such as buffers."""
    if graph_module(program) is program:
        return []
    specs = [*program.graph_signature.input_specs, *program.graph_signature.output_specs]
    return [(place, (spec.kind, spec.target)) for place, spec in enumerate(specs) if spec.target]


def to_graph(program: Any) -> Graph:
    """An `fx.GraphModule` or `ExportedProgram` as a graph for `check`, `query`, `why` and `memory`."""
    module = graph_module(program)
    return fx.read(module, module.graph, Mode.PARTIAL).graph()
