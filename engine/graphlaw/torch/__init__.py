"""The memory rules on PyTorch's graphs. Needs the extra `torch`."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError("graphlaw.torch needs PyTorch: pip install 'graphlaw[torch]'", name="torch")

from graphlaw.torch.guarding import UnsoundRewriteError, guard
from graphlaw.torch.modules import to_graph
from graphlaw.torch.optimizing import backend, optimize
from graphlaw.torch.verifying import verify

__all__ = ["UnsoundRewriteError", "backend", "guard", "optimize", "to_graph", "verify"]
