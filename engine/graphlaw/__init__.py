"""Finds and repairs memory conflicts in Ascend GraphEngine graphs, by Datalog rules.

The names in `graphlaw.api` are imported on first use, so that a command loads only what it needs.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphlaw.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name.isidentifier() and not find_spec(f"{__name__}.{name}") and name in __dir__():
            return getattr(import_module("graphlaw.api"), name)
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return ["__all__", *import_module("graphlaw.api").__all__]
