"""The kinds of program that `graphlaw.torch` takes."""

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


def to_graph(program: Any) -> Graph:
    """An `fx.GraphModule` or `ExportedProgram` as a graph for `check`, `query`, `why` and `memory`."""
    module = graph_module(program)
    return fx.read(module, module.graph, Mode.PARTIAL).graph()
