"""Verifying Inductor's memory passes as they run."""

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from typing import Any
from unittest.mock import patch

from graphlaw.analysis.findings import Finding
from graphlaw.errors import GraphlawError
from graphlaw.formats.pytorch import fx
from graphlaw.formats.pytorch.updates import Mode
from graphlaw.torch.verifying import verify_read

_PASSES = ("remove_noop_ops", "reinplace_inplaceable_ops")
# After these passes, Inductor restores the strides of results. Many results are only kept for the backward pass.
_MAY_BE_MENDED = ("changed_sharing", "changed_strides")


class UnsoundRewriteError(GraphlawError):
    """A pass under `guard()` changed what the program computes."""


@contextmanager
def guard() -> Iterator[None]:
    """Verifies Inductor's clone removal and reinplacing in all that is compiled meanwhile, in any thread.

    A wrong value raises `UnsoundRewriteError`, which torch.compile wraps in an error of its own. Other findings warn.
    """
    from torch._functorch import config as autograd_config
    from torch._inductor import config
    from torch._inductor.fx_passes import post_grad

    with ExitStack() as stack:
        # A cached graph would skip the passes.
        stack.enter_context(config.patch(fx_graph_cache=False, fx_graph_remote_cache=False))
        stack.enter_context(autograd_config.patch(enable_autograd_cache=False, enable_remote_autograd_cache=False))
        for name in _PASSES:
            stack.enter_context(patch.object(post_grad, name, _verified(getattr(post_grad, name))))
        yield


def _verified(run_pass: Callable[..., None]) -> Callable[..., None]:
    @wraps(run_pass)
    def run(*args: Any) -> None:
        graph = args[-1]
        before = copy.deepcopy(graph)
        run_pass(*args)
        if _outline(graph) == _outline(before):
            return
        reader = partial(fx.read, graph.owning_module, spell_out=Mode.AS_LOWERED, given={})
        findings = verify_read(reader, before, graph, _remade_results(graph))
        text = "\n".join(map(_explained, findings))
        if any(each.severity == "error" and each.rule not in _MAY_BE_MENDED for each in findings):
            raise UnsoundRewriteError(f"Inductor's {run_pass.__name__} changes what the program computes:\n{text}")
        if findings:
            warnings.warn(f"graphlaw cannot prove Inductor's {run_pass.__name__} sound here:\n{text}", stacklevel=2)

    return run


def _remade_results(graph: Any) -> set[int]:
    """AOTAutograd drops the results that are views of inputs in the user's program, and remakes them."""
    from torch._functorch._aot_autograd.descriptors import PlainAOTOutput
    from torch._guards import TracingContext

    if not (program := getattr(TracingContext.try_get(), "fw_metadata", None)):
        return set()
    results = enumerate(graph.output_node().meta.get("desc", ()))
    kinds = {
        place: program.output_info[each.idx].output_type for place, each in results if type(each) is PlainAOTOutput
    }
    return {place for place, kind in kinds.items() if kind.name in ("alias_of_input", "is_input")}


def _outline(graph: Any) -> list[object]:
    return [(node.format_node(), node.meta.get("only_clone_these_tensors")) for node in graph.nodes]


def _explained(finding: Finding) -> str:
    places = (f"\n    {node} is at {', '.join(names)}" for node, names in finding.framework_names.items())
    return f"  {finding.message}{''.join(places)}"
