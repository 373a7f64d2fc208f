"""The kinds of program that `graphlaw.torch` takes."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.fx.experimental.symbolic_shapes import free_symbols
from torch.utils._pytree import tree_leaves, tree_structure

from graphlaw.errors import GraphlawError
from graphlaw.formats.pytorch import fx
from graphlaw.formats.pytorch.calls import INPUT
from graphlaw.formats.pytorch.fakes import examples_of, is_plain, storage_of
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
    calls = fx.read(module, module.graph, mode, _held_inputs(program))
    if _lost_sharing(program):
        for call in (*calls.body.inputs, *calls.body.calls):
            call.tags = [*call.tags, *["sharing_unknown"] * (call.op == INPUT)]
    return calls


def _lost_sharing(program: Any) -> bool:
    """`make_fx` in its real mode fakes each tensor on its own. So does loading, but the real inputs are saved too."""
    graph = graph_module(program).graph
    examples = examples_of([*graph.find_nodes(op="placeholder"), *graph.find_nodes(op="get_attr")])
    if len({id(each.fake_mode) for each in examples if isinstance(each, FakeTensor)}) > 1:
        return True
    if graph_module(program) is program:
        return False
    return _shared(tree_leaves(program.example_inputs)) > _shared(examples)


def _shared(values: Sequence[Any]) -> int:
    storages = [storage_of(each) for each in values if is_plain(each)]
    return len(storages) - len(set(storages))


def conditions(program: Any) -> set[str]:
    """What its trace asks of the symbolic sizes."""
    examples = examples_of(graph_module(program).graph.find_nodes(op="placeholder"))
    found = set(getattr(program, "_guards_code", ()))
    if sizes := next((each.fake_mode.shape_env for each in examples if isinstance(each, FakeTensor)), None):
        found |= {str(guard.expr) for guard in sizes.guards}
        for symbol in free_symbols([each for each in examples if isinstance(each, FakeTensor | torch.SymInt)]):
            bounds = sizes.var_to_range[symbol]
            found |= {f"{symbol} >= {bounds.lower}", f"{symbol} <= {bounds.upper}"} - {f"{symbol} <= int_oo"}
    return found


def keys(program: Any) -> list[object]:
    """The nesting of its inputs and results, and the keys of the dictionaries and the like that they come in."""
    graph = graph_module(program).graph
    if graph_module(program) is not program:
        trees = [program.call_spec.in_spec, program.call_spec.out_spec]
    elif info := getattr(graph._codegen, "pytree_info", None):
        trees = [info.in_spec, info.out_spec]
    else:
        trees = [tree_structure(graph.output_node().args)]
    trees = [tree for tree in trees if tree is not None]
    nests = [nest for nest in map(_nesting, trees) if any(nest or ())]
    return [*nests, *(key for tree in trees for key in _keys(tree))]


def _nesting(tree: Any) -> Any:
    """Without containers of one item or none, in which tracers differ. None for a leaf."""
    items = [_nesting(child) for child in tree.children() if child.num_leaves]
    return items[0] if len(items) == 1 else items or None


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
