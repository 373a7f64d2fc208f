"""Graphs with a known conflict, awkward names, and a way to run the command."""

import json

from click.testing import CliRunner

from graphlaw import loads, save
from graphlaw.cli import main

CLEAN = "w = Variable(); y = Relu(w); out = NetOutput(y)"
CONFLICT = """
w     = Variable()
flat  = Reshape(w)
total = HcomAllReduce(flat)
out   = NetOutput(total)
"""

AWKWARD_NAMES = [
    "</script><script>window.broken=1</script>",
    "<!--<img src=x onerror=window.broken=1>",
    "=1+1",
    "@SUM(A1)",
    "say \"hi\", it's'); DROP TABLE node; --",
    "tab\there",
    "two\nlines\r\nthree",
    "\x1b[31mred\x1b[0m",
    "权重/卷积核",
    "back\\N&amp;slash\\",
    "{0} [a](1) $data",
    "right\u202eleft",
]
AWKWARD = "\n".join(
    f"{json.dumps(name)} = Variable(); sum{i} = HcomAllReduce({json.dumps(name)})"
    for i, name in enumerate(AWKWARD_NAMES)
)
"""Has one conflict for each of the names."""


def write_graph(path, notation):
    path.parent.mkdir(parents=True, exist_ok=True)
    save(loads(notation), path)
    return path


def graphlaw(*arguments):
    """With colour on, so that click strips no escape code from the output."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, color=True)


def graphlaw_json(*arguments):
    return json.loads(graphlaw(*arguments, "--format", "json").stdout)
