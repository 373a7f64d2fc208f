"""Reference material that is kept beside the repository, not in it. Tests that need it skip where it is absent."""

import gzip
import importlib.util
import json
import os
import sys
from functools import cache
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = REPOSITORY.parent / "shared"

STRIDE = 1 if os.environ.get("GRAPHLAW_CASE_STRIDE") == "1" else 3
"""The slow tests take every third seed case, unless asked for all."""

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference graphs and cases are not in ../shared")


@cache
def cases(name):
    """The cases of a JSON-lines file such as "seed/rw.jsonl.gz"; none where the file is absent."""
    path = SHARED / "cases" / name
    if not path.exists():
        return []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@cache
def tool(name):
    """A reference tool, such as "same_graph", as a module."""
    spec = importlib.util.spec_from_file_location(name, SHARED / "tools" / f"{name}.py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
