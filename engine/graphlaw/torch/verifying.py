"""Judging another compiler's rewrite, from the graphs alone."""

from collections.abc import Collection
from typing import Any

from graphlaw.analysis.findings import Finding
from graphlaw.analysis.verify import verify as compare
from graphlaw.formats.pytorch import fx
from graphlaw.formats.pytorch.updates import Mode
from graphlaw.language.shipped import RULES
from graphlaw.session import Session
from graphlaw.torch.modules import graph_module

_RULES = RULES / "verify" / "torch.dl"


def verify(before: Any, after: Any) -> list[Finding]:
    """Empty only if `after` is proved to do what `before` does. Each is an `fx.GraphModule` or `ExportedProgram`.

    An error shows that the rewrite is wrong. A warning of the rule `undecided` says why there is no proof.
    """
    old, new = graph_module(before), graph_module(after)
    return verify_graphs((old, old.graph), (new, new.graph), Mode.PARTIAL)


def verify_graphs(
    before: tuple[Any, Any], after: tuple[Any, Any], mode: Mode, unused: Collection[int] = ()
) -> list[Finding]:
    """Each side is an FX graph, after the module that holds its attributes. Nobody gets the `unused` results."""
    try:
        old, new = (fx.read(*side, mode) for side in (before, after))
    except fx.UntracedError as error:
        return [Finding("undecided", "warning", f"undecided: {error}", (), "", "", {"reason": str(error)})]
    old.forget_results(unused)
    new.forget_results(unused)
    return list(compare(old.graph(), new.graph(), Session(_RULES).setup))
