import os
from importlib.util import find_spec

import pytest

import graphlaw


class Skipped(pytest.Module):
    def collect(self):
        pytest.skip("PyTorch is not installed: make test-torch")


def pytest_pycollect_makemodule(module_path, parent):
    """With GRAPHLAW_NEEDS_TORCH set, a test module is imported anyway, and fails."""
    if find_spec("torch") or os.environ.get("GRAPHLAW_NEEDS_TORCH"):
        return None
    return Skipped.from_parent(parent, path=module_path)


@pytest.fixture(params=["live", "file"])
def read(request, tmp_path):
    import torch

    from graphlaw.torch import to_graph

    def from_file(program):
        torch.export.save(program, tmp_path / "model.pt2")
        return graphlaw.load(tmp_path / "model.pt2")

    return to_graph if request.param == "live" else from_file
