"""The kinds of program that `graphlaw.torch` takes."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import torch
from torch.utils._pytree import tree_structure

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


def _held_inputs(program: Any) -> dict[str, Any]:
    """The weights and buffers that an exported program gives its inputs. Once it is saved, only they show sharing."""
    if graph_module(program) is program:
        return {}
    held = held_values(program)
    specs = program.graph_signature.input_specs
    return {spec.arg.name: held[spec.target] for spec in specs if isinstance(held.get(spec.target), torch.Tensor)}


def read(program: Any, mode: Mode) -> fx.Program:
    module = graph_module(program)
    return fx.read(module, module.graph, mode, _held_inputs(program))


def keys(program: Any) -> list[object]:
    """The keys of the dictionaries and the like that its inputs and results come in, in the graph's order."""
    graph = graph_module(program).graph
    if graph_module(program) is not program:
        trees = [program.call_spec.in_spec, program.call_spec.out_spec]
    elif info := getattr(graph._codegen, "pytree_info", None):
        trees = [info.in_spec, info.out_spec]
    else:
        trees = [tree_structure(graph.output_node().args)]
    return [key for tree in trees if tree is not None for key in _keys(tree)]


def _keys(tree: Any) -> Iterator[object]:
    if tree.context:
        yield tree.context
    for child in tree.children():
        yield from _keys(child)


def roles(program: Any) -> list[tuple[object, object]]:
    """The inputs and results of an exported program that are not the caller's own, such as buffers."""
    if graph_module(program) is program:
        return []
    specs = [*program.graph_signature.input_specs, *program.graph_signature.output_specs]
    return [(place, (spec.kind, spec.target)) for place, spec in enumerate(specs) if spec.target]


def to_graph(program: Any) -> Graph:
    """An `fx.GraphModule` or `ExportedProgram` as a graph for `check`, `query`, `why` and `memory`."""
    return read(program, Mode.PARTIAL).graph()
