"""Removing clones, and making functional updates in place."""

import copy
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._export.verifier import TrainingIRVerifier
from torch._ops import OpOverload

from graphlaw.formats.pytorch import fx, rewriting
from graphlaw.formats.pytorch.fakes import is_plain
from graphlaw.formats.pytorch.updates import Mode
from graphlaw.interpreter import collector_paused, with_room_for_frames
from graphlaw.language.shipped import RULES
from graphlaw.rewrite.changes import RemoveNode, edits
from graphlaw.session import Session
from graphlaw.torch.modules import graph_module, read

_POLICY = RULES / "safe" / "torch_rewrites.dl"


@collector_paused()
@with_room_for_frames
def optimize(program: Any) -> Any:
    """An equal `fx.GraphModule` or `ExportedProgram` that copies less. It shares the weights of `program`.

    Outside `torch.no_grad()`, nothing that autograd may keep is updated in place. Run the result in the same mode.
    """
    module = graph_module(program)
    try:
        calls = read(program, Mode.ALL)
    except fx.UntracedError as error:
        warnings.warn(f"graphlaw leaves the graph as it is: {error}", stacklevel=2)
        return _like(program, copy.deepcopy(module.graph))
    before = calls.graph()
    after = Session(_POLICY, params={"autograd": int(torch.is_grad_enabled())}).optimize(before, None).graph
    removed = {before.names[edit.node] for edit in edits(before, after) if isinstance(edit, RemoveNode)}
    return _like(program, rewriting.without(calls, module.graph, removed))


def backend(module: Any, example_inputs: Sequence[Any]) -> Callable[..., Any]:
    """For `torch.compile(model, backend="graphlaw")`: runs the optimized graphs of AOTAutograd, op by op."""
    from torch._dynamo.backends.common import aot_autograd
    from torch._functorch.aot_autograd import make_boxed_func

    def compiler(traced: Any, _: Sequence[Any]) -> Any:
        # AOTAutograd runs both directions without autograd, and what the backward one needs is a result.
        with torch.no_grad():
            better = optimize(traced)
        written = _written_inputs(traced)

        def run(*given: Any) -> list[Any]:
            # Dynamo does not compile again when inputs come to share memory.
            chosen = traced if written and _share_memory(given, written) else better
            return [_as_no_view(result) for result in chosen.forward(*given)]

        return make_boxed_func(run)

    compiled: Callable[..., Any] = aot_autograd(fw_compiler=compiler, keep_inference_input_mutations=True)(
        module, example_inputs
    )
    return compiled


def _written_inputs(traced: Any) -> list[int]:
    """AOTAutograd writes an input directly, never through a view."""

    def writes(user: Any) -> bool:
        return isinstance(user.target, OpOverload) and user.target._schema.is_mutable

    inputs = traced.graph.find_nodes(op="placeholder")
    return [place for place, node in enumerate(inputs) if any(map(writes, node.users))]


def _share_memory(given: Sequence[Any], written: Sequence[int]) -> bool:
    storages = [each.untyped_storage().data_ptr() if is_plain(each) else None for each in given]
    counts = Counter(storages)
    return any(storages[place] and counts[storages[place]] > 1 for place in written)


def _as_no_view(result: Any) -> Any:
    """A result may now be a view of a temporary, and autograd would not let the caller update that in place."""
    return result.detach() if isinstance(result, torch.Tensor) and result._is_view() else result


def _like(program: Any, graph: Any) -> Any:
    """`program` with another graph, which has the same inputs and results."""
    old = graph_module(program)
    module = torch.fx.GraphModule(old, graph)
    module.meta.update(old.meta)
    if old is program:
        return module
    signature = copy.deepcopy(program.graph_signature)
    for spec, result in zip(signature.output_specs, graph.output_node().args[0], strict=True):
        if isinstance(result, torch.fx.Node):
            spec.arg.name = result.name
    # The dialect that `run_decompositions` gives allows no update in place.
    return program._update(module, signature, verifiers=[TrainingIRVerifier])
