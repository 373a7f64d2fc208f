"""Judging another compiler's rewrite, from the graphs alone."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor, unset_fake_temporarily

from graphlaw.analysis.findings import Finding
from graphlaw.analysis.verify import verify as compare
from graphlaw.formats.pytorch import fx
from graphlaw.formats.pytorch.fakes import is_plain
from graphlaw.formats.pytorch.updates import Mode
from graphlaw.interpreter import collector_paused, with_room_for_frames
from graphlaw.language.shipped import RULES
from graphlaw.session import Session
from graphlaw.torch.modules import conditions, held_values, keys, read, roles

_RULES = RULES / "verify" / "torch.dl"


def verify(before: Any, after: Any) -> list[Finding]:
    """Empty only if `after` is proved to do what `before` does. Each is an `fx.GraphModule` or `ExportedProgram`.

    An error shows that the rewrite is wrong. A warning of the rule `undecided` says why there is no proof.
    """
    if reason := _other_setting(before, after):
        return [_undecided(reason)]
    return verify_read(partial(read, mode=Mode.PARTIAL), before, after)


@collector_paused()
@with_room_for_frames
def verify_read(
    reader: Callable[[Any], fx.Program], before: Any, after: Any, unused: Collection[int] = ()
) -> list[Finding]:
    """Nobody gets the `unused` results."""
    try:
        old, new = reader(before), reader(after)
    except fx.UntracedError as error:
        return [_undecided(str(error))]
    for each in (old, new):
        each.forget_results(unused)
        each.forget_idle_strides()
    return list(compare(old.graph(), new.graph(), Session(_RULES).setup))


def _other_setting(before: Any, after: Any) -> str:
    """The rules see only graphs, and take what has one name or place in both to be the same."""
    if roles(before) != roles(after) or keys(before) != keys(after):
        return "the programs have different signatures"
    if more := conditions(after) - conditions(before):
        return f"the new program holds only if {min(more)}"
    old, new = held_values(before), held_values(after)
    with unset_fake_temporarily():
        changed = (name for name in old if name in new and not _same(old[name], new[name]))
        return next((f"{name} may hold other values than it did" for name in changed), "")


def _same(old: Any, new: Any) -> bool:
    """Bit for bit, since 0.0 equals -0.0 and NaN equals nothing."""
    if old is new:
        return True
    real = all(is_plain(each) and not isinstance(each, FakeTensor) and not each.is_meta for each in (old, new))
    return real and old.device == new.device and bool(torch.equal(_bytes(old), _bytes(new)))


def _bytes(tensor: Any) -> Any:
    return tensor.detach().flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8)


def _undecided(reason: str) -> Finding:
    return Finding("undecided", "warning", f"undecided: {reason}", (), "", "", {"reason": reason})
